"""Rows for a person at a terminal. Everything goes through `Text`, so nothing is read as markup."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
from rich import box
from rich.columns import Columns as Spread
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from arduo.jobs.results import Columns, Exact, Row, Study
from arduo.readers.items import PLACE_COLUMNS
from arduo.report.escapes import one_line
from arduo.report.text import is_null

_HARD = "bold underline dark_orange"
_WIDEST_TABLE = 12
_LONGEST_LIST = 30
_GUESSES = {
    "not_english": "not English? Then its scores mean little",
    "too_short": "shorter than the models know",
    "too_long": "longer than the models know",
}
_HEADINGS = {"word_cefr_letter": "level"}
_OFFSETS = ("sentence_index", "start", "end")
_UNSHOWN = (
    *_OFFSETS,
    "split_at_limit",
    "hard_words",
    "out_of_domain",
    "domain",
    "reasons",
    "sent_id",
    "verdict",
    *PLACE_COLUMNS,
)
_UNITLESS = ("r2", "pearson", "spearman", "f1", "accuracy", "kappa")
_GAZE = ("fxc", "fpd_ms", "tfd_ms", "word_fpd_ms", "word_tfd_ms")
_MAIN_PREDICTORS = "id word upos length zipf surprisal entropy head_distance depth error".split()
"""Of the hundred columns in the table of words."""

Record = dict[str, Any]


def show(
    console: Console, columns: Columns, steps: Iterable[list[Row]], with_gaze: bool = True
) -> None:
    names = list(columns)
    records = ([dict(zip(names, row, strict=True)) for row in rows] for rows in steps if rows)
    shown = _plain(columns)
    if not with_gaze:
        shown = {name: kind for name, kind in shown.items() if name not in _GAZE}
    is_table_of_words = "position_in_passage" in columns
    if is_table_of_words:
        shown = {name: kind for name, kind in shown.items() if name in _MAIN_PREDICTORS}
    for view in _views(shown, records):
        console.print(view)
    if is_table_of_words:
        console.print(f"the main columns of {len(columns)}; -o writes all", style="dim")


def show_findings(lines: Iterable[tuple[str, str, str]]) -> None:
    """Each finding's location, rule and advice. Lines are not wrapped, so that links stay whole."""
    console = Console(soft_wrap=True)
    for place, rule, advice in lines:
        console.print(Text.assemble((place, "cyan"), ": ", (rule, "bold dark_orange"), " ", advice))


def _views(columns: Columns, steps: Iterable[list[Record]]) -> Iterator[RenderableType]:
    """Running text for sentences, a listing for a row too wide for a screen, and else a table."""
    if "hard_word_share" in columns or len(columns.keys() - set(_UNSHOWN)) > _WIDEST_TABLE:
        for record in chain.from_iterable(steps):
            yield from _listing(record, columns)
    elif "split_at_limit" in columns and "text" in columns:
        yield from _by_document(columns, steps, _sentences)
    elif "verdict" in columns:
        yield from _by_document(columns, steps, _table)
    else:
        for records in steps:
            yield _table(columns, records)


def show_study(console: Console, study: Study) -> None:
    """What fits a screen: no intervals but one, and the strongest rows of a long list."""
    records, columns = study.records(), dict(study.columns)
    if study.kind == "evaluate":
        columns = _evaluation_columns(columns, records)
    elif study.kind == "probe":
        best = {(r["encoder"], r["feature"]): r for r in sorted(records, key=itemgetter("r2"))}
        records = sorted(best.values(), key=itemgetter("r2"), reverse=True)[:_LONGEST_LIST]
    elif study.kind == "correlate":
        groups = groupby(records, itemgetter("label", "bin"))
        records = [
            r for (_, centre), rows in groups for r in islice(rows, 5 if centre else _LONGEST_LIST)
        ]
    del columns["id"]
    columns = _plain(columns) if study.kind == "rank" else columns
    figures = [name for name, kind in columns.items() if kind is float]
    for record in records:
        record |= {name: _figure(name, record[name]) for name in figures}
    console.print(_table(columns, records))
    if "added" in study.columns:
        console.print(Text("\nwhat each block adds to the baseline", "bold"))
        console.print(_deltas(study.records()))
    if len(records) < len(study.rows):
        console.print(
            f"the strongest {len(records)} of {len(study.rows):,} rows; -o writes all", style="dim"
        )


def _figure(name: str, value: float | None) -> str:
    if value is None or abs(value) >= 100:
        return _cell(value)
    return f"{value:z.3f}" if name in _UNITLESS else f"{value:.3g}"


def _evaluation_columns(columns: Columns, records: list[Record]) -> Columns:
    """Those to show, with one for the interval of R², which is added to the records."""
    for record in records:
        record["r2, 95%"] = _interval(record, "r2", "z.2f")
    idle = ["mse", "regressor", "features", "added"]
    if all(record["bin"] is None for record in records):
        idle.append("bin")
    if len({record["label"] for record in records}) == 1:
        idle.append("label")
    if "kappa" in columns:
        idle += ["rmse", "pearson"]
    shown = {
        name: kind
        for name, kind in columns.items()
        if not (name in idle or name.startswith("delta_") or name.endswith(("_low", "_high")))
    }
    return shown | {"r2, 95%": str}


def _deltas(records: list[Record]) -> Table:
    records = [record for record in records if record["added"] and record["bin"] is None]
    columns: Columns = dict.fromkeys(("label", "regressor", "added"), str)
    for name, form in (("r2", "+.3f"), ("mae", "+.3g")):
        columns |= {f"delta_{name}": float, f"delta_{name}, 95%": str}
        for record in records:
            record[f"delta_{name}, 95%"] = _interval(record, f"delta_{name}", form)
            if record[f"delta_{name}"] is not None:
                record[f"delta_{name}"] = format(record[f"delta_{name}"], form)
    return _table(columns, records)


def _interval(record: Record, name: str, form: str) -> str | None:
    low, high = record[f"{name}_low"], record[f"{name}_high"]
    return None if low is None else f"{low:{form}} to {high:{form}}"


def _plain(columns: Columns) -> Columns:
    """Without what a screen has no room for, such as intervals."""
    spared = {f"{name}_{end}" for name in columns for end in ("low", "high")}
    if "word_cefr_letter" in columns:
        spared.update(("lemma", "upos", "word_cefr"))
    if "line" in columns or "page" in columns:  # a person goes by these, and not by offsets
        spared.update(_OFFSETS)
    return {name: kind for name, kind in columns.items() if name not in spared}


def _cell(value: Any) -> str:
    if is_null(value) or value is False:
        return ""
    if isinstance(value, np.ndarray):
        return " ".join(f"{number:.3f}" for number in value.flat[:4]) + f" … {list(value.shape)}"
    if isinstance(value, list):
        return one_line(", ".join(value))
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 or value.is_integer() else f"{value:.2f}"
    return "yes" if value is True else one_line(str(value))


def _table(columns: Columns, records: list[Record]) -> Table:
    idle = {name for name in ("error", "domain") if not any(r.get(name) for r in records)}
    shown = [name for name in columns if name not in (*idle, "out_of_domain")]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in shown:
        numeric = columns[name] in (int, float, Exact)
        table.add_column(
            Text(_HEADINGS.get(name) or one_line(name)),
            justify="right" if numeric else "left",
            overflow="fold",
            no_wrap=name == "fingerprint" or name.endswith("95%"),
        )
    for record in records:
        styles = {"error": "red", "word": _HARD if record.get("hard") else ""}
        table.add_row(*(Text(_cell(record[name]), styles.get(name, "")) for name in shown))
    return table


def _by_document(
    columns: Columns,
    steps: Iterable[list[Record]],
    view: Callable[[Columns, list[Record]], Table],
) -> Iterator[RenderableType]:
    """Each document's name and verdict, and then a view of its rows."""
    shown = {name: kind for name, kind in columns.items() if name not in ("id", "verdict")}
    last_id = None
    for records in steps:
        for document_id, group in groupby(records, itemgetter("id")):
            own = list(group)
            if document_id != last_id:
                if last_id is not None:
                    yield ""
                yield _heading(own[0])
                last_id = document_id
            yield view(shown, own)


def _heading(record: Record) -> Text:
    name = (one_line(record["id"]), "bold cyan")
    if not record.get("verdict"):
        return Text.assemble(name)
    return Text.assemble(name, ": ", (one_line(record["verdict"]), "bold"))


def _sentences(columns: Columns, records: list[Record]) -> Table:
    """The text itself, a sentence at a time, with its scores beside it."""
    skipped = {"text", "error", *_UNSHOWN, *(f"{name}_letter" for name in columns)}
    beside = [name for name in columns if name not in skipped]
    table = Table(box=None, pad_edge=False, header_style="dim")
    for name in beside:
        table.add_column(Text(one_line(name)), justify="right", min_width=max(6, len(name)))
    legend = Text("text")
    if "hard_words" in columns:
        legend.append(", with ").append("hard words", _HARD)
    table.add_column(legend, overflow="fold")
    for record in records:
        table.add_row(*(Text(_with_letter(record, name)) for name in beside), _marked(record))
    return table


def _with_letter(record: Record, name: str) -> str:
    letter = record.get(f"{name}_letter")
    return f"{letter} {record[name]:.1f}" if letter else _cell(record[name])


def _marked(record: Record) -> Text:
    text, shown, position = record["text"] or "", Text(), 0
    for start, end in record.get("hard_words", ()):
        shown.append(one_line(text[position:start])).append(one_line(text[start:end]), _HARD)
        position = end
    shown.append(one_line(text[position:]))
    if domain := record.get("domain"):
        shown.append(
            f" ({_GUESSES.get(domain, domain)})", "yellow" if domain == "not_english" else "dim"
        )
    if record["split_at_limit"]:
        shown.append(" (part of a longer sentence)", "dim")
    if record["error"]:
        error = one_line(record["error"])
        shown.append(f" {error}" if text else error, "red")
    return shown


def _listing(record: Record, columns: Columns) -> Iterator[RenderableType]:
    """One row of a table that is too wide for a screen, without its zeros."""
    yield Text.assemble(_heading(record), " ", _cell(record.get("text")))
    if record["error"]:
        yield Text(one_line(record["error"]), "red")
    skipped = ("id", "text", "error", *_UNSHOWN)
    cells = [(name, _cell(record[name])) for name in columns if name not in skipped]
    pairs = [
        Text.assemble((one_line(name), "dim"), " ", cell)
        for name, cell in cells
        if cell not in ("", "0")
    ]
    yield Spread(pairs, padding=(0, 3), column_first=True)
    remarks = [record.get("reasons"), _GUESSES.get(record.get("domain", ""))]
    if any(remarks):
        yield Text(one_line("; ".join(filter(None, remarks))))
    yield ""
