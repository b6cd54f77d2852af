"""What `--parser none` runs: words and sentences by rule, for a language that has no parser."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.common_pb2 import Model
from arduo_api.v1.tree_pb2 import LabelSet, Sentence
from arduo_services.runtime.models import WORD_SPLITTER
from arduo_services.syntax.backend import Token, untagged, within_limit
from arduo_services.syntax.blocks import Block

_TOKEN = regex.compile(r"(?:\w\p{M}*)+(?:(?:['’-]|(?<=\d)[.,](?=\d))\w+)*|(?=[^\s\x1c-\x1f])\X")
_BREAK = regex.compile(r"""(?<=(?<!\b\p{Lu})\p{Sentence_Terminal}[\p{Pe}\p{Pf}"']?)\s+(?!\p{Ll})""")

_UNSPACED_SCRIPTS = (
    (regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"), 4),
    (regex.compile(r"(?=\p{L})[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"), 8),
)
"""The letters of scripts that put no space between words, and a mean length that words lack."""
_UNSPACED = ArduoError(
    Reason.UNSUPPORTED_LANGUAGE,
    "--parser none finds words by the spaces between them, and this text has none; "
    "use --parser stanza with --lang, give trees, or put spaces between the words",
)


class WordSplitter:
    """Its trees are flat and have no tags, so training leaves out the features that need them."""

    device = "cpu"

    def __init__(self, language: str) -> None:
        self.language = language

    def model(self) -> Model:
        description = "Splits words and sentences; tags nothing"
        return Model(ref=WORD_SPLITTER, kind="parser", description=description)

    def source(self) -> None:
        return None

    def labels(self) -> LabelSet:
        return LabelSet(deprels=["root", "dep"])

    def files(self) -> dict[str, Path]:
        return {}

    def parse(self, blocks: Sequence[Block], split: bool) -> list[list[Sentence]]:
        return [list(_sentences(block, split)) for block in blocks]


def _sentences(block: Block, split: bool) -> Iterator[Sentence]:
    openings = {found.end() for found in _BREAK.finditer(block.text)} if split else ()
    groups: list[list[Token]] = []
    for found in _TOKEN.finditer(block.text):
        if not groups or found.start() in openings:
            groups.append([])
        groups[-1].append(Token(found.start(), found.end(), [found[0]]))
    for tokens in groups:
        for part in (parts := list(within_limit(tokens))):
            sentence, count = untagged(block, part, len(parts) > 1), len(part)
            if _lacks_spaces(sentence):
                start, end = sentence.start, sentence.end
                yield Sentence(text=sentence.text, start=start, end=end, error=_UNSPACED.item())
                continue
            for column in (sentence.lemmas, sentence.upos, sentence.xpos, sentence.feats):
                column[:] = ["_"] * count
            sentence.heads[:] = [0] + [1] * (count - 1)
            sentence.deprels[:] = ["root"] + ["dep"] * (count - 1)
            yield sentence


def _lacks_spaces(sentence: Sentence) -> bool:
    """Whether its tokens are whole clauses, as in Japanese, Chinese or Thai as they are written."""
    text = sentence.text
    if text.isascii():
        return False
    for script, mean_length in _UNSPACED_SCRIPTS:
        letters = len(script.findall(text))
        if letters <= sum(map(str.isalpha, text)) / 2:
            continue
        if len(text.split()) == 1:
            return letters > mean_length / 2
        tokens = sum(1 for form in sentence.forms if script.search(form))
        return letters > mean_length * tokens
    return False
