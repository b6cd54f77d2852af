"""`ArduoRegressor`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from arduo.api.client import shared_services
from arduo.api.invocation import Invocation
from arduo.jobs.score import score
from arduo.jobs.train import train
from arduo.options import MethodOptions, NameOptions, ScoreOptions, Setup, pick
from arduo.options.declaration import Names, PathName
from arduo.readers.labels import numbers
from arduo.report.frames import results_frame
from arduo.sklearn.base import TextEstimator, failed_rows
from arduo.wiring import Services
from arduo.wiring.temporary_store import temporary_store

_NAME = "fitted"


class ArduoRegressor(RegressorMixin, TextEstimator):  # type: ignore[misc]
    """Fits what `arduo.train` does, with its parameters, and keeps the model out of the store.

    y has numbers or CEFR levels, in one column or several. For a word model, `target_column` names
    a second column of X with a word of each text. A text that cannot be read, such as an empty one,
    is left out of `fit`; from `predict` it gets NaN and a warning.
    """

    def __init__(
        self,
        features: str | Sequence[str] | None = None,
        regressor: str = "auto",
        *,
        level: str | None = None,
        target_column: str | None = None,
        base: str | None = None,
        encoder: Names | None = None,
        precision: str | None = None,
        lm: PathName | None = None,
        lang: str | None = None,
        parser: PathName | None = None,
        device: str | None = None,
        seed: int = 0,
    ) -> None:
        self.features = features
        self.regressor = regressor
        self.level = level
        self.target_column = target_column
        self.base = base
        self.encoder = encoder
        self.precision = precision
        self.lm = lm
        self.lang = lang
        self.parser = parser
        self.device = device
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        table, labels = self._table(X), _label_columns(y)
        check_consistent_length(table, labels)
        has_text = table["text"].map(lambda text: pd.notna(text) and bool(str(text).strip()))
        rows = table.join(labels).assign(id=table.index)[has_text]
        with temporary_store(shared_services(pick(Setup, self.get_params()))) as store:
            call = self._invocation(store.services, label=list(labels))
            data, method = call.dataset(rows).data, call.pick(MethodOptions)
            named = NameOptions(name=_NAME)
            manifest = train(store.services, data, method, named, lambda _: None, skip_trials=True)
            self.files_ = store.files_of(_NAME)
        self.level_: str = manifest["settings"]["level"]
        self.notes_: list[str] = manifest["notes"]
        self._labels, self._is_flat = list(labels), np.ndim(y) == 1
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """CEFR levels come as numbers, from 1 (A1) to 6 (C2)."""
        check_is_fitted(self)
        of_words = self.level_ == "word"
        options = ScoreOptions("word" if of_words else "document", [_NAME], reasons="none")
        with temporary_store(shared_services(pick(Setup, self.get_params()))) as store:
            store.add(_NAME, self.files_)
            call = self._invocation(store.services, no_split=self.level_ == "sentence")
            inputs = call.read(self._table(X), targets=of_words)
            rows = results_frame(score(store.services, inputs, call.text, options))
        failed_rows(rows["error"])
        predicted = rows[self._labels].to_numpy(np.float64)
        return predicted[:, 0] if self._is_flat else predicted

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², for CEFR levels too."""
        labels = _label_columns(y)
        ids = list(map(str, labels.index))
        values = [numbers(str(name), cells.tolist(), ids) for name, cells in labels.items()]
        return float(super().score(X, np.column_stack(values), sample_weight))

    def _invocation(self, services: Services, **more: object) -> Invocation:
        """`_table` gives the column of targets its usual name."""
        return Invocation(services, {**self.get_params(), "target_column": None, **more})


def _label_columns(y: Any) -> pd.DataFrame:
    if y is None:
        raise ValueError("ArduoRegressor requires y to be passed, but the target y is None")
    columns = pd.DataFrame(np.asarray(y, dtype=object))
    return columns.add_prefix("y") if columns.shape[1] > 1 else columns.set_axis(["y"], axis=1)
