"""Reads CoNLL-U into trees. A malformed sentence keeps its place, with its file and line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.trees import head_fault, sentence_error, tokens, word_spans
from arduo_api.v1.tree_pb2 import MultiwordToken, Sentence

_COMMENT = re.compile(r"#\s*(newdoc|newpar|sent_id|text)(?:\s+id)?\s*(?:=\s*(.*?))?\s*$")
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")


@dataclass
class TreeDocument:
    """The sentences under one `# newdoc`.

    Their offsets index their texts joined by a space, or by a blank line at `# newpar`.
    """

    id: str | None
    sentences: list[Sentence] = field(default_factory=list)
    comments: list[dict[str, str]] = field(default_factory=list)
    """Each sentence's lines of the form `# key = value`."""


def read_conllu(lines: Iterable[str], name: str) -> Iterator[TreeDocument]:
    """The documents in lines that have no line ends. `name` is the file's, for errors."""
    document = TreeDocument(None)
    position = 0
    for comments, rows, numbers in _blocks(lines):
        if "newdoc" in comments:
            if document.sentences:
                yield document
            document, position = TreeDocument(comments["newdoc"] or None), 0
        if document.sentences:
            position += 2 if "newpar" in comments else 1
        try:
            sentence = _sentence(rows, numbers, comments.get("text", ""), position)
        except _Malformed as fault:
            error = ArduoError(Reason.BAD_TREE, f"{name}, line {fault.line}: {fault.cause}")
            sentence = Sentence(text=comments.get("text", ""), error=error.item())
        sentence.id = comments.get("sent_id", "")
        sentence.start, sentence.end = position, position + len(sentence.text)
        position = sentence.end
        document.sentences.append(sentence)
        document.comments.append(comments)
    if document.sentences:
        yield document


@dataclass
class _Malformed(Exception):
    line: int
    cause: str


def _blocks(lines: Iterable[str]) -> Iterator[tuple[dict[str, str], list[list[str]], list[int]]]:
    """Each sentence's comments, the cells of its other lines, and those lines' numbers."""
    comments: dict[str, str] = {}
    rows: list[list[str]] = []
    numbers: list[int] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        if not line or line.isspace():
            if rows:
                yield comments, rows, numbers
                comments, rows, numbers = {}, [], []
            continue
        line = line.lstrip("\ufeff")  # files that were joined keep their byte-order marks
        if not line.startswith("#"):
            rows.append(line.split("\t"))
            numbers.append(number)
        elif found := _COMMENT.match(line):
            if rows and found[1] != "text":  # the blank line before this sentence is missing
                yield comments, rows, numbers
                comments, rows, numbers = {}, [], []
            comments[found[1]] = found[2] or ""
        elif "=" in line and not rows:
            key, _, value = line[1:].partition("=")
            comments.setdefault(key.strip(), value.strip())


def _sentence(rows: list[list[str]], numbers: list[int], text: str, start: int) -> Sentence:
    words: list[list[str]] = []
    lines: list[int] = []
    multiword = []
    glued = set()
    for cells, line in zip(rows, numbers, strict=True):
        if len(cells) != 10 and (len(cells) < 10 or "".join(cells[10:]).strip()):
            raise _Malformed(line, f"expected 10 tab-separated columns, found {len(cells)}")
        if not cells[1]:
            raise _Malformed(line, "FORM is empty")
        if "SpaceAfter=No" in cells[9]:
            glued.add(cells[0].rpartition("-")[2])
        if cells[0] == str(len(words) + 1):
            if not (cells[6].isdecimal() and len(cells[6]) < 10):
                raise _Malformed(line, f"HEAD is {quoted(cells[6])}, not a word's number")
            words.append(cells)
            lines.append(line)
        elif span := _RANGE.fullmatch(cells[0]):
            multiword.append(MultiwordToken(first=int(span[1]), last=int(span[2]), form=cells[1]))
        elif not _EMPTY_NODE.fullmatch(cells[0]):
            raise _Malformed(line, f"expected ID {len(words) + 1}, found {quoted(cells[0])}")
    if not words:
        raise _Malformed(numbers[0], "the sentence has no words")

    _, forms, lemmas, upos, xpos, feats, written_heads, deprels, *_ = zip(*words, strict=False)
    heads = list(map(int, written_heads))
    if fault := head_fault(heads):
        raise _Malformed(lines[fault[0] - 1], fault[1])
    sentence = Sentence(
        forms=forms, lemmas=lemmas, upos=upos, xpos=xpos, feats=feats, heads=heads, deprels=deprels
    )
    if multiword:
        sentence.multiword_tokens.extend(multiword)
        if error := sentence_error(sentence):
            raise _Malformed(numbers[0], error.message)
    if not _align(sentence, text, start):
        spaced = (t.form + ("" if str(t.stop) in glued else " ") for t in tokens(sentence))
        _align(sentence, "".join(spaced), start)
    return sentence


def _align(sentence: Sentence, text: str, start: int) -> bool:
    """Gives the sentence this text and its words' offsets, unless its tokens do not spell it."""
    spans: list[tuple[int, int]] = []
    position = 0
    for form, first, stop in tokens(sentence):
        found = text.find(form, position)
        if found != position and (found < 0 or not text[position:found].isspace()):
            return False
        position = found + len(form)
        if stop - first == 1:
            spans.append((start + found, start + position))
        else:
            spans += word_spans(form, start + found, sentence.forms[first:stop])
    sentence.text = text[:position]
    sentence.starts[:], sentence.ends[:] = zip(*spans, strict=True)
    return not text[position:].strip()
