"""What people use today."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import stanza
import torch
import transformers
from sklearn.svm import SVR

from arduo.readers.files import read_text
from benchmarks.common import BERT, BUILD, CORES, Job, torch_encoder
from benchmarks.corpus import article
from recipes.data import data

_SPACY = """
import json, sys, spacy
nlp = spacy.load("en_core_web_sm", exclude=["ner"])
for component in sys.argv[1:]:
    import textdescriptives
    nlp.add_pipe(f"textdescriptives/{component}")
for line in sys.stdin:
    docs = list(nlp.pipe(json.loads(line), batch_size=32))
    measures = [doc._.get(component) for doc in docs for component in sys.argv[1:]]
    print(sum(len(list(doc.sents)) for doc in docs), flush=True)
"""


def stand_in(size: str) -> Job:
    """Stanza itself, with no Arduo around it, on networks of its default sizes."""
    if not (folder := BUILD.resolve() / f"stanza-{size}").exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        trees = read_text(data("ud", "en_ewt-ud-train.conllu.gz")).split("\n\n")
        (gold := BUILD / "some.conllu").write_text("\n\n".join(trees[:150]) + "\n\n")
        subprocess.run(
            [sys.executable, "-m", "benchmarks.stanza_models", gold, "en", folder, size], check=True
        )
    files = {"pretrain": "vectors"} | {
        f"{way}_charlm": way for way in ("forward", "backward") if size == "full"
    }
    paths = {
        f"{p}_{k}_path": str(folder / "en" / f"{v}.pt")
        for p in ("pos", "depparse")
        for k, v in files.items()
    }
    pipeline = stanza.Pipeline(
        "en",
        str(folder),
        processors="tokenize,mwt,pos,lemma,depparse",
        download_method=None,
        allow_unknown_language=True,
        logging_level="ERROR",
        **paths,
    )
    return lambda texts: pipeline(article(texts))


def spacy_job(python: Path, *components: str) -> Job:
    """One warm process for each core, each with a share of the paragraphs. `components` are
    those of TextDescriptives.
    """
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
        "env": {"OMP_NUM_THREADS": "1"},
    }
    workers = [subprocess.Popen([python, "-c", _SPACY, *components], **pipes) for _ in range(CORES)]

    def run(texts: Sequence[str]) -> int:
        paragraphs = article(texts).split("\n\n")
        for number, worker in enumerate(workers):
            print(json.dumps(paragraphs[number::CORES]), file=worker.stdin, flush=True)
        return sum(int(worker.stdout.readline()) for worker in workers)

    return run


def studies_pipeline() -> Job:
    """Stanza's stand-in, BERT in transformers, then an SVR for each word. It has 2,000 support
    vectors, of random numbers; one that is fitted to CompLex has more.
    """
    parse = stand_in("full")
    encode = torch_encoder(transformers.AutoTokenizer.from_pretrained(BERT), torch.float32)
    chance = np.random.default_rng(0)
    machine = SVR(epsilon=0).fit(chance.normal(size=(2000, 2 * 768)), chance.normal(size=2000))

    def run(texts: Sequence[str]) -> np.ndarray:
        parse(texts)
        rows = [
            np.hstack([word, vectors.mean(axis=0)])
            for text, vectors in zip(texts, encode(texts), strict=True)
            for word in vectors[1 : 1 + len(text.split())]
        ]
        return machine.predict(rows)

    return run
