"""The options of scoring, comparing, profiling and embedding, alone or in a batch job.

A batch job stores each of these that has a true value, and resumes only with the same. So a new
option needs a default of None or False, or older jobs would look changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from arduo.options.declaration import list_option, option, path_option
from arduo_api.errors import ArduoError, Reason

READERS = ("A1", "A2", "B1", "B2", "C1", "C2")


def reader_option() -> Any:
    return option(
        None,
        "the reader's CEFR level, above which a word is hard",
        usual="B2",
        choices=READERS,
        type=str.upper,
    )


def precision_option() -> Any:
    return option(
        None,
        "the encoder's arithmetic",
        usual="fp32; the bundled encoder is int8",
        choices=("fp32", "fp16", "int8"),
    )


def layers_option(usual: str) -> Any:
    return option(
        None,
        "the encoder's layers: numbers, where 0 is the embeddings, or all",
        usual=usual,
        metavar="L,...",
    )


@dataclass(frozen=True)
class ScoreOptions:
    level: str | None = option(
        None,
        "what a row is",
        usual="sentence, or word for a table of targets",
        choices=("sentence", "word", "document"),
    )
    model: Sequence[str] = list_option(
        "score with this model, which `arduo models` lists; may be repeated",
        "NAME",
        usual="the bundled ones",
        action="append",
    )
    reader: str | None = reader_option()
    reasons: str = option(
        "words",
        "how scores are explained; numbers adds a column for each contribution to a score",
        choices=("words", "numbers", "none"),
    )
    split: bool = option(
        False, "split rows into sentences, even for a model that was trained on whole rows"
    )
    open_only: bool = option(False, "use only models whose data is openly licensed")


@dataclass(frozen=True)
class GateOptions:
    measure: str | None = option(
        None, "the measure that decides the verdict", usual="effort", metavar="NAME"
    )
    tolerance: float | None = option(
        None, "the largest change in that measure that counts as the same", usual="about 3%%"
    )

    def __post_init__(self) -> None:
        if self.tolerance is not None and not 0 <= self.tolerance < float("inf"):
            raise ArduoError(Reason.BAD_REQUEST, f"the tolerance cannot be {self.tolerance}")


def _feature_group_option() -> Any:
    return option(
        "all",
        "which columns a profile of sentences or documents has",
        choices=("all", "profiling-ud", "readability"),
    )


@dataclass(frozen=True)
class SurprisalOptions:
    lm: str | None = path_option(
        "a causal language model for surprisal: a hub name, such as openai-community/gpt2, or a folder",
        "NAME",
    )
    no_boundary_correction: bool = option(
        False, "give a word's surprisal as the plain sum over its subwords"
    )
    lm_window: int | None = option(
        None, "the most tokens of context for --lm", usual="the model's limit, up to 2048"
    )

    def __post_init__(self) -> None:
        if not self.lm and (self.no_boundary_correction or self.lm_window is not None):
            raise ArduoError(
                Reason.BAD_REQUEST, "--no-boundary-correction and --lm-window need --lm"
            )


@dataclass(frozen=True)
class WordOptions(SurprisalOptions):
    lags: int | None = option(
        None, "with --level word, add the main predictors of the N words before each"
    )


@dataclass(frozen=True)
class ProfileOptions(WordOptions):
    level: str = option("sentence", "what a row is", choices=("sentence", "word", "document"))
    features: str = _feature_group_option()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.level != "word" and (self.lm or self.lags):
            raise ArduoError(Reason.BAD_REQUEST, "--lm and --lags need --level word")
        if self.level == "word" and self.features != "all":
            raise ArduoError(Reason.BAD_REQUEST, "--features is for sentences and documents")


@dataclass(frozen=True)
class EmbedOptions:
    encoder: str | None = path_option(
        "a Hugging Face hub name, a folder, or a model that you fine-tuned",
        "NAME",
        usual="the bundled minilm-3",
    )
    pooling: str = option(
        "mean",
        "the vector is the mean over the text, that of its opening token, or the mean over the target",
        choices=("mean", "cls", "target"),
    )
    layers: str | int | Sequence[int] | None = layers_option("the last")
    precision: str | None = precision_option()


@dataclass(frozen=True)
class JobKind:
    job: str = option(
        "score", "the command to run on the corpus", choices=("score", "profile", "embed")
    )
    level: str | None = option(
        None,
        "what a row is",
        usual="document, or word for a table of targets",
        choices=("document", "sentence", "word"),
    )
    features: str = _feature_group_option()


@dataclass(frozen=True)
class RunOptions:
    """None of them changes a batch job's results."""

    workers: int | None = option(None, "worker processes", usual="as many as the CPUs allow")
    cpus_per_worker: int = option(1, "the cores that each worker uses")
    gpus_per_worker: float = option(0, "the GPUs that each worker uses; may be a fraction")
    shard_rows: int | None = option(
        None, "the rows in one unit of work", usual="2,000, or fewer long ones"
    )
    ray_address: str | None = option(
        None,
        "run on this Ray cluster; it needs the cluster's token",
        usual="this machine alone",
        metavar="ADDRESS",
    )

    def __post_init__(self) -> None:
        lowest = {"workers": 1, "cpus_per_worker": 1, "gpus_per_worker": 0, "shard_rows": 1}
        for name, least in lowest.items():
            value = getattr(self, name)
            if value is not None and not value >= least:
                raise ArduoError(Reason.BAD_REQUEST, f"{name} cannot be {value}")
