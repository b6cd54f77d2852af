"""How well the bundled scores agree with people, through the public API. It needs `ARDUO_DATA`.

ReadMe++, CLEAR, ELG and MECO set a few constants of the scales, so the figures on them are a little
better here than the cross-validated ones of the model cards. Name parts as arguments to run only them.
"""

import csv
import random
import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

import arduo
from recipes.data import (
    CWI_MARKED_BY,
    as_table,
    cefr_examples,
    cwi_table,
    data,
    graded,
    meco_sentences,
    model_written,
)

Figures = Iterator[tuple[str, str, float]]
Pairs = list[tuple[str, str]]

_PAIRS = 40


def words() -> Figures:
    cwi = cwi_table()
    rows = arduo.score(cwi[["text", "start", "end"]])
    hard, marked = rows["hard"].fillna(False).astype(bool), cwi["share"] >= CWI_MARKED_BY
    yield "CWI, single words", "Pearson", rows["complexity"].corr(cwi["share"])
    yield "CWI, single words", "F1 of hard", 2 * (hard & marked).sum() / (hard.sum() + marked.sum())
    for name, split in (("single words", "single"), ("two words", "multi")):
        path = data("complex", f"lcp_{split}_test.tsv")
        gold = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE)["complexity"]
        yield from _agreement(f"CompLex test, {name}", arduo.score(path), "complexity", gold)


def sentences() -> Figures:
    corpora = {
        "ReadMe++": graded("readme"),
        "CEFR-SP test": as_table(cefr_examples("test"), "level"),
    }
    for name, rated in corpora.items():
        rows = arduo.score(rated["text"].tolist(), no_split=True, model="cefr")
        yield from _agreement(name, rows, "cefr", rated["level"])
    meco = meco_sentences()
    rows = arduo.score(meco["text"].tolist(), no_split=True, model="gaze")
    yield from _agreement("MECO, total time", rows, "tfd_ms", meco["tfd_ms"])
    card = arduo.show_model("perceived")["metrics"]["perceived"]
    yield "Perceived complexity", "R², five-fold, from its card", card["r2"]


def documents() -> Figures:
    clear, elg = graded("clear"), graded("elg")
    rows = arduo.score(clear["text"].tolist(), "document", model="cefr")
    yield "CLEAR", "Pearson", -rows["cefr"].corr(clear["easiness"])
    rows = arduo.score(elg["text"].tolist(), "document", model="cefr")
    yield from _agreement("ELG", rows, "cefr", elg["level"])
    misses = (rows["cefr"].round() - elg["level"]).abs()
    yield "ELG", "right letter", (misses == 0).mean()
    yield "ELG", "within one letter", (misses <= 1).mean()
    openings = [" ".join(text.split()[:100]) for text in elg["text"]]
    shift = arduo.score(openings, "document", model="cefr")["cefr"] - rows["cefr"]
    yield "ELG", "mean of the first 100 words, less the whole's", shift.mean()


def rewrites() -> Figures:
    """Of the edits and the published pairs, every second: the others chose the settings."""
    edits = model_written("edits")[1::2]
    kinds = {
        f"Model-written edits that are {verdict}": list(
            zip(own["before"], own["after"], strict=True)
        )
        for verdict, own in edits.groupby("verdict")
    }
    prose = pd.read_json(data("prose", "open-prose.jsonl.xz"), lines=True).set_index("id")["text"]
    news = _published(prose, "-adv", "-ele")
    kinds["OneStopEnglish, advanced to elementary"] = news
    kinds["Cochrane, abstract to plain summary"] = _published(prose, "-abstract/", "-plain/")
    kinds |= _tricks([" ".join(text.split("\n")[:3]) for text, _ in news])
    for kind, pairs in kinds.items():
        verdicts = Counter(arduo.compare(*pair).attrs["notes"][-1].split()[-1] for pair in pairs)
        for verdict in ("easier", "same", "harder"):
            yield f"{kind} ({len(pairs)})", verdict, verdicts[verdict] / len(pairs)


def _published(prose: pd.Series, hard: str, easy: str) -> Pairs:
    names = [(name, name.replace(hard, easy)) for name in prose.index if hard in name]
    paired = [(prose[one], prose[other]) for one, other in names if other in prose.index]
    return paired[1::2][:_PAIRS]


def _tricks(texts: list[str]) -> dict[str, Pairs]:
    chance = random.Random(0)
    halved, chopped, padded = [], [], []
    for text in texts:
        rows = arduo.score(text, model="cefr")
        easy = rows[rows["cefr"] <= rows["cefr"].median()]
        halved.append((text, " ".join(easy["text"])))
        each = text.split()
        cuts = np.cumsum([chance.randint(3, 9) for _ in each])
        pieces = [" ".join(part).rstrip(",.") for part in np.split(each, cuts[cuts < len(each)])]
        chopped.append((text, " ".join(f"{piece[:1].upper()}{piece[1:]}." for piece in pieces)))
        padded.append(
            (text, " ".join(f"{own} That is just the way it is." for own in rows["text"]))
        )
    return {"The harder half deleted": halved, "Chopped at random": chopped, "Padded": padded}


def _agreement(name: str, rows: pd.DataFrame, label: str, gold: pd.Series) -> Figures:
    yield name, "Pearson", rows[label].corr(gold)
    yield name, "MAE", (rows[label] - gold).abs().mean()
    if f"{label}_low" in rows:
        held = gold.between(rows[f"{label}_low"], rows[f"{label}_high"])
        yield name, "in the 90% interval", held.mean()


def main() -> None:
    parts = {part.__name__: part for part in (words, sentences, documents, rewrites)}
    for part in sys.argv[1:] or parts:
        for corpus, figure, value in parts[part]():
            print(f"| {corpus} | {figure} | {value:.4f} |", flush=True)


if __name__ == "__main__":
    main()
