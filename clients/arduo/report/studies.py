"""The pages of `evaluate`, `correlate` and `probe`."""

from collections.abc import Iterable, Iterator
from typing import Any

from arduo.jobs.results import Study
from arduo.report import charts
from arduo.report.page import Content, Markup, page, tag

Record = dict[str, Any]

_MEASURES = {"mae": "MAE", "rmse": "RMSE", "r2": "R²", "pearson": "Pearson"}
_MEASURES |= {"spearman": "Spearman", "f1": "F1"}
_STRONG, _STRONG_IN_A_BIN = 0.3, 0.2
_FEWEST_SHOWN, _PROBES_SHOWN = 10, 30


def study_page(study: Study) -> str:
    title, key, section = {
        "evaluate": ("Evaluation", "label", _evaluation),
        "correlate": ("Correlations", "label", _correlations),
        "probe": ("Probes", "encoder", _probes),
    }[study.kind]
    records = [record for record in study.records() if not record["error"]]
    failures = {f"bin {r['bin']}: {r['error']}": 0 for r in study.records() if r["error"]}
    body: list[Content] = [_note(note) for note in (*study.notes, *failures)]
    for name, own in _by(key, records).items():
        body += [tag("h2", name), section(own)]
    return page(title, body)


def _by(key: str, records: Iterable[Record]) -> dict[Any, list[Record]]:
    groups: dict[Any, list[Record]] = {}
    for record in records:
        groups.setdefault(record[key], []).append(record)
    return groups


def _note(text: str) -> Markup:
    return tag("p", text, kind="note")


def _figure(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) > 1 else f"{value:.3f}"


def _evaluation(records: list[Record]) -> Iterator[Content]:
    def figures(rows: list[Record]) -> Markup:
        names = [name for name in _MEASURES if name in rows[0]]
        cells = [[row["model"], *(estimate(row, name) for name in names)] for row in rows]
        return charts.table("figures", ["model", *(_MEASURES[name] for name in names)], cells)

    def estimate(row: Record, name: str) -> Markup:
        if row[name] is None:
            return tag("td")
        interval = f"{_figure(row[f'{name}_low'])} to {_figure(row[f'{name}_high'])}"
        return tag("td", tag("div", _figure(row[name])), tag("small", interval))

    bins = _by("bin", records)
    whole = bins.pop(None)
    yield _note(f"{whole[0]['n']:,} examples. Under each figure is its 95% bootstrap interval.")
    yield figures(whole)
    if bins:
        yield tag("h3", "Error by length")
        series = {
            model: sorted((r["bin"], r["rmse"], r["rmse_low"], r["rmse_high"]) for r in rows)
            for model, rows in _by("model", (r for rows in bins.values() for r in rows)).items()
        }
        yield charts.lines(series, "length", "RMSE")
        for centre, rows in bins.items():
            yield tag(
                "details", tag("summary", f"Bin {centre}: {rows[0]['n']:,} examples"), figures(rows)
            )


def _correlations(records: list[Record]) -> Iterator[Content]:
    bins = _by("bin", records)
    whole = bins.pop(None, [])
    shown = max(_FEWEST_SHOWN, sum(abs(row["rho"]) > _STRONG for row in whole))
    yield _note(f"Spearman's rho: the strongest {_FEWEST_SHOWN} features, and all above {_STRONG}.")
    cells = [
        [
            r["feature"],
            charts.bar(r["rho"]),
            tag("td", f"{r['rho']:.2f}"),
            tag("td", f"{r['p_adjusted']:.1g}"),
        ]
        for r in whole[:shown]
    ]
    yield charts.table("bars", ["feature", "", "rho", "adjusted p"], cells)
    if not bins:
        return
    found = _by("feature", (row for rows in bins.values() for row in rows))
    strong = [f for f, rows in found.items() if any(abs(r["rho"]) > _STRONG_IN_A_BIN for r in rows)]
    strong.sort(key=lambda feature: -sum(row["rho"] for row in found[feature]))

    def cell(feature: str, centre: int) -> Markup:
        row = next((row for row in found[feature] if row["bin"] == centre), None)
        if row is None:
            return tag("td")
        return charts.heat(row["rho"], 0.6, f"adjusted p {row['p_adjusted']:.2g}")

    yield tag("h3", "Within bins of length")
    yield _note(
        f"Features above {_STRONG_IN_A_BIN} in some bin. Blue is positive, orange negative."
    )
    header = [[str(c), tag("div", tag("small", f"n={max(r['n'] for r in bins[c])}"))] for c in bins]
    rows = [[feature, *(cell(feature, centre) for centre in bins)] for feature in strong]
    yield charts.table("heat", ["feature", *header], rows)


def _probes(records: list[Record]) -> Iterator[Content]:
    features = sorted(
        _by("feature", records).values(), key=lambda rows: -max(r["r2"] for r in rows)
    )
    header = [
        "feature, by layer",
        *(str(row["layer"]) for row in features[0]),
        "length",
        "shuffled",
    ]
    rows = [
        [
            own[0]["feature"],
            *(charts.heat(row["r2"], title=f"RMSE {row['rmse']:.3g}") for row in own),
            charts.heat(own[0]["r2_length"]),
            charts.heat(max(row["r2_shuffled"] for row in own)),
        ]
        for own in features
    ]
    yield _note(
        f"Cross-validated R² on {records[0]['n']:,} sentences. The last two columns are controls: "
        "the sentence's length in place of its vector, and the best layer on shuffled values."
    )
    yield charts.table("heat", header, rows[:_PROBES_SHOWN])
    if rest := rows[_PROBES_SHOWN:]:
        yield tag(
            "details",
            tag("summary", f"{len(rest)} more features"),
            charts.table("heat", header, rest),
        )
