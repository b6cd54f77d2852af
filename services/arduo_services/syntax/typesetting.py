"""Parses text as people read it: a word broken at a line's end is whole, and note marks are skipped."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from arduo_api.edits import EditedText
from arduo_api.hyphenation import word_breaks
from arduo_api.limits import MAX_SENTENCE_WORDS
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.lexicon.spelling import is_word, note_marks
from arduo_services.syntax.backend import Parser
from arduo_services.syntax.blocks import Block

_MARK_TOKEN = re.compile(r"\w+|\S")


def parse_as_read(parser: Parser, blocks: Sequence[Block], split: bool) -> list[list[Sentence]]:
    """As `Parser.parse`. A note mark changes no boundary, and its tokens hang from the root."""
    edited: dict[int, EditedText] = {}
    shown = list(blocks)
    for index, block in enumerate(blocks):
        deletions = [*note_marks(block.text), *word_breaks(block.text, parser.language)]
        if deletions:
            edited[index] = EditedText(block.text, deletions)
            shown[index] = block._replace(text=edited[index].text)
    parsed = parser.parse(shown, split)
    for index, text in edited.items():
        for sentence in parsed[index]:
            text.restore(sentence, blocks[index].start)
            if sentence.forms:
                _add_skipped_tokens(sentence)
    return parsed


def _add_skipped_tokens(sentence: Sentence) -> None:
    """Makes words of what lies between the sentence's words, so that none of its text is lost."""
    base, starts, ends = sentence.start, sentence.starts[:], sentence.ends[:]
    skipped = [
        token
        for end, following in zip(ends, [*starts[1:], sentence.end], strict=True)
        if following - end > 1 or sentence.text[end - base : following - base].strip()
        for token in _MARK_TOKEN.finditer(sentence.text, end - base, following - base)
    ]
    if not skipped or len(skipped) > MAX_SENTENCE_WORDS:
        return
    places = [base + token.start() for token in skipped]
    # Each old word's new number, with the root as word 0.
    numbers = [0] + [n + bisect_left(places, start) for n, start in enumerate(starts, 1)]
    root = numbers[sentence.heads[:].index(0) + 1]
    sentence.heads[:] = [numbers[head] for head in sentence.heads]
    for multiword in sentence.multiword_tokens:
        multiword.first, multiword.last = numbers[multiword.first], numbers[multiword.last]

    tagged = sentence.upos[0] != "_"
    indices = [n + bisect_left(starts, place) for n, place in enumerate(places)]
    content = [index for index, token in zip(indices, skipped, strict=True) if is_word(token[0])]
    for index, token in zip(indices, skipped, strict=True):
        form = token[0]
        if is_word(form):
            upos, head, deprel = "NUM" if form.isdigit() else "X", root, "dep"
        else:
            nearest = min(content, key=lambda other: abs(other - index), default=root - 1)
            upos, head, deprel = "PUNCT", nearest + 1, "punct"
        sentence.forms.insert(index, form)
        sentence.lemmas.insert(index, form if tagged else "_")
        sentence.upos.insert(index, upos if tagged else "_")
        sentence.xpos.insert(index, "_")
        sentence.feats.insert(index, "_")
        sentence.heads.insert(index, head)
        sentence.deprels.insert(index, deprel if tagged else "dep")
        sentence.starts.insert(index, base + token.start())
        sentence.ends.insert(index, base + token.end())
