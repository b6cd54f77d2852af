"""The benchmarks' text."""

import random
from collections.abc import Sequence
from functools import cache

from recipes.data import data, treebank


@cache
def _unseen() -> list[str]:
    documents = treebank(data("ud", "en_gum-ud-train.conllu.gz"))
    return sorted({s.text for d in documents for s in d.sentences if 6 <= len(s.forms) <= 70})


def sentences(count: int) -> list[str]:
    """Distinct sentences of GUM's training split, which no model here has seen: about 21 words each."""
    return random.Random(0).sample(_unseen(), count)


def article(texts: Sequence[str]) -> str:
    """One document with paragraphs of five sentences, so that Arduo must find the sentences too."""
    return "\n\n".join(" ".join(texts[start : start + 5]) for start in range(0, len(texts), 5))


def spliced(count: int) -> list[str]:
    """More than GUM has, and still distinct: each is half of one sentence and half of another."""
    chance, found = random.Random(0), {}
    while len(found) < count:
        first, second = (chance.choice(_unseen()).split() for _ in range(2))
        found[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    return list(found)
