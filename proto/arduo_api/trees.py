"""What makes a `Sentence` well formed, and how its words group into written tokens."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_TREE_BYTES, MAX_TREE_WORDS, PIECE_BYTES, batched
from arduo_api.v1.common_pb2 import ItemError
from arduo_api.v1.tree_pb2 import DocumentPiece, LabelSet, Sentence, Tag


class Token(NamedTuple):
    """A written token: its text, and the slice of the sentence's words that it holds."""

    form: str
    first: int
    stop: int


def tokens(sentence: Sentence) -> Iterator[Token]:
    multiword = {token.first - 1: token for token in sentence.multiword_tokens}
    stop = 0
    for index, form in enumerate(sentence.forms):
        if index >= stop:
            token = multiword.get(index)
            stop = token.last if token else index + 1
            yield Token(token.form if token else form, index, stop)


def pieces_of(sentences: Iterable[Sentence], continues: bool = False) -> Iterator[DocumentPiece]:
    """Sentences of one document, in pieces that fit a message."""
    groups = batched(sentences, PIECE_BYTES // 4, Sentence.ByteSize)
    group = next(groups, [])
    for following in groups:
        yield DocumentPiece(sentences=group, continues=True)
        group = following
    yield DocumentPiece(sentences=group, continues=continues)


def labels_in(sentences: Iterable[Sentence]) -> LabelSet:
    tags: set[tuple[str, str, str]] = set()
    deprels: set[str] = set()
    for sentence in sentences:
        tags.update(zip(sentence.upos[:], sentence.xpos[:], sentence.feats[:], strict=False))
        deprels.update(sentence.deprels[:])
    return LabelSet(
        tags=[Tag(upos=upos, xpos=xpos, feats=feats) for upos, xpos, feats in sorted(tags)],
        deprels=sorted(deprels),
    )


def word_spans(token: str, start: int, words: Sequence[str]) -> list[tuple[int, int]]:
    """Where the words of a token at `start` lie: apart if they spell it, else each over all of it."""
    if "".join(words) != token:
        return [(start, start + len(token))] * len(words)
    spans = []
    for word in words:
        spans.append((start, start + len(word)))
        start += len(word)
    return spans


def head_fault(heads: Sequence[int]) -> tuple[int, str] | None:
    """The first word (from 1) that does not lead to a root, and why. Several roots are accepted."""
    count = len(heads)
    if count and max(heads) > count:
        word = next(word for word, head in enumerate(heads, 1) if head > count)
        return word, f"word {word} has head {heads[word - 1]}, but there are {count} words"
    walked_from = [-1] + [0] * count
    for origin in range(1, count + 1):
        word = origin
        while not walked_from[word]:
            walked_from[word] = origin
            word = heads[word - 1]
        if walked_from[word] == origin:
            return word, f"the heads form a cycle through word {word}"
    return None


def sentence_error(sentence: Sentence) -> ItemError | None:
    """The error that a sentence carries, or else earns."""
    if sentence.HasField("error"):
        return sentence.error
    if len(sentence.forms) > MAX_TREE_WORDS or sentence.ByteSize() > MAX_TREE_BYTES:
        limit = f"{MAX_TREE_WORDS:,} words or {MAX_TREE_BYTES >> 20} MiB"
        return ArduoError(Reason.TOO_LARGE, f"the sentence passes the limit of {limit}").item()
    fault = _tree_fault(sentence)
    return ArduoError(Reason.BAD_TREE, fault).item() if fault else None


def _tree_fault(sentence: Sentence) -> str | None:
    count = len(sentence.forms)
    if not count:
        return "the sentence has no words"
    for column in ("lemmas", "upos", "xpos", "feats", "heads", "deprels"):
        if (found := len(getattr(sentence, column))) != count:
            return f"the sentence has {count} forms but {found} {column}"
    stop = 0
    for token in sentence.multiword_tokens:
        if not stop < token.first <= token.last <= count:
            return f"multiword token {token.first}-{token.last} does not fit the {count} words"
        stop = token.last
    fault = head_fault(sentence.heads[:])
    return fault[1] if fault else None


def offset_fault(sentence: Sentence) -> str | None:
    """Why the words' offsets, in code points, do not index the sentence's text, if they do not."""
    starts, ends = sentence.starts[:], sentence.ends[:]
    if not len(starts) == len(ends) == len(sentence.forms):
        return "each word needs a start and an end"
    if sentence.end - sentence.start != len(sentence.text):
        return "the sentence's start and end do not fit its text"
    if starts != sorted(starts) or ends != sorted(ends) or any(map(int.__ge__, starts, ends)):
        return "the words' offsets are empty or out of order"
    if starts[0] < sentence.start or ends[-1] > sentence.end:
        return "a word's offsets lie outside the sentence"
    return None
