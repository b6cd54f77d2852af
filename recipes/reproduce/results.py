"""Looks figures up in the steps' tables. One that has not been measured is NaN."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan

import pandas as pd

CORPORA = {"PC": "pc", "FXC": "et", "FPD": "et", "TFD": "et", "TRD": "ucl"}
BINNED = ("PC", "FXC", "FPD", "TFD")
SVM = "linear-svm(profile)"


@dataclass(frozen=True)
class Results:
    tables: Mapping[str, pd.DataFrame]
    """Of the steps that have been run."""
    bins: tuple[int, ...]

    def rhos(self, label: str, centre: int | None = None) -> pd.Series:
        """By feature, the strongest first."""
        rows = self._rows(f"correlate-{CORPORA[label]}", centre, label=label)
        return rows.set_index("feature")["rho"] if len(rows) else pd.Series(dtype=float)

    def rhos_in_bins(self, label: str) -> pd.DataFrame:
        """[features, bins]."""
        return pd.DataFrame({centre: self.rhos(label, centre) for centre in self.bins})

    def rho_in_bins(self, label: str, feature: str) -> float:
        return float(self.rhos_in_bins(label).mean(axis=1).get(feature, nan))

    def measure(self, model: str, label: str, measure: str, centre: int | None = None) -> float:
        corpus = CORPORA[label]
        if model == "albert":
            return self._last(
                f"albert-{corpus}" + f"-{centre}" * bool(centre), measure, label=label
            )
        if model == "default":
            return self._last(f"default-{corpus}", measure, centre, label=label)
        return self._last(f"svm-{corpus}", measure, centre, label=label, model=model)

    def probe(self, condition: str, feature: str, measure: str = "r2") -> float:
        return self._last(f"probe-{condition}", measure, feature=feature)

    def weak_probe(self, condition: str, feature: str) -> float:
        return self._last("probe-weak", "r2", encoder=condition, feature=feature)

    def words(self, combination: str, regressor: str = "", measure: str = "mae") -> float:
        """With no regressor, of the one model in the step of that name."""
        if not regressor:
            return self._last(f"words-{combination}", measure)
        grids = (step for step in self.tables if step.startswith("words-"))
        found = [self._last(step, measure, model=f"{combination} {regressor}") for step in grids]
        return float(pd.Series(found).max())

    def _rows(self, step: str, centre: int | None, **where: str) -> pd.DataFrame:
        if (rows := self.tables.get(step)) is None:
            return pd.DataFrame()
        if "bin" in rows:
            rows = rows[rows["bin"] == centre if centre else rows["bin"].isna()]
        for name, value in where.items():
            rows = rows[rows[name] == value]
        return rows

    def _last(self, step: str, column: str, centre: int | None = None, **where: str) -> float:
        """The baselines come first."""
        rows = self._rows(step, centre, **where)
        return float(rows[column].iloc[-1]) if len(rows) else nan
