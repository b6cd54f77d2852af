"""Which options each command takes, on the command line and in Python."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from typing import Any

from arduo.options import (
    BinOptions,
    CheckOptions,
    CorrelateOptions,
    DataOptions,
    EditOptions,
    EmbedOptions,
    EvaluateOptions,
    FinetuneOptions,
    GateOptions,
    JobKind,
    LabelOptions,
    MethodOptions,
    NameOptions,
    ProbeOptions,
    ProfileOptions,
    ReadOptions,
    RunOptions,
    ScoreOptions,
    ServeOptions,
    Setup,
    SurprisalOptions,
    TextOptions,
    WordOptions,
)


@dataclass(frozen=True)
class Command:
    purpose: str
    groups: Sequence[type]
    """Classes of options. Of two options with one name, the first counts."""
    without: Sequence[str] = ()
    """Their options that do not apply."""
    positional: Sequence[str] = ()
    """Their options that the Python function has as parameters of its own."""
    overrides: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By option, arguments of `add_argument` that differ for this command."""
    in_python: bool = True
    """The Python API has a function of its name."""

    def options(self) -> dict[str, tuple[type, Field[Any]]]:
        """By name, each option's class and field."""
        found: dict[str, tuple[type, Field[Any]]] = {}
        for group in self.groups:
            for own in fields(group):
                if "flag" in own.metadata and own.name not in self.without:
                    found.setdefault(own.name, (group, own))
        return found

    def check_keywords(self, names: Iterable[str]) -> None:
        known = self.options()
        for name in names:
            if name not in known:
                raise TypeError(f"unknown option {name!r}; there are: {', '.join(sorted(known))}")


_TEXTS = (TextOptions, ReadOptions, Setup)
_EXAMPLES = (LabelOptions, DataOptions, ReadOptions, Setup)

COMMANDS = {
    "score": Command(
        "say how hard each sentence, word or document is",
        (ScoreOptions, *_TEXTS),
        positional=("level", "model"),
    ),
    "check": Command(
        "say what is hard for a reader, and exit with status 3 if a document is above their level",
        (CheckOptions, *_TEXTS),
        without=("target_column",),
    ),
    "edit": Command(
        "write in a browser, and see what is hard for a reader as you type",
        (CheckOptions, EditOptions, ReadOptions, Setup),
        without=(
            *(own.name for own in fields(ReadOptions) if own.name != "encoding"),
            "exclude",
            "download",
        ),
        in_python=False,
    ),
    "vocabulary": Command(
        "list the words and phrases that are above a reader's level",
        (CheckOptions, *_TEXTS),
        without=("ignore", "target_column"),
    ),
    "compare": Command(
        "say whether a rewrite is easier, and what changed",
        (GateOptions, ScoreOptions, *_TEXTS),
        without=("level", "reasons", "target_column", "keep"),
        positional=("model",),
    ),
    "rank": Command(
        "suggest plainer words for a word or phrase, or order your own",
        (ScoreOptions, *_TEXTS),
        without=("level", "split"),
        positional=("model",),
    ),
    "parse": Command(
        "parse texts into Universal Dependencies trees, as CoNLL-U",
        _TEXTS,
        without=("target_column",),
    ),
    "profile": Command(
        "give syntactic and readability measures, or each word's predictors for reading research",
        (ProfileOptions, *_TEXTS),
        positional=("level", "features"),
    ),
    "embed": Command(
        "give an encoder's vectors of texts or words, from any layer",
        (EmbedOptions, ReadOptions, Setup),
    ),
    "train": Command(
        "fit a model to your own labels, and store it",
        (NameOptions, MethodOptions, *_EXAMPLES),
        without=("keep", "whole_page"),
        positional=("label", "name"),
        overrides={"regressor": {"nargs": 1}},
    ),
    "finetune": Command(
        "fine-tune an encoder on labelled sentences or words, and store it",
        (NameOptions, FinetuneOptions, *_EXAMPLES),
        without=("keep", "whole_page", *(own.name for own in fields(SurprisalOptions))),
        positional=("label", "name", "encoder"),
        overrides={"level": {"choices": ("sentence", "word")}},
    ),
    "evaluate": Command(
        "test a stored model, or ways of training one, against your labels",
        (EvaluateOptions, BinOptions, MethodOptions, *_EXAMPLES),
        without=("keep", "whole_page"),
        positional=("label",),
    ),
    "correlate": Command(
        "rank features by their Spearman correlation with labels",
        (CorrelateOptions, BinOptions, *_EXAMPLES),
        without=("keep", "whole_page"),
        positional=("label",),
    ),
    "probe": Command(
        "say how well each layer of an encoder predicts each feature of the profile",
        (ProbeOptions, *_TEXTS),
        without=("target_column",),
        positional=("encoder",),
    ),
    "batch": Command(
        "score, profile or embed a corpus on Ray, into Parquet files",
        (JobKind, RunOptions, ScoreOptions, EmbedOptions, WordOptions, *_TEXTS),
    ),
    "serve": Command(
        "run a server, over gRPC and optionally HTTP",
        (ServeOptions, Setup),
        without=("server",),
        positional=("host", "port", "insecure", "encoder"),
    ),
    "models": Command("list, show, remove, export or import models", (Setup,)),
}

CLIENT = Command("a client of some services", (Setup,))
CONNECT = Command("a client of a server", (Setup,), without=("server",))
SCORER = Command(
    "a stage of Ray Data", (ScoreOptions, TextOptions, Setup), positional=("level", "model")
)
PYTHON_ONLY = {"client": CLIENT, "connect": CONNECT, "scorer": SCORER}
