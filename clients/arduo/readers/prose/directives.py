"""The comments of a document that speak to Arduo, such as `<!-- arduo off -->`."""

import re
from collections.abc import Iterable

import numpy as np

from arduo.readers.prose.document import Directive, LineMap

_DIRECTIVE = re.compile(r"\s*+arduo(?![^\s:]):?(.*)", re.IGNORECASE | re.DOTALL)


def directives_of(
    comments: Iterable[tuple[str, int]], source_map: LineMap, size: int
) -> list[Directive]:
    """`comments` has each one's text and its offset in the source. `size` is the prose's length."""
    # An HTML parser moves some text, such as what strays into a table, ahead of its place.
    sources = np.maximum.accumulate(source_map.sources)
    starts = np.append(source_map.starts, size)
    directives = []
    for text, source in sorted(set(comments), key=lambda comment: comment[1]):
        found = _DIRECTIVE.match(text)
        if found:
            offset = starts[np.searchsorted(sources, source)]
            line = np.searchsorted(source_map.line_starts, source, side="right")
            directives.append(Directive(found[1].strip(), int(offset), int(line)))
    return directives
