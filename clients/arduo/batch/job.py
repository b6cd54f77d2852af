"""What a job does to some items, the same in the driver and in every worker."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from arduo.batch.shards import PLACE
from arduo.jobs.embed import embed, embed_request
from arduo.jobs.model_defaults import parser_choice
from arduo.jobs.profile import profile
from arduo.jobs.results import Columns, Results
from arduo.jobs.score import header_of, score, score_request
from arduo.jobs.settings import choice
from arduo.options import (
    EmbedOptions,
    JobKind,
    ProfileOptions,
    ReadOptions,
    ScoreOptions,
    Setup,
    TextOptions,
    WordOptions,
    pick,
)
from arduo.readers.items import Inputs, Item
from arduo.report.arrow import TYPES, to_arrow
from arduo.wiring import Services
from arduo_api import __version__
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_WORD, ModelRef
from arduo_api.v1.embedding_pb2 import SurprisalRequest
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest


@dataclass(frozen=True)
class JobOptions:
    kind: JobKind
    setup: Setup = field(default_factory=Setup)
    reading: ReadOptions = field(default_factory=ReadOptions)
    text: TextOptions = field(default_factory=TextOptions)
    scoring: ScoreOptions = field(default_factory=ScoreOptions)
    embedding: EmbedOptions = field(default_factory=EmbedOptions)
    words: WordOptions = field(default_factory=WordOptions)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "JobOptions":
        """From flags or keywords."""
        is_of_documents = given.get("job") == "profile" and not given.get("level")
        return cls(
            pick(JobKind, given),
            pick(Setup, given),
            pick(ReadOptions, {**given, "level": "document"} if is_of_documents else given),
            pick(TextOptions, given),
            pick(ScoreOptions, given),
            pick(EmbedOptions, given),
            pick(WordOptions, given),
        )

    def __post_init__(self) -> None:
        scoring = replace(self.scoring, level=None, model=tuple(self.scoring.model))
        has_options = {
            "score": scoring != ScoreOptions(),
            "profile": self.kind.features != "all" or self.words != WordOptions(),
            "embed": self.embedding != EmbedOptions(),
        }
        choice("job", self.kind.job, has_options)
        for job, given in has_options.items():
            if given and job != self.kind.job:
                cause = f"an option is for --job {job}, and the job is {self.kind.job}"
                raise ArduoError(Reason.BAD_REQUEST, cause)

    @property
    def targets(self) -> bool:
        """Whether a table's targets count."""
        if self.kind.job == "embed":
            return self.embedding.pooling == "target"
        if self.kind.job == "profile":
            return self.kind.level == "word"
        return self.kind.level in (None, "word")


class Job:
    """Its models are pinned by fingerprint, and its columns are fixed. It travels to the workers."""

    def __init__(
        self,
        options: JobOptions,
        services: Services,
        sample: Inputs,
        kept_types: Sequence[pa.DataType],
    ) -> None:
        """`sample` has an item of each kind that the job will meet."""
        targeted = any(item.target is not None for item in sample.items)
        level = options.kind.level or ("word" if targeted else "document")
        self.options = replace(options, kind=replace(options.kind, level=level))
        self._sample = replace(sample, notes=[])
        self._version = __version__
        self.parser = self._parser(services)
        """It chooses the job's parser from the syntax service. None if nothing is parsed."""
        self.models = self._models(services)
        """Their names, by their fingerprints."""
        self._pin()
        if options.kind.job == "profile" and self.parser is not None:
            parser = services.parser.info(self.parser, Call())
            self._sample.labels.MergeFrom(parser.labels)
            self.options = replace(
                self.options, text=replace(options.text, lang=options.text.lang or parser.language)
            )

        results = self._results(services, sample.items)
        kept, vector = iter(kept_types), pa.float32()
        for _ in results.vector_shape:
            vector = pa.large_list(vector)
        types = TYPES | {np.ndarray: vector}
        self.schema = pa.schema(
            {n: types.get(kind) or next(kept) for n, kind in results.columns.items()}
        )

    def settings(self) -> dict[str, Any]:
        """The options that change a result."""
        options = self.options
        of_jobs = options.embedding, options.scoring, options.words
        parts = options.reading, options.text, *of_jobs, options.kind
        found = {name: value for part in parts for name, value in asdict(part).items()}
        return {
            name: value
            for name, value in found.items()
            if value and name not in ("model", "encoder", "lm")
        }

    def check(self, services: Services) -> None:
        """A server's models may be changed under a running job, and a worker's may be other ones."""
        if self._version != __version__:
            cause = f"a worker has Arduo {__version__}, and the job has {self._version}"
            raise ArduoError(Reason.JOB_CHANGED, cause)
        if changed := self._models(services).keys() ^ self.models.keys():
            names = ", ".join(
                self.models.get(fingerprint, fingerprint) for fingerprint in sorted(changed)
            )
            raise ArduoError(Reason.JOB_CHANGED, f"a worker's models are not the job's: {names}")

    def table(self, services: Services, items: Sequence[Item]) -> pa.Table:
        results = self._results(services, items)
        rows = [row for step in results for row in step.rows]
        return self._conformed(results.columns, rows)

    def failure(self, item: Item, error: str) -> pa.Table:
        kept = self.schema.names[-len(item.kept) :]
        columns: Columns = {"id": str, "error": str, **dict.fromkeys(kept, object)}
        return self._conformed(columns, [(item.id, error, *item.kept)])

    def _conformed(self, columns: Columns, rows: list[tuple[Any, ...]]) -> pa.Table:
        """A shard's own rows may lack a column that another's have."""
        found = to_arrow(columns, [rows], self.schema)
        arrays = [
            found[field.name] if field.name in columns else pa.nulls(len(rows), field.type)
            for field in self.schema
        ]
        return pa.table(arrays, schema=self.schema)

    def _results(self, services: Services, items: Sequence[Item]) -> Results:
        options, inputs = self.options, replace(self._sample, items=list(items), notes=[])
        if options.kind.job == "embed":
            return embed(services, inputs, options.embedding)
        if options.kind.job == "profile":
            level, features = options.kind.level or "", options.kind.features
            chosen = ProfileOptions(level=level, features=features, **asdict(options.words))
            results = profile(services, inputs, options.text, chosen)
            # A job's own `position` orders its rows, so a word's feature of that name gives way.
            results.own = {f"{n}_" if n in PLACE else n: kind for n, kind in results.own.items()}
            return results
        return score(
            services, inputs, options.text, replace(options.scoring, level=options.kind.level)
        )

    def _parser(self, services: Services) -> ParserServiceInfoRequest | None:
        options = self.options
        if not any(item.text for item in self._sample.items):
            return None
        if options.kind.job == "embed":
            return ParserServiceInfoRequest() if options.targets else None
        chosen = parser_choice(services, options.scoring.model, options.text.lang)
        if options.kind.job == "profile" and options.kind.level == "word":
            try:
                services.parser.info(chosen, Call())
            except ArduoError as error:
                if error.reason is not Reason.UNSUPPORTED_LANGUAGE:
                    raise
                return None  # `ProfileWords` does without one
        return chosen

    def _models(self, services: Services) -> dict[str, str]:
        options, refs = self.options, list[ModelRef]()
        if options.kind.job == "score":
            request = score_request(options.scoring, options.text, self._sample)
            request.levels.append(LEVEL_DOCUMENT)
            refs += header_of(services, request).predictors
            if options.kind.level == "word":  # it has a model that documents lack
                request.levels[:] = [LEVEL_WORD]
                refs += header_of(services, request).predictors
        elif options.kind.job == "embed":
            (empty,) = services.embedding.embed(embed_request(options.embedding), Call())
            refs.append(empty.encoder)
        elif options.words.lm:
            asked = SurprisalRequest(language_model=options.words.lm)
            refs += (reply.language_model for reply in services.embedding.surprisal(asked, Call()))
        if self.parser is not None:
            refs.append(services.parser.info(self.parser, Call()).parser.ref)
        return {ref.fingerprint: ref.name for ref in refs}

    def _pin(self) -> None:
        options, fingerprints = self.options, list(self.models)
        if options.kind.job == "embed":
            self.options = replace(
                options, embedding=replace(options.embedding, encoder=fingerprints[0])
            )
        elif options.words.lm:
            self.options = replace(options, words=replace(options.words, lm=fingerprints[0]))
        elif options.scoring.model:
            parsed = self.parser is not None
            chosen = fingerprints[:-1] if parsed else fingerprints  # the parser's is the last
            self.options = replace(options, scoring=replace(options.scoring, model=chosen))
