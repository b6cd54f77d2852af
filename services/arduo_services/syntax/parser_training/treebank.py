"""A treebank as the parser's training needs it: paragraphs, labels and look-up tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from arduo_api.limits import CACHED_WORDS
from arduo_api.trees import labels_in
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.lexicon.spelling import plain
from arduo_services.syntax.native.lemmas import Edit, edit_between, lexicon_key

Paragraph = list[Sentence]
Key = TypeVar("Key")
Value = TypeVar("Value")


def paragraphs(documents: Iterable[Sequence[Sentence]]) -> list[Paragraph]:
    """Runs of sentences with no blank line between them."""
    found: list[Paragraph] = []
    for sentences in documents:
        end = -2
        for sentence in sentences:
            if sentence.HasField("error"):
                continue
            if sentence.start - end > 1:
                found.append([])
            found[-1].append(sentence)
            end = sentence.end
    return found


def text_of(paragraph: Paragraph) -> str:
    return " ".join(sentence.text for sentence in paragraph)


def commonest(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, Value]:
    """For each key, the value that it has most often."""
    counts: defaultdict[Key, Counter[Value]] = defaultdict(Counter)
    for key, value in pairs:
        counts[key][value] += 1
    return {key: values.most_common(1)[0][0] for key, values in counts.items()}


def edits_of(sentence: Sentence) -> list[Edit]:
    return list(map(_edit, sentence.forms[:], sentence.lemmas[:]))


@lru_cache(CACHED_WORDS)
def _edit(form: str, lemma: str) -> Edit:
    return edit_between(plain(form), plain(lemma))


@dataclass(frozen=True)
class Labels:
    """The classes of each of the network's outputs."""

    upos: list[str]
    xpos: list[str]
    feats: list[str]
    edits: list[Edit]
    deprels: list[str]

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "Labels":
        upos, xpos, feats, deprels = (
            sorted({label for sentence in sentences for label in getattr(sentence, column)})
            for column in ("upos", "xpos", "feats", "deprels")
        )
        counts = Counter(edit for sentence in sentences for edit in edits_of(sentence))
        edits = sorted(edit for edit, count in counts.items() if count >= 3)
        return cls(upos, xpos, feats, edits, deprels)


def tags_of(sentences: Iterable[Sentence]) -> list[tuple[str, str, str]]:
    """The combinations of UPOS, XPOS and FEATS that occur. The parser gives no other."""
    return [(tag.upos, tag.xpos, tag.feats) for tag in labels_in(sentences).tags]


def tables(
    sentences: Sequence[Sentence], labels: Labels, irregular: Mapping[str, str]
) -> dict[str, object]:
    """What `NativeParser` reads from its `TABLES_FILE`."""
    lemmas = commonest(
        (lexicon_key(plain(form), upos, xpos), plain(lemma))
        for s in sentences
        for form, lemma, upos, xpos in zip(s.forms, s.lemmas, s.upos, s.xpos, strict=True)
        if lemma != "_"
    )
    multiword = [
        (
            plain(token.form).lower(),
            tuple(plain(w).lower() for w in s.forms[token.first - 1 : token.last]),
        )
        for s in sentences
        for token in s.multiword_tokens
    ]
    expansions = commonest(multiword)
    endings = [
        ("".join(words[1:]), words[1:])
        for token, words in expansions.items()
        if "".join(words) == token
    ]
    return {
        "tags": tags_of(sentences),
        "deprels": [deprel for deprel in labels.deprels if deprel != "root"],
        "edits": labels.edits,
        "lemmas": {**irregular, **lemmas},
        "multiword": expansions,
        "multiword_endings": commonest(endings),
    }
