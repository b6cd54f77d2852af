"""Trees as CoNLL-U that the official validator accepts."""

import unicodedata
from collections.abc import Iterator

from arduo.jobs.parse import Piece
from arduo_api.trees import tokens
from arduo_api.v1.tree_pb2 import Sentence


class ConlluWriter:
    """The format has no place for a failure, so failed items are left to the caller to report."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._opened = False
        self._end = 0

    def lines(self, piece: Piece) -> Iterator[str]:
        item = piece.item
        self._opened = self._opened and piece.first > 0
        for number, sentence in enumerate(piece.trees.sentences, piece.first + 1):
            if sentence.HasField("error"):
                continue
            if not self._opened:
                yield f"# newdoc id = {_name(item.id)}"
            gap = item.text[self._end : sentence.start]
            blank = sentence.start - self._end > 1 if item.sentences else gap.count("\n") > 1
            if blank or not self._opened:
                yield "# newpar"
            self._opened, self._end = True, sentence.end
            yield f"# sent_id = {self._unique(sentence.id or f'{item.id}-{number}')}"
            if sentence.split_at_limit:
                yield "# split_at_limit = yes"
            yield _sentence(sentence, bool(item.text[sentence.end : sentence.end + 1].strip()))

    def _unique(self, wanted: str) -> str:
        name = _name(wanted).replace("/", "_")  # the format keeps "/" for parallel treebanks
        while name in self._ids:
            name += f"-{len(self._ids)}"
        self._ids.add(name)
        return name


def _name(text: str) -> str:
    return unicodedata.normalize("NFC", "_".join(text.split())) or "_"


def _sentence(s: Sentence, glued_to_next: bool) -> str:
    starts, ends = s.starts[:], s.ends[:]
    columns = (s.forms, s.lemmas, s.upos, s.xpos, s.feats, list(map(str, s.heads)), s.deprels)
    words = list(map("\t".join, zip(*(column[:] for column in columns), strict=True)))
    text, rows = "", []
    for form, first, stop in tokens(s):
        glued = starts[stop] == ends[stop - 1] if stop < len(words) else glued_to_next
        text += form if glued else form + " "
        notes = f"TokenRange={starts[first]}:{ends[stop - 1]}"
        if glued:
            notes = f"SpaceAfter=No|{notes}"
        if stop - first > 1:
            rows.append("\t".join([f"{first + 1}-{stop}", form, *"_______", notes]))
            notes = "_"
        for index in range(first, stop):
            rows.append(f"{index + 1}\t{words[index]}\t_\t{notes}")
    lines = "\n".join([f"# text = {text.rstrip()}", *rows, ""])
    return unicodedata.normalize("NFC", lines)  # the format allows no other form
