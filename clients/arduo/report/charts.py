"""The geometry of charts, and the steps of heat maps. The templates draw them."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
_DASHES = ("none", "7 3", "2 3")
_HEAT_STEPS = 5
_WIDTH, _HEIGHT = 480, 260
_LEFT, _RIGHT, _TOP, _BOTTOM = 66, 470, 12, 216


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float
    """The ends of y's interval."""


class Line(NamedTuple):
    name: str
    colour: str
    dashes: str
    points: list[Point]
    """In the chart's own coordinates."""


class LineChart(NamedTuple):
    lines: list[Line]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    width: int = _WIDTH
    height: int = _HEIGHT
    left: int = _LEFT
    right: int = _RIGHT
    bottom: int = _BOTTOM


def heat(value: float, full: float = 1) -> str:
    """The class of a cell, which is as dark as it can be at ± `full`."""
    step = round(_HEAT_STEPS * min(abs(value) / full, 1))
    return f"plus{step}" if value > 0 else f"minus{step}"


def line_chart(series: Mapping[str, Sequence[Point]]) -> LineChart:
    """The values of x are evenly spaced, and each line is shifted a little, to part the intervals."""
    xs = sorted({point.x for points in series.values() for point in points})
    y_values = _round_steps(max(point.high for points in series.values() for point in points))
    slot = (_RIGHT - _LEFT) / len(xs)

    def across(x: float, shift: float = 0) -> float:
        return round(_LEFT + slot * (xs.index(x) + 0.5 + shift), 1)

    def up(y: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * y / y_values[-1], 1)

    lines = []
    styles = zip(series.items(), cycle(_COLOURS), cycle(_DASHES), strict=False)
    for index, ((name, points), colour, dashes) in enumerate(styles):
        shift = 0.3 * ((index + 0.5) / len(series) - 0.5)
        placed = [Point(across(x, shift), up(y), up(low), up(high)) for x, y, low, high in points]
        lines.append(Line(name, colour, dashes, placed))
    x_ticks = [(across(x), str(x)) for x in xs]
    return LineChart(lines, x_ticks, [(up(y), f"{y:,g}") for y in y_values])


def _round_steps(top: float) -> list[float]:
    """At most six round values, from 0 to `top` or just above it."""
    top = top or 1
    unit = 10.0 ** math.floor(math.log10(top / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if top <= 5 * unit * factor)
    return [step * index for index in range(math.ceil(top / step) + 1)]
