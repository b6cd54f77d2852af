"""`train --base` on 30 ratings, beside the model as it ships and training from nothing."""

import numpy as np
import pandas as pd

import arduo
from benchmarks.common import print_table
from recipes.data import cefr_examples, data, perceived_examples

RATINGS, TESTED, DRAWS = 30, 170, 10


def audiences() -> list[tuple[str, str, pd.DataFrame, dict[str, object]]]:
    """Each with the label to adapt, and rows that its model has not seen."""

    def frame(found) -> pd.DataFrame:
        return pd.DataFrame([(e.text, e.values[0]) for e in found.examples], columns=["text", "y"])

    ucl = pd.read_csv(data("ucl", "word_means.csv"), keep_default_na=False)
    times = ucl.groupby("sentence", as_index=False).agg(y=("RTfirstpass", "sum"))
    zuco = pd.read_csv(data("zuco", "cmcl2021_train.csv"), keep_default_na=False)
    zuco["word"] = zuco["word"].str.removesuffix("<EOS>")
    zuco["text"] = zuco.groupby("sentence_id")["word"].transform(" ".join)
    words = zuco[zuco["word"].str.isalpha()].assign(y=zuco["TRT"])[["text", "word", "y"]]
    sums = zuco.groupby("text", as_index=False).agg(y=("nFix", "sum"))
    levels = frame(cefr_examples("test"))
    raters = pd.read_csv(data("cefr-sp", "wikiauto_test.tsv"), sep="\t", header=None, quoting=3)
    whole = {"no_split": True}
    return [
        ("UCL's readers, first pass in ms", "fpd_ms", times, whole),
        ("ZuCo's fixations on sentences", "fxc", sums, whole),
        ("ZuCo's reading times of words", "complexity", words, {"target_column": "word"}),
        ("CEFR-SP's first rater alone", "cefr", levels.assign(y=raters[1]), whole),
        ("CEFR-SP's second rater alone", "cefr", levels.assign(y=raters[2]), whole),
        ("raters of perceived complexity", "cefr", frame(perceived_examples()), whole),
    ]


def main() -> None:
    lines = []
    for audience, label, rows, options in audiences():
        errors = []
        for draw in range(DRAWS):
            drawn = rows.sample(RATINGS + TESTED, random_state=draw, ignore_index=True)
            known, new = drawn[:RATINGS], drawn[RATINGS:]
            shipped = arduo.score(new, model=label, **options)[label]
            errors.append([np.abs(shipped - new["y"].to_numpy()).mean()])
            for base in (None, label):
                found = arduo.evaluate(known, "y", test=new, base=base, bins=[], **options)
                errors[-1].append(found["mae"].iloc[-1])
        wins = sum(np.argmin(errors, axis=1) == 2)
        lines.append([audience, f"`{label}`", *(f"{e:.3g}" for e in np.mean(errors, axis=0)), wins])
    print_table(
        ["Audience", "Base", "As shipped", "From nothing", "Adapted", f"Wins of {DRAWS}"], lines
    )


if __name__ == "__main__":
    main()
