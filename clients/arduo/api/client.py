"""`Client`, which has a method for each command."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import pandas as pd

from arduo import options as declared
from arduo.api.invocation import Invocation, data_paths
from arduo.jobs import methods, rewrite, studies
from arduo.jobs import models as model_jobs
from arduo.jobs import rank as rank_jobs
from arduo.jobs import train as train_jobs
from arduo.jobs.check import check as check_job
from arduo.jobs.embed import embed as embed_job
from arduo.jobs.parse import parse as parse_job
from arduo.jobs.profile import profile as profile_job
from arduo.jobs.results import Study
from arduo.jobs.review import review
from arduo.jobs.score import score as score_job
from arduo.jobs.vocabulary import vocabulary as vocabulary_job
from arduo.options import ReadOptions, ScoreOptions, Setup, keywords, pick
from arduo.options.commands import CLIENT, COMMANDS
from arduo.options.declaration import Names, PathName, listed
from arduo.readers.objects import Texts, collected, paths_in
from arduo.report.frames import results_frame, study_frame
from arduo.report.output import (
    TABLE_SUFFIXES,
    check_output,
    write_comparison,
    write_review,
    write_study,
)
from arduo.wiring import Services
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.embedding_pb2 import TuningProgress

if TYPE_CHECKING:
    from arduo.batch.run import Progress as BatchProgress


class Client:
    """One set of services, which keeps its models loaded. Any thread may use it.

    Each method also takes the client's own keywords, such as `lang`, for that call alone.
    """

    def __init__(self, **options: Unpack[keywords.ClientKeywords]) -> None:
        CLIENT.check_keywords(options)
        self._setup = pick(Setup, options)
        self._services = Services(self._setup)

    def score(
        self,
        /,
        texts: Texts,
        level: str | None = None,
        model: Names = (),
        **options: Unpack[keywords.ScoreKeywords],
    ) -> pd.DataFrame:
        """A row for each "sentence", "word" or "document"; for a table of targets, for each target."""
        call = self._call("score", options, level=level, model=model)
        inputs = call.read(texts, targets=level in (None, "word"))
        return results_frame(score_job(call.services, inputs, call.text, call.pick(ScoreOptions)))

    def write_report(
        self,
        /,
        texts: Texts,
        output: PathName,
        model: Names = (),
        **options: Unpack[keywords.ScoreKeywords],
    ) -> None:
        """Writes the page of `arduo score -o report.html`."""
        call, texts = self._call("score", options, model=model), collected(texts)
        check_output(Path(output), [".html"], paths_in(texts))
        found = review(call.services, call.read(texts), call.text, call.pick(ScoreOptions))
        write_review(Path(output), found)

    def check(self, /, texts: Texts, **options: Unpack[keywords.CheckKeywords]) -> pd.DataFrame:
        """A row for each finding.

        `.attrs` has each document's verdict by its id, as "verdicts", and the ids of those that
        are above the reader's level, as "above_reader".
        """
        call = self._call("check", options)
        inputs, project = call.read_project(texts)
        result = check_job(call.services, inputs, call.text, project)
        frame = results_frame(result.results())
        totals = [(each.item.id, each.totals) for each in result.documents]
        frame.attrs["verdicts"] = {name: own.verdict for name, own in totals if own.verdict}
        frame.attrs["above_reader"] = [name for name, own in totals if own.above_reader]
        return frame

    def vocabulary(
        self,
        /,
        texts: Texts,
        *,
        coverage: bool = False,
        **options: Unpack[keywords.VocabularyKeywords],
    ) -> pd.DataFrame:
        """A row for each word or phrase above the reader; with `coverage`, for each level."""
        call = self._call("vocabulary", options)
        inputs, project = call.read_project(texts)
        result = vocabulary_job(call.services, inputs, call.text, project)
        return results_frame(result.coverage() if coverage else result.entries())

    def compare(
        self,
        /,
        before: Texts,
        after: Texts,
        model: Names = (),
        *,
        output: PathName | None = None,
        **options: Unpack[keywords.CompareKeywords],
    ) -> pd.DataFrame:
        """A row for each measure. `.attrs` has the "verdict", and whether that is "harder"."""
        call = self._call("compare", options, model=model)
        scoring, gate = call.pick(ScoreOptions), call.pick(declared.GateOptions)
        before, after = collected(before), collected(after)
        if output:
            check_output(Path(output), TABLE_SUFFIXES, [*paths_in(before), *paths_in(after)])
        versions = [call.read(before), call.read(after)]
        study, verdict = rewrite.compare(call.services, versions, call.text, scoring, gate)
        if output:
            reviews = (review(call.services, inputs, call.text, scoring) for inputs in versions)
            write_comparison(Path(output), study, verdict, reviews)
        frame = study_frame(study)
        frame.attrs |= {"verdict": verdict, "harder": verdict == "harder"}
        return frame

    def rank(
        self,
        /,
        text: Texts,
        target: str | Sequence[int] | None = None,
        candidates: Iterable[str] = (),
        model: Names = (),
        **options: Unpack[keywords.RankKeywords],
    ) -> pd.DataFrame:
        """A row for each candidate, the easiest first; with none, for each of Arduo's suggestions.

        `target` is a string, or (start, end). A table of targets, given alone, gets a row for
        each target, with its `suggestions`.
        """
        call, given = self._call("rank", options, model=model), listed(candidates)
        scoring = call.pick(ScoreOptions)
        if target is None and not given:
            inputs = call.read(text, targets=True)
            return results_frame(rank_jobs.suggest(call.services, inputs, call.text, scoring))
        if target is None or not isinstance(text, str):
            cause = "give a string with its target, and perhaps candidates; or a table alone"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        call.pick(ReadOptions).check_unused()
        return study_frame(rank_jobs.rank(call.services, text, target, given, call.text, scoring))

    def parse(self, /, texts: Texts, **options: Unpack[keywords.ParseKeywords]) -> pd.DataFrame:
        """A row for each syntactic word, with CoNLL-U's columns and its offsets."""
        call = self._call("parse", options)
        return results_frame(parse_job(call.services, call.read(texts), call.text))

    def profile(
        self,
        /,
        texts: Texts,
        level: str = "sentence",
        features: str = "all",
        **options: Unpack[keywords.ProfileKeywords],
    ) -> pd.DataFrame:
        """A row of features for each "sentence" or "document", or of predictors for each "word"."""
        of_words = level == "word"
        call = self._call(
            "profile", options, level=level, features=features, keep_by_default=of_words
        )
        chosen = call.pick(declared.ProfileOptions)
        inputs = call.read(texts, targets=of_words)
        return results_frame(profile_job(call.services, inputs, call.text, chosen))

    def embed(self, /, texts: Texts, **options: Unpack[keywords.EmbedKeywords]) -> pd.DataFrame:
        """A row for each text or target. `np.stack(rows["vector"])` is the matrix; a failed row is NaN."""
        call = self._call("embed", options)
        chosen = call.pick(declared.EmbedOptions)
        inputs = call.read(texts, targets=chosen.pooling == "target")
        return results_frame(embed_job(call.services, inputs, chosen))

    def train(
        self,
        /,
        data: Texts,
        label: Names = (),
        name: str = "",
        *,
        progress: train_jobs.Report | None = None,
        **options: Unpack[keywords.TrainKeywords],
    ) -> dict[str, Any]:
        """Stores a predictor under `name`, and returns its manifest."""
        call = self._call("train", options, label=label, name=name)
        method, named = call.pick(declared.MethodOptions), call.pick(declared.NameOptions)
        dataset, read = call.dataset(data)
        manifest = train_jobs.train(call.services, dataset, method, named, progress or _ignore)
        return manifest | {"notes": read.notes + manifest["notes"]}

    def finetune(
        self,
        /,
        data: Texts,
        label: Names,
        name: str,
        encoder: PathName,
        progress: Callable[[TuningProgress], object] | None = None,
        **options: Unpack[keywords.FinetuneKeywords],
    ) -> dict[str, Any]:
        """Stores an encoder and its predictor under `name`, and returns the predictor's manifest."""
        call = self._call("finetune", options, label=label, name=name, encoder=encoder)
        tuning, named = call.pick(declared.FinetuneOptions), call.pick(declared.NameOptions)
        dataset, read = call.dataset(data)
        manifest = train_jobs.finetune(call.services, dataset, tuning, named, progress or _ignore)
        return manifest | {"notes": read.notes}

    def evaluate(
        self,
        /,
        data: Texts,
        label: Names = (),
        *,
        test: Texts | None = None,
        output: PathName | None = None,
        progress: train_jobs.Report | None = None,
        **options: Unpack[keywords.EvaluateKeywords],
    ) -> pd.DataFrame:
        """A row for each label, bin and model. A list of lists as `features` is a grid."""
        call = self._call("evaluate", options, label=label)
        method, bins = call.pick(declared.MethodOptions), call.pick(declared.BinOptions)
        chosen = call.pick(declared.EvaluateOptions)
        data, test = collected(data), None if test is None else collected(test)
        labelled = call.dataset(data, test, output)
        study, predictions = studies.evaluate(
            call.services, labelled, method, chosen, bins, progress or _ignore
        )
        if chosen.predictions and predictions:
            write_study(Path(chosen.predictions), predictions)
        methods.name_data(study, data_paths(data), None if test is None else data_paths(test))
        return _reported(study, labelled.read.notes, output)

    def correlate(
        self,
        /,
        data: Texts,
        label: Names = (),
        *,
        output: PathName | None = None,
        progress: train_jobs.Report | None = None,
        **options: Unpack[keywords.CorrelateKeywords],
    ) -> pd.DataFrame:
        """A row for each label, bin and feature, from the strongest down."""
        call = self._call("correlate", options, label=label)
        chosen, bins = call.pick(declared.CorrelateOptions), call.pick(declared.BinOptions)
        data = collected(data)
        dataset, read = call.dataset(data, output=output)
        study = studies.correlate(call.services, dataset, chosen, bins, progress or _ignore)
        methods.name_data(study, data_paths(data))
        return _reported(study, read.notes, output)

    def probe(
        self,
        /,
        treebanks: Texts,
        encoder: Names = (),
        *,
        output: PathName | None = None,
        progress: train_jobs.Report | None = None,
        **options: Unpack[keywords.ProbeKeywords],
    ) -> pd.DataFrame:
        """A row for each encoder, layer and feature of the profile."""
        call, treebanks = self._call("probe", options, encoder=encoder), collected(treebanks)
        if output:
            check_output(Path(output), TABLE_SUFFIXES, paths_in(treebanks))
        chosen, inputs = call.pick(declared.ProbeOptions), call.read(treebanks)
        study = studies.probe(call.services, inputs, call.text, chosen, progress or _ignore)
        methods.name_data(study, paths_in(treebanks))
        return _reported(study, inputs.notes, output)

    def batch(
        self,
        /,
        inputs: Names,
        output: PathName,
        *,
        progress: Callable[[BatchProgress], object] | None = None,
        **options: Unpack[keywords.BatchKeywords],
    ) -> dict[str, Any]:
        """Runs or resumes a job on Ray, and returns its summary."""
        from arduo.batch.job import JobOptions
        from arduo.batch.run import run

        call = self._call("batch", options)
        job, how = JobOptions.of(call.given), call.pick(declared.RunOptions)
        return run(listed(inputs), Path(output), job, how, progress)

    def models(self, **options: Unpack[keywords.ModelsKeywords]) -> pd.DataFrame:
        found = model_jobs.list_models(self._call("models", options).services)
        return pd.DataFrame(found, columns=list(model_jobs.COLUMNS))

    def show_model(self, name: str, **options: Unpack[keywords.ModelsKeywords]) -> dict[str, Any]:
        """Its manifest: settings, training data and their terms, and metrics."""
        return model_jobs.show_model(self._call("models", options).services, name)

    def remove_model(self, name: str, **options: Unpack[keywords.ModelsKeywords]) -> None:
        model_jobs.remove_model(self._call("models", options).services, name)

    def export_model(
        self, name: str, output: PathName, **options: Unpack[keywords.ModelsKeywords]
    ) -> list[str]:
        """Writes one file with all that the model needs. Returns notes on anything that it lacks."""
        return model_jobs.export_model(self._call("models", options).services, name, Path(output))

    def import_model(
        self,
        path: PathName,
        name: str | None = None,
        *,
        replace: bool = False,
        **options: Unpack[keywords.ModelsKeywords],
    ) -> dict[str, Any]:
        """Stores the model of such a file, by default under the name that it had; gives its manifest."""
        services = self._call("models", options).services
        return model_jobs.import_model(services, Path(path), name, replace)

    def close(self) -> None:
        self._services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads its own models, so that `pool.map(arduo.score, ...)` works."""
        return shared_client, (self._setup,)

    def _call(
        self, command: str, options: Mapping[str, object], **positional: object
    ) -> Invocation:
        COMMANDS[command].check_keywords(options)
        given = {**asdict(self._setup), **options, **positional}
        setup = pick(Setup, given)
        client = self if setup == self._setup else shared_client(setup)
        return Invocation(client._services, given)


def _reported(study: Study, notes: list[str], output: PathName | None) -> pd.DataFrame:
    study.notes[:0] = notes
    if output:
        write_study(Path(output), study)
    return study_frame(study)


def _ignore(progress: object) -> None:
    pass


def shared_client(setup: Setup) -> Client:
    return _client_for(setup, os.environ.get("ARDUO_HOME"))


@lru_cache(4)
def _client_for(setup: Setup, home: str | None) -> Client:
    """`home` is only a key: a client keeps the store that it opened first."""
    return Client(**asdict(setup))


def shared_services(setup: Setup) -> Services:
    """Those behind the package's functions, with the models that they have loaded."""
    return shared_client(setup)._services
