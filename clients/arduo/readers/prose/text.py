"""A text file is kept as it is. The parser tells its headings and lists from its wrapped lines."""

import re

from arduo.readers.prose.document import Block, BlockKind, LineMap, Prose

_PARAGRAPH = re.compile(r"\S++(?:[^\S\r\n]*+(?:\r\n?+|\n)?+[^\S\r\n]*+\S++)*+")


def read_plain_text(text: str) -> Prose:
    blocks = [Block(BlockKind.PARAGRAPH, *found.span()) for found in _PARAGRAPH.finditer(text)]
    return Prose(text, blocks, source_map=LineMap.of(text))
