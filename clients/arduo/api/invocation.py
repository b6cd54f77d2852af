"""The keywords of one call to the API, as the options and inputs that jobs take."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from arduo import options as declared
from arduo.jobs import train as train_jobs
from arduo.jobs.model_defaults import models_in, read_options
from arduo.jobs.passages import sentence_starts
from arduo.options import ReadOptions, TextOptions, pick
from arduo.options.declaration import Options, PathName
from arduo.readers.examples import Source, read_examples
from arduo.readers.items import Inputs
from arduo.readers.objects import Texts, collected, paths_in, read_objects
from arduo.readers.project import Project, read_project
from arduo.report.output import check_tables
from arduo.wiring import Services


@dataclass(frozen=True)
class Invocation:
    """One call's services and keywords."""

    services: Services
    given: Mapping[str, object]

    def pick(self, kind: type[Options]) -> Options:
        return pick(kind, self.given)

    @property
    def text(self) -> TextOptions:
        return self.pick(TextOptions)

    def read(self, texts: Texts, targets: bool = False) -> Inputs:
        texts, reading = collected(texts), self.pick(ReadOptions)
        if paths_in(texts):
            reading = read_options(self.services, self.given)
        return read_objects(texts, reading, targets)

    def read_project(self, texts: Texts) -> tuple[Inputs, Project]:
        texts = collected(texts)
        paths = [] if isinstance(texts, str | pd.DataFrame) else paths_in(texts)
        project = read_project(self.pick(declared.CheckOptions), paths)
        if paths:
            return project.read_documents(paths, self.pick(ReadOptions)), project
        return self.read(texts), project

    def dataset(
        self, data: Texts, test: Texts | None = None, output: PathName | None = None
    ) -> train_jobs.Labelled:
        labels, source = self.pick(declared.LabelOptions), _source(data)
        held_out = None if test is None else _source(test)
        paths = [path for one in (source, held_out) if isinstance(one, list) for path in one]
        predictions = self.pick(declared.EvaluateOptions).predictions
        check_tables([output, predictions], [*paths, *labels.paths])
        finder = partial(sentence_starts, self.services, models_in(self.given), self.text.lang)
        found = read_examples(source, self.pick(ReadOptions), labels, held_out, finder)
        return train_jobs.labelled(self.services, found, labels, self.pick(declared.DataOptions))


def _source(data: Texts) -> Source:
    data = collected(data)
    return data_paths(data) or partial(read_objects, data)


def data_paths(data: Texts) -> list[Path]:
    """Here a string names a file, since a bare text has no label."""
    return [Path(data)] if isinstance(data, str) else paths_in(data)
