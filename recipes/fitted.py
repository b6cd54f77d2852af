"""A fitted sentence model, and how it goes into the package."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from arduo_api.call import Call
from arduo_api.v1.embedding_pb2 import TuningExample
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest
from arduo_services.regression.scoring.predictor import (
    DOCUMENT_GRAPH_FILE,
    GRAPH_FILE,
    Label,
    predictor_settings,
)
from arduo_services.runtime.seen import ROWS_FILE, digests, rows_file
from recipes import datasets
from recipes.additive import causes
from recipes.bundle import bundle
from recipes.corpus import Corpus, joined
from recipes.curves import CAUSES, Design

_LENGTHS = (1, 250)
"""In tokens. Scores bend towards the ends of their scales, and hold for a heading or a long clause."""


class Fitted(NamedTuple):
    design: Design
    graph: bytes
    labels: Sequence[Label]
    """A model of one label gives reasons."""
    seen: Sequence[Corpus]
    metrics: dict[str, Any]
    document_graph: bytes = b""
    document_labels: Sequence[Label] = ()

    def bundle(self, name: str) -> None:
        print(name, *self.metrics.items(), sep="\n  ")
        names = self.design.features
        features = joined(*self.seen).features[names]
        worded = causes(CAUSES, features.to_numpy(), names) if len(self.labels) == 1 else []
        parser = datasets.upstream().parser.info(ParserServiceInfoRequest(), Call()).parser
        settings = predictor_settings(
            "sentence",
            "en",
            parser.ref.fingerprint,
            self.labels,
            self.design.inputs,
            _LENGTHS,
            worded,
            self.document_labels,
        )
        seen = digests(TuningExample(text=text) for text in features.index)
        files = {GRAPH_FILE: self.graph, ROWS_FILE: rows_file(seen)}
        if self.document_labels:
            files[DOCUMENT_GRAPH_FILE] = self.document_graph
        bundle(name, "predictor", settings, files, {"metrics": self.metrics})
