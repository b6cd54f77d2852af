"""`ArduoTransformer`."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from arduo.api.client import Client, shared_client
from arduo.options import Setup, pick
from arduo.options.declaration import PathName, listed
from arduo.sklearn.base import TextEstimator, failed_rows
from arduo_api.errors import quoted

_PROFILE_GROUPS = {"profile": "profiling-ud", "readability": "readability"}
_POOLINGS: dict[str, Literal["mean", "cls", "target"]] = {
    "sentence": "mean",
    "cls": "cls",
    "word": "target",
}
_BLOCKS = (*_PROFILE_GROUPS, "scores", "surprisal", *_POOLINGS)


class ArduoTransformer(TransformerMixin, TextEstimator):  # type: ignore[misc]
    """Turns each text into one row of features.

    `features` has any of "profile", "readability", "scores" (those of `model`, or of the bundled
    models), "surprisal" (under `lm`) and the vectors "sentence", "cls" and "word". The last needs
    `target_column`, which names a second column of X with a word of each text; "profile", "scores"
    and "surprisal" are then the word's. The default is the first two, and what a given `encoder` or
    `lm` adds. The other parameters are the API's.

    A measure that is undefined for a text gets the mean that it had in `fit`. A text that cannot be
    read, such as an empty one, gets a row of NaN and a warning.
    """

    def __init__(
        self,
        features: str | Sequence[str] | None = None,
        *,
        target_column: str | None = None,
        model: str | None = None,
        encoder: PathName | None = None,
        precision: Literal["fp32", "fp16", "int8"] | None = None,
        no_split: bool = False,
        lm: PathName | None = None,
        lang: str | None = None,
        parser: PathName | None = None,
        device: str | None = None,
        server: str | None = None,
    ) -> None:
        self.features = features
        self.target_column = target_column
        self.model = model
        self.encoder = encoder
        self.precision = precision
        self.no_split = no_split
        self.lm = lm
        self.lang = lang
        self.parser = parser
        self.device = device
        self.server = server

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        features, failed = self._features(X)
        self.means_ = features[~failed].mean().fillna(0)
        return self._filled(features, failed)

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self._filled(*self._features(X))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.means_.index, dtype=object)

    def _filled(self, features: pd.DataFrame, failed: NDArray[np.bool_]) -> NDArray[np.float64]:
        if lacking := [name for name in self.means_.index if name not in features]:
            raise ValueError(f"the feature {quoted(lacking[0])} is no longer given; fit again")
        values = features[self.means_.index].to_numpy()
        values = np.where(np.isnan(values), self.means_.to_numpy(), values)
        values[failed] = np.nan
        return values

    def _block_names(self) -> list[str]:
        of_words = self.target_column is not None
        if self.features is None:
            names = list(_PROFILE_GROUPS)
            if self.encoder:
                names.append("word" if of_words else "sentence")
        else:
            names = list(listed(self.features))
        if not names or not set(names) <= set(_BLOCKS):
            raise ValueError(f"features is {self.features!r}; it takes {', '.join(_BLOCKS)}")
        if "word" in names and not of_words:
            raise ValueError("the features 'word' need target_column")
        if "surprisal" in names and not self.lm:
            raise ValueError("the features 'surprisal' need lm")
        if self.lm and of_words and "profile" in names:  # a word's profile has it already
            names = [name for name in names if name != "surprisal"]
        elif self.lm:
            names = [*names, "surprisal"]
        return list(dict.fromkeys(names))

    def _features(self, X: Any) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
        """With NaN for what is undefined; and which rows failed."""
        names = self._block_names()
        client, table = shared_client(pick(Setup, self.get_params())), self._table(X)
        blocks = [self._block(client, table, name) for name in names]
        errors = pd.concat([block.pop("error") for block in blocks], axis=1)
        failed = failed_rows(errors.astype(object).bfill(axis=1).iloc[:, 0])
        return pd.concat(blocks, axis=1).astype(np.float64), failed

    def _block(self, client: Client, table: pd.DataFrame, name: str) -> pd.DataFrame:
        """Its features, and "error"."""
        if name in _POOLINGS:
            rows = client.embed(
                table, pooling=_POOLINGS[name], encoder=self.encoder, precision=self.precision
            )
            found = pd.DataFrame(np.stack(rows["vector"].tolist())).add_prefix(f"{name}_")
        elif name == "profile" and self.target_column is not None:
            rows = client.profile(table, "word", lm=self.lm, no_split=self.no_split)
            found = rows.select_dtypes("number").drop(columns=["sentence_index", "start", "end"])
        elif name == "surprisal":
            rows = client.profile(table, "word", lm=self.lm, no_split=self.no_split)
            if self.target_column is None:
                return _text_surprisal(rows)
            found = rows[["surprisal", "entropy"]]
        elif name in _PROFILE_GROUPS:
            rows = client.profile(table, "document", _PROFILE_GROUPS[name], no_split=self.no_split)
            found = rows.select_dtypes(float)
        else:
            level = "document" if self.target_column is None else "word"
            rows = client.score(
                table, level, self.model or (), no_split=self.no_split, reasons="none"
            )
            ends = [f"{column}_{end}" for column in rows for end in ("low", "high")]
            found = rows.select_dtypes(float).drop(columns=ends, errors="ignore")
        return found.assign(error=rows["error"])


def _text_surprisal(words: pd.DataFrame) -> pd.DataFrame:
    """A row for each text, from those of its words."""
    texts = words.groupby("id", sort=False).agg(
        mean_surprisal=("surprisal", "mean"),
        max_surprisal=("surprisal", "max"),
        mean_entropy=("entropy", "mean"),
        error=("error", "first"),
    )
    return texts.reset_index(drop=True)
