"""The Python API. It mirrors the commands, and their options are its keyword arguments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import pyarrow as pa

from arduo.jobs import models as model_jobs
from arduo.jobs.parse import parse as parse_job
from arduo.jobs.profile import profile as profile_job
from arduo.jobs.results import Results
from arduo.jobs.score import score as score_job
from arduo.jobs.settings import TextOptions
from arduo.options import names, pick
from arduo.readers.items import Inputs, ReadOptions
from arduo.readers.objects import Texts, read_objects
from arduo.report.arrow import to_arrow
from arduo.wiring import Services, Setup, start_server

if TYPE_CHECKING:
    from arduo.wiring import Server  # type: ignore[attr-defined]

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


class Client:
    """One set of services, which keeps its models loaded. Any thread may use it.

    Options: `server`, `syntax`, `embedding`, `parser`, `lang` and `download`.
    """

    def __init__(self, **options: Any) -> None:
        self._setup = _setup(options)
        self._services = Services(self._setup)

    def score(
        self,
        texts: Texts,
        level: str | None = None,
        model: str | Sequence[str] = (),
        **options: Any,
    ) -> pd.DataFrame:
        """A row for each "sentence", "word" or "document"; for a table of targets, for each target."""
        job = self._read(texts, options, targets=level in (None, "word"))
        return _frame(score_job(*job, level, _listed(model)))

    def parse(self, texts: Texts, **options: Any) -> pd.DataFrame:
        """A row for each syntactic word, with CoNLL-U's columns and its offsets."""
        return _frame(parse_job(*self._read(texts, options)))

    def profile(
        self, texts: Texts, level: str = "sentence", features: str = "all", **options: Any
    ) -> pd.DataFrame:
        """A row of features for each "sentence" or "document"."""
        return _frame(profile_job(*self._read(texts, options), level, features))

    def models(self) -> pd.DataFrame:
        return pd.DataFrame(
            model_jobs.list_models(self._services), columns=list(model_jobs.COLUMNS)
        )

    def show_model(self, name: str) -> dict[str, Any]:
        """Its manifest: settings, training data and their terms, and metrics."""
        return model_jobs.show_model(self._services, name)

    def remove_model(self, name: str) -> None:
        model_jobs.remove_model(self._services, name)

    def close(self) -> None:
        self._services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(
        self, texts: Texts, options: dict[str, Any], targets: bool = False
    ) -> tuple[Services, Inputs, TextOptions]:
        _check_names(options, names(ReadOptions, TextOptions))
        lists = {
            key: _listed(options[key])
            for key in ("columns", "sentence_by", "keep")
            if options.get(key)
        }
        options = {"lang": self._setup.lang, **options, **lists}
        inputs = read_objects(texts, pick(ReadOptions, options), targets)
        return self._services, inputs, pick(TextOptions, options)


def connect(address: str) -> Client:
    """A client of the server at HOST:PORT."""
    return Client(server=address)


def score(
    texts: Texts, level: str | None = None, model: str | Sequence[str] = (), **options: Any
) -> pd.DataFrame:
    """`Client.score`. The options of `Client` are taken too."""
    return _client(options).score(texts, level, model, **options)


def parse(texts: Texts, **options: Any) -> pd.DataFrame:
    """`Client.parse`. The options of `Client` are taken too."""
    return _client(options).parse(texts, **options)


def profile(
    texts: Texts, level: str = "sentence", features: str = "all", **options: Any
) -> pd.DataFrame:
    """`Client.profile`. The options of `Client` are taken too."""
    return _client(options).profile(texts, level, features, **options)


def models(**options: Any) -> pd.DataFrame:
    return _shared(_setup(options)).models()


def show_model(name: str, **options: Any) -> dict[str, Any]:
    return _shared(_setup(options)).show_model(name)


def remove_model(name: str, **options: Any) -> None:
    _shared(_setup(options)).remove_model(name)


def serve(
    process: str = "all",
    host: str = "127.0.0.1",
    port: int | None = None,
    insecure: bool = False,
    **options: Any,
) -> Server:
    """Starts a server in the background. It has an `address`, and `stop()`s at the end of `with`."""
    return start_server(process, host, port, _setup(options), insecure)


def _check_names(options: dict[str, Any], known: set[str]) -> None:
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"unknown option {unknown[0]!r}; there are: {', '.join(sorted(known))}")


def _setup(options: dict[str, Any]) -> Setup:
    _check_names(options, names(Setup))
    return Setup(**{k: fspath(v) if isinstance(v, PathLike) else v for k, v in options.items()})


def _client(options: dict[str, Any]) -> Client:
    """Takes the options of `Client` out of `options`."""
    return _shared(_setup({name: options.pop(name) for name in names(Setup) & options.keys()}))


@lru_cache(4)
def _shared(setup: Setup) -> Client:
    return Client(**vars(setup))


def _listed(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def _frame(results: Results) -> pd.DataFrame:
    table = to_arrow(results.columns, (step.rows for step in results))
    frame: pd.DataFrame = table.to_pandas(types_mapper=_NULLABLE.get)
    frame.attrs["notes"] = [*results.inputs.notes, *results.notes]
    return frame
