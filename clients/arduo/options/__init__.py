"""Every option, declared once, as a field of a small frozen class.

A field that is made with `option` gives the flag, its help and its default. `commands.py` says
which classes each command takes, and `python -m arduo.options.generate` writes the typed keywords
of the Python API to `keywords.py`. Nothing heavy is imported here, so that `--help` is instant.
"""

from arduo.options.checking import CheckOptions
from arduo.options.declaration import pick
from arduo.options.editing import EditOptions
from arduo.options.jobs import (
    EmbedOptions,
    GateOptions,
    JobKind,
    ProfileOptions,
    RunOptions,
    ScoreOptions,
    SurprisalOptions,
    WordOptions,
)
from arduo.options.reading import LabelOptions, ReadOptions, TextOptions
from arduo.options.research import (
    BinOptions,
    CorrelateOptions,
    DataOptions,
    EvaluateOptions,
    FinetuneOptions,
    MethodOptions,
    NameOptions,
    ProbeOptions,
    TuningOptions,
)
from arduo.options.services import PORTS, ServeOptions, Setup

__all__ = [
    "PORTS",
    "BinOptions",
    "CheckOptions",
    "CorrelateOptions",
    "DataOptions",
    "EditOptions",
    "EmbedOptions",
    "EvaluateOptions",
    "FinetuneOptions",
    "GateOptions",
    "JobKind",
    "LabelOptions",
    "MethodOptions",
    "NameOptions",
    "ProbeOptions",
    "ProfileOptions",
    "ReadOptions",
    "RunOptions",
    "ScoreOptions",
    "ServeOptions",
    "Setup",
    "SurprisalOptions",
    "TextOptions",
    "TuningOptions",
    "WordOptions",
    "pick",
]
