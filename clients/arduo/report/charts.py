"""Bar charts, heat maps and line charts, as HTML and SVG. The colours suit colour-blind readers."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from arduo.report.page import Content, Markup, tag

_POSITIVE, _NEGATIVE = (0, 90, 160), (200, 85, 0)
_LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = (None, "7 3", "2 3")
_WIDTH, _HEIGHT, _LEFT, _BELOW, _EDGE = 620, 280, 62, 44, 14

Point = tuple[float, float, float, float]
"""x, y, and the ends of y's interval."""


def table(kind: str, header: Sequence[Content], rows: Sequence[Sequence[Content]]) -> Markup:
    """A row is its name, then cells that are `td` already."""
    head = tag("thead", tag("tr", (tag("th", name, scope="col") for name in header)))
    body = (tag("tr", tag("th", name, scope="row"), cells) for name, *cells in rows)
    return tag("div", tag("table", head, tag("tbody", body), kind=kind), kind="wide")


def bar(value: float) -> Markup:
    """A cell with a bar from its middle, for a value from -1 to 1."""
    colour = _POSITIVE if value > 0 else _NEGATIVE
    place = f"margin-left:{50 + 50 * min(value, 0):.1f}%;width:{50 * abs(value):.1f}%"
    return tag("td", tag("span", kind="bar", style=f"{place};background:rgb{colour}"))


def heat(value: float | None, full: float = 1, title: str | None = None) -> Markup:
    """A cell that is as dark as it can be at ± `full`."""
    if value is None:
        return tag("td", title=title)
    depth = min(abs(value) / full, 1)
    colour = tuple(round(255 + depth * (c - 255)) for c in (_POSITIVE if value > 0 else _NEGATIVE))
    style = f"background:rgb{colour}"
    if depth > 0.7:
        style += ";color:#fff"
    return tag("td", f"{value:.2f}".replace("-0.00", "0.00"), style=style, title=title)


def lines(series: Mapping[str, Sequence[Point]], x_name: str, y_name: str) -> Markup:
    xs = sorted({x for points in series.values() for x, *_ in points})
    top = 1.05 * max(high for points in series.values() for *_, high in points) or 1
    step = (_WIDTH - _LEFT - _EDGE) / len(xs)

    def across(x: float, number: float) -> float:
        return round(_LEFT + step * (xs.index(x) + 0.5 + 0.3 * (number / len(series) - 0.5)), 1)

    def up(y: float) -> float:
        return round(_EDGE + (_HEIGHT - _BELOW - _EDGE) * (1 - y / top), 1)

    parts, key = [], []
    for y in (top * n / 4 for n in range(5)):
        parts.append(tag("line", x1=_LEFT, x2=_WIDTH - _EDGE, y1=up(y), y2=up(y), stroke="#e2e2e2"))
        written = f"{y:,.0f}" if top > 100 else f"{y:.2g}"
        parts.append(tag("text", written, x=_LEFT - 6, y=up(y) + 4, text_anchor="end"))
    middle = {"text_anchor": "middle"}
    parts += [tag("text", str(x), x=across(x, len(series) / 2), y=up(0) + 18, **middle) for x in xs]
    parts.append(tag("text", x_name, x=(_WIDTH + _LEFT) / 2, y=_HEIGHT - 6, **middle))
    parts.append(
        tag("text", y_name, transform=f"translate(12 {up(top / 2)}) rotate(-90)", **middle)
    )
    styles = zip(series.items(), cycle(_LINES), cycle(_DASHES), strict=False)
    for number, ((name, points), colour, dash) in enumerate(styles):
        stroke = {"stroke": colour, "stroke_width": 2, "stroke_dasharray": dash}
        path = " ".join(f"{across(x, number)},{up(y)}" for x, y, *_ in points)
        parts.append(tag("polyline", points=path, fill="none", **stroke))
        for x, y, low, high in points:
            at = across(x, number)
            parts.append(tag("line", x1=at, x2=at, y1=up(low), y2=up(high), stroke=colour))
            parts.append(
                tag("circle", tag("title", f"{name}: {y:.3g}"), cx=at, cy=up(y), r=3.5, fill=colour)
            )
        sample = tag("svg", tag("line", x1=0, x2=30, y1=5, y2=5, **stroke), width=36, height=10)
        key.append(tag("li", sample, name))
    size = {"width": _WIDTH, "viewBox": f"0 0 {_WIDTH} {_HEIGHT}"}
    chart = tag("svg", parts, **size, role="img", aria_label=f"{y_name} by {x_name}")
    return tag("div", chart, tag("ul", key, kind="key"))
