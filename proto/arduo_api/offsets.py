"""Offsets in the caller's unit. Inside the services, every offset counts code points."""

from collections.abc import Sequence

import numpy as np

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.common_pb2 import OFFSET_UNIT_UTF8, OFFSET_UNIT_UTF16, OffsetUnit, Span

_WIDER_FROM = {OFFSET_UNIT_UTF8: (0x80, 0x800, 0x10000), OFFSET_UNIT_UTF16: (0x10000,)}


class Offsets:
    """Converts positions in one text."""

    def __init__(self, text: str, unit: OffsetUnit.ValueType) -> None:
        self._table = None
        self.length = len(text)
        """In the caller's unit."""
        if unit in _WIDER_FROM and not text.isascii():
            points = np.frombuffer(text.encode("utf-32-le"), "<u4")
            self._table = np.zeros(len(text) + 1, np.int32)
            self._table[1:] = 1
            for bound in _WIDER_FROM[unit]:
                self._table[1:] += points >= bound
            np.cumsum(self._table, out=self._table)
            self.length = int(self._table[-1])

    @property
    def differ(self) -> bool:
        """Whether the caller's offsets are other than code points."""
        return self._table is not None

    def outward(self, positions: Sequence[int]) -> Sequence[int]:
        """From code points to the caller's unit."""
        if self._table is None:
            return positions
        converted: list[int] = self._table[list(positions)].tolist()
        return converted

    def inward(self, span: Span | tuple[int, int]) -> tuple[int, int]:
        """From the caller's unit to code points, for a span that must not be empty."""
        start, end = (span.start, span.end) if isinstance(span, Span) else span
        if not 0 <= start < end <= self.length:
            raise ArduoError(
                Reason.BAD_SPAN, f"{start} to {end} is no span of a text of length {self.length}"
            )
        if self._table is None:
            return start, end
        first, last = self._table.searchsorted(np.array([start, end], np.int32)).tolist()
        if self._table[first] != start or self._table[last] != end:
            raise ArduoError(Reason.BAD_SPAN, f"the span {start} to {end} cuts a character in two")
        return first, last
