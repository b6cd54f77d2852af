"""The pages of `evaluate`, `correlate` and `probe`."""

from collections.abc import Iterable, Iterator
from typing import Any

from arduo.jobs.results import Study
from arduo.report import charts
from arduo.report.page import render

Record = dict[str, Any]

_MEASURES = {
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R²",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "f1": "F1",
    "accuracy": "Accuracy",
    "kappa": "Kappa",
}
_STRONG = 0.3
_STRONG_IN_A_BIN = 0.2
_FEWEST_CORRELATIONS = 10


def study_page(study: Study) -> Iterator[str]:
    key, section_of = {
        "evaluate": ("label", _evaluation),
        "correlate": ("label", _correlations),
        "probe": ("encoder", _probes),
    }[study.kind]
    records = study.records()
    groups = _by(key, (record for record in records if not record["error"]))
    failures = (f"bin {record['bin']}: {record['error']}" for record in records if record["error"])
    return render(
        f"{study.kind}.html",
        method=study.method,
        notes=list(dict.fromkeys([*study.notes, *failures])),
        sections={name: section_of(own) for name, own in groups.items()},
        heat=charts.heat,
        figure=_figure,
        fewest=_FEWEST_CORRELATIONS,
        strong=_STRONG,
        strong_in_a_bin=_STRONG_IN_A_BIN,
    )


def _by(key: str, records: Iterable[Record]) -> dict[Any, list[Record]]:
    groups: dict[Any, list[Record]] = {}
    for record in records:
        groups.setdefault(record[key], []).append(record)
    return groups


def _figure(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) > 1 else f"{value:z.3f}"


def _evaluation(records: list[Record]) -> dict[str, object]:
    bins = _by("bin", records)
    whole = bins.pop(None)
    series: dict[str, list[charts.Point]] = {}
    for centre in sorted(bins):
        for row in bins[centre]:
            point = charts.Point(centre, row["rmse"], row["rmse_low"], row["rmse_high"])
            series.setdefault(row["model"], []).append(point)
    return {
        "measures": {
            name: title
            for name, title in _MEASURES.items()
            if any(row.get(name) is not None for row in whole)
        },
        "whole": whole,
        "added": [row for row in whole if row.get("added")],
        "bins": bins,
        "chart": charts.line_chart(series) if series else None,
    }


def _correlations(records: list[Record]) -> dict[str, object]:
    bins = _by("bin", records)
    whole = bins.pop(None, [])
    shown = max(_FEWEST_CORRELATIONS, sum(abs(row["rho"]) > _STRONG for row in whole))
    in_bins = [
        rows
        for rows in _by("feature", (row for rows in bins.values() for row in rows)).values()
        if any(abs(row["rho"]) > _STRONG_IN_A_BIN for row in rows)
    ]
    in_bins.sort(key=lambda rows: -sum(row["rho"] for row in rows))
    return {
        "whole": whole,
        "strongest": whole[:shown],
        "bin_sizes": {centre: max(row["n"] for row in rows) for centre, rows in bins.items()},
        "in_bins": {rows[0]["feature"]: {row["bin"]: row for row in rows} for rows in in_bins},
    }


def _probes(records: list[Record]) -> list[list[Record]]:
    """The rows of each feature, from the best recovered down."""
    features = _by("feature", records).values()
    return sorted(features, key=lambda rows: -max(row["r2"] for row in rows))
