"""The Python API. It mirrors the commands, and their options are its keyword arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial, wraps
from inspect import signature
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from arduo.jobs import models as model_jobs
from arduo.jobs import rewrite, studies
from arduo.jobs import train as train_jobs
from arduo.jobs.embed import EmbedOptions
from arduo.jobs.embed import embed as embed_job
from arduo.jobs.parse import parse as parse_job
from arduo.jobs.profile import profile as profile_job
from arduo.jobs.results import Columns, Results, Row, Study
from arduo.jobs.review import review
from arduo.jobs.score import ScoreOptions
from arduo.jobs.score import score as score_job
from arduo.jobs.settings import TextOptions
from arduo.options import Options, names, pick
from arduo.readers.examples import LabelOptions, Source, read_examples
from arduo.readers.items import Inputs, ReadOptions
from arduo.readers.objects import Texts, paths_in, read_objects
from arduo.readers.paths import read_paths
from arduo.report.arrow import to_arrow
from arduo.report.output import TABLE_SUFFIXES, check_output, write_review, write_study
from arduo.wiring import ServeOptions, Services, Setup, start_server
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.embedding_pb2 import TuningProgress
from arduo_api.v1.regression_pb2 import Dataset

if TYPE_CHECKING:
    from arduo.wiring import Server  # type: ignore[attr-defined]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Names = str | PathLike[str] | Sequence[str | PathLike[str]]

_LISTS = "columns sentence_by keep label raters higher_is_easier regressor bins".split()
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


class Client:
    """One set of services, which keeps its models loaded. Any thread may use it.

    Options: `server`, `syntax`, `embedding`, `parser`, `lang`, `download` and `device`; and for
    addresses, `tls`, `tls_ca`, `tls_cert`, `tls_key`, `token_file` and `insecure`.
    """

    def __init__(self, **options: Any) -> None:
        self._setup = _setup(options)
        self._services = Services(self._setup)

    def score(
        self,
        /,
        texts: Texts,
        level: str | None = None,
        model: str | Sequence[str] = (),
        **options: Any,
    ) -> pd.DataFrame:
        """A row for each "sentence", "word" or "document"; for a table of targets, for each target."""
        chosen = _picked(ScoreOptions, options, level=level, model=_listed(model))
        return _frame(
            score_job(*self._read(texts, options, targets=level in (None, "word")), chosen)
        )

    def write_report(
        self, /, texts: Texts, output: str | PathLike[str], model: Names = (), **options: Any
    ) -> None:
        """Writes the page of `arduo score -o report.html`."""
        check_output(Path(output), [".html"], paths_in(texts))
        chosen = _picked(ScoreOptions, options, model=_listed(model))
        write_review(Path(output), review(*self._read(texts, options), chosen))

    def compare(
        self, /, before: Texts, after: Texts, model: Names = (), **options: Any
    ) -> pd.DataFrame:
        """A row for each measure. `.attrs["harder"]` is the verdict by `measure` and `tolerance`."""
        chosen = _picked(ScoreOptions, options, model=_listed(model))
        gate = _picked(rewrite.GateOptions, options)
        (_, old, text), (_, new, _) = (
            self._read(texts, dict(options)) for texts in (before, after)
        )
        study, harder = rewrite.compare(self._services, [old, new], text, chosen, gate)
        frame = _studied(study, [], None)
        frame.attrs["harder"] = harder
        return frame

    def rank(
        self,
        /,
        text: str,
        target: str | Sequence[int],
        candidates: Iterable[str],
        model: Names = (),
        **options: Any,
    ) -> pd.DataFrame:
        """A row for each candidate, the easiest first. `target` is a string, or (start, end)."""
        _check_names(options, names(ScoreOptions, TextOptions))
        chosen = _picked(ScoreOptions, options, model=_listed(model))
        reading = _picked(TextOptions, options, lang=self._setup.lang)
        listed = [candidates] if isinstance(candidates, str) else list(candidates)
        return _studied(
            rewrite.rank(self._services, text, target, listed, reading, chosen), [], None
        )

    def parse(self, /, texts: Texts, **options: Any) -> pd.DataFrame:
        """A row for each syntactic word, with CoNLL-U's columns and its offsets."""
        return _frame(parse_job(*self._read(texts, options)))

    def profile(
        self, /, texts: Texts, level: str = "sentence", features: str = "all", **options: Any
    ) -> pd.DataFrame:
        """A row of features for each "sentence" or "document"."""
        return _frame(profile_job(*self._read(texts, options), level, features))

    def embed(self, /, texts: Texts, **options: Any) -> pd.DataFrame:
        """A row for each text or target. `np.stack(rows["vector"])` is the matrix; a failed row is NaN.

        Options: `encoder`, `pooling`, `layers` and `precision`, and those for reading.
        """
        chosen = pick(EmbedOptions, _taken(options, EmbedOptions))
        services, inputs, _ = self._read(texts, options, targets=chosen.pooling == "target")
        return _frame(embed_job(services, inputs, chosen))

    def train(
        self, /, data: Texts, label: Names = (), name: str = "", **options: Any
    ) -> dict[str, Any]:
        """Stores a predictor under `name`, and returns its manifest. `progress` takes a function."""
        named, report = _picked(train_jobs.NameOptions, options, name=name), _reporter(options)
        how = _picked(train_jobs.MethodOptions, options)
        dataset, notes = self._dataset(data, label, options)
        manifest = train_jobs.train(self._services, dataset, how, named, report)
        return manifest | {"notes": notes + manifest["notes"]}

    def finetune(
        self,
        /,
        data: Texts,
        label: Names,
        name: str,
        encoder: str | PathLike[str],
        progress: Callable[[TuningProgress], object] = lambda _: None,
        **options: Any,
    ) -> dict[str, Any]:
        """Stores an encoder and its predictor under `name`, and returns the predictor's manifest."""
        named = _picked(train_jobs.NameOptions, options, name=name)
        how = _picked(train_jobs.MethodOptions, options, encoder=encoder)
        dataset, _ = self._dataset(data, label, options)
        return train_jobs.finetune(self._services, dataset, how, named, progress)

    def evaluate(self, /, data: Texts, label: Names = (), **options: Any) -> pd.DataFrame:
        """A row for each label, bin and model. A list of lists as `features` is a grid."""
        report, output = _reporter(options), _output(options)
        how, bins = _picked(train_jobs.MethodOptions, options), _picked(studies.BinOptions, options)
        chosen, test = _picked(studies.EvaluateOptions, options), options.pop("test", None)
        dataset, notes = self._dataset(data, label, options, test)
        return _studied(
            studies.evaluate(self._services, dataset, how, chosen, bins, report), notes, output
        )

    def correlate(self, /, data: Texts, label: Names = (), **options: Any) -> pd.DataFrame:
        """A row for each label, bin and feature, from the strongest down."""
        report, output = _reporter(options), _output(options)
        chosen, bins = (
            _picked(studies.CorrelateOptions, options),
            _picked(studies.BinOptions, options),
        )
        dataset, notes = self._dataset(data, label, options)
        return _studied(
            studies.correlate(self._services, dataset, chosen, bins, report), notes, output
        )

    def probe(self, /, treebanks: Texts, encoder: Names = (), **options: Any) -> pd.DataFrame:
        """A row for each encoder, layer and feature of the profile."""
        report, output = _reporter(options), _output(options)
        chosen = _picked(studies.ProbeOptions, options, encoder=encoder)
        services, inputs, text = self._read(treebanks, options)
        return _studied(studies.probe(services, inputs, text, chosen, report), inputs.notes, output)

    def batch(
        self, /, inputs: Names, output: str | PathLike[str], **options: Any
    ) -> dict[str, Any]:
        """Runs or resumes a job on Ray, and returns its summary. `progress` takes a function."""
        from arduo.batch.job import JobKind, JobOptions
        from arduo.batch.run import RunOptions, run

        report, how = options.pop("progress", None), _picked(RunOptions, options)
        embedding = pick(EmbedOptions, _taken(options, EmbedOptions))
        kind = pick(JobKind, _taken(options, JobKind))
        scoring = _picked(ScoreOptions, options, model=_listed(options.pop("model", ())))
        _check_names(options, names(ReadOptions, TextOptions))
        text = _picked(TextOptions, options, lang=self._setup.lang)
        job = JobOptions(kind, self._setup, _picked(ReadOptions, options), text, scoring, embedding)
        return run(_listed(inputs), Path(output), job, how, report)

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
        text = _picked(TextOptions, options, lang=self._setup.lang)
        return self._services, read_objects(texts, _picked(ReadOptions, options), targets), text

    def _dataset(
        self, data: Texts, label: Names, options: dict[str, Any], test: Texts | None = None
    ) -> tuple[Dataset, list[str]]:
        def source(given: Texts) -> Source:
            named = (
                [Path(given)] if isinstance(given, str) else paths_in(given)
            )  # a text has no label
            return named or partial(read_objects, given)

        _check_names(options, names(ReadOptions, LabelOptions, train_jobs.DataOptions))
        labels, reading = _picked(LabelOptions, options, label=label), _picked(ReadOptions, options)
        found = read_examples(source(data), reading, labels, None if test is None else source(test))
        about = _picked(train_jobs.DataOptions, options, lang=self._setup.lang)
        return about.dataset(labels.names, found), found.notes


def connect(address: str, **options: Any) -> Client:
    """A client of the server at HOST:PORT. The options are those of TLS and the token."""
    return Client(server=address, **options)


def _embedded(
    method: Callable[Concatenate[Client, Arguments], Result],
) -> Callable[Arguments, Result]:
    """A method as a function, which takes the options of `Client` too, and shares loaded models."""

    @wraps(method)
    def function(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return method(_shared(Setup(**_taken(options, Setup))), *arguments, **options)

    own = signature(method)
    function.__signature__ = own.replace(parameters=list(own.parameters.values())[1:])  # type: ignore[attr-defined]
    return function


score, write_report = _embedded(Client.score), _embedded(Client.write_report)
compare, rank = _embedded(Client.compare), _embedded(Client.rank)
parse, profile, embed = _embedded(Client.parse), _embedded(Client.profile), _embedded(Client.embed)
train, finetune = _embedded(Client.train), _embedded(Client.finetune)
evaluate, correlate = _embedded(Client.evaluate), _embedded(Client.correlate)
probe, run_batch = _embedded(Client.probe), _embedded(Client.batch)


def prose(path: str | PathLike[str], format: str | None = None, encoding: str = "utf-8") -> str:
    """The text that is scored in a document, and that its offsets index."""
    (item, *others) = read_paths([Path(path)], ReadOptions(format, encoding), False).items
    if item.error or others or item.sentences:
        raise item.error or ArduoError(Reason.BAD_INPUT, f"{path} is not one document of prose")
    return item.text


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
    encoder: Names = (),
    **options: Any,
) -> Server:
    """Starts a server in the background. It has an `address`, and `stop()`s at the end of `with`."""
    chosen = _picked(ServeOptions, options, process=process, host=host, port=port, encoder=encoder)
    return start_server(chosen, _setup(options | {"insecure": insecure}))


def _check_names(options: dict[str, Any], known: set[str]) -> None:
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"unknown option {unknown[0]!r}; there are: {', '.join(sorted(known))}")


def _setup(options: dict[str, Any]) -> Setup:
    _check_names(options, names(Setup))
    return Setup(**_taken(options, Setup))


def _taken(options: dict[str, Any], kind: type) -> dict[str, Any]:
    """Takes the fields of a class of options out of `options`, with paths as strings."""
    taken = {name: options.pop(name) for name in names(kind) & options.keys()}
    return {k: fspath(v) if isinstance(v, PathLike) else v for k, v in taken.items()}


def _picked(kind: type[Options], options: dict[str, Any], **defaults: Any) -> Options:
    """Takes a class of options out of `options`. One name may stand for a list of them."""
    taken = defaults | _taken(options, kind)
    if (bins := taken.get("bins")) is not None:
        taken["bins"] = np.atleast_1d(bins).tolist() or ["none"]
    taken |= {key: _listed(taken[key]) for key in (*_LISTS, "encoder") if taken.get(key)}
    if sets := taken.get("features"):
        flat = isinstance(sets, str) or all(isinstance(name, str) for name in sets)
        taken["features"] = list(map(_listed, [sets] if flat else sets))
    return pick(kind, taken)


def _reporter(options: dict[str, Any]) -> train_jobs.Report:
    return options.pop("progress", None) or (lambda _: None)


def _output(options: dict[str, Any]) -> Path | None:
    if path := options.pop("output", None):
        check_output(path := Path(path), TABLE_SUFFIXES, ())
    return cast(Path | None, path)


def _studied(study: Study, notes: list[str], output: Path | None) -> pd.DataFrame:
    study.notes[:0] = notes
    if output:
        write_study(output, study)
    frame = _typed(study.columns, [study.rows])
    frame.attrs["notes"] = study.notes
    return frame


@lru_cache(4)
def _shared(setup: Setup) -> Client:
    return Client(**vars(setup))


def _listed(value: Any) -> list[str]:
    values = [value] if isinstance(value, str | PathLike) else value or ()
    return list(map(str, values))


def _typed(columns: Columns, steps: Iterable[list[Row]]) -> pd.DataFrame:
    frame: pd.DataFrame = to_arrow(columns, steps).to_pandas(types_mapper=_NULLABLE.get)
    return frame


def _frame(results: Results) -> pd.DataFrame:
    columns, steps = results.columns, (step.rows for step in results)
    if np.ndarray in columns.values():
        rows = [row for step in steps for row in step]
        at = list(columns).index("vector")  # it stays out of Arrow, to keep its arrays' shape
        del columns["vector"]
        frame = _typed(columns, [[row[:at] + row[at + 1 :] for row in rows]])
        frame.insert(at, "vector", pd.Series([row[at] for row in rows], dtype=object))
    else:
        frame = _typed(columns, steps)
    frame.attrs["notes"] = [*results.inputs.notes, *results.notes]
    return frame
