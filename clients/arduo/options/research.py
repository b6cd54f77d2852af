"""The options of training, and of the studies. Where a default is None, the service has it."""

from collections.abc import Iterable, Sequence
from dataclasses import MISSING, dataclass
from typing import Any

from arduo.options.declaration import list_option, listed, option, path_option
from arduo.options.jobs import SurprisalOptions, layers_option, precision_option
from arduo.options.reading import no_split_option


def _feature_sets(value: str | Iterable[Any]) -> tuple[tuple[str, ...], ...]:
    """A flat list of blocks is one set, and a list of lists is several."""
    parts = [value] if isinstance(value, str) else list(value)
    if parts and all(isinstance(part, str) for part in parts):
        return (listed(parts),)
    return tuple(map(listed, parts))


def _bins(value: Any) -> tuple[str, ...]:
    """An empty list asks for no bins."""
    values = value if isinstance(value, Iterable) else [value]
    return listed(values) or ("none",)


def _features_option(help: str) -> Any:
    return option(
        (),
        help,
        keyword_type="str | Sequence[str | Sequence[str]]",
        convert=_feature_sets,
        nargs="+",
        action="append",
        metavar="BLOCK",
    )


def _encoders_option() -> Any:
    return list_option(
        "Hugging Face hub names, folders, or models that you fine-tuned",
        "NAME",
        usual="the bundled minilm-3",
    )


def _seed_option() -> Any:
    return option(0, "the random seed")


def _folds_option() -> Any:
    return option(None, "the number of folds of cross-validation", usual="5")


@dataclass(frozen=True)
class DataOptions(SurprisalOptions):
    lang: str | None = None
    """Declared in `Setup`."""
    no_split: bool = no_split_option()
    higher_is_easier: Sequence[str] = list_option(
        "labels in which a higher value means easier", "COL"
    )


@dataclass(frozen=True)
class NameOptions:
    name: str = option(MISSING, "the name to store the model under")
    replace: bool = option(False, "replace a model that has that name")


@dataclass(frozen=True)
class TuningOptions:
    epochs: int | None = option(None, "the most epochs of fine-tuning", usual="5")
    patience: int | None = option(
        None, "epochs with no gain before fine-tuning stops", usual="2, or 5 under 1,000 rows"
    )
    dev_share: float | None = option(
        None, "the share of rows that fine-tuning holds out to choose the epoch", usual="0.1"
    )
    learning_rate: float | None = option(None, "fine-tuning's learning rate", usual="3e-5")
    batch_size: int | None = option(None, "the rows in each step of fine-tuning", usual="16")
    seed: int = _seed_option()


@dataclass(frozen=True)
class FinetuneOptions(TuningOptions):
    encoder: str = option(
        MISSING, "the encoder to start from: a Hugging Face hub name or a folder", metavar="NAME"
    )


@dataclass(frozen=True)
class MethodOptions(TuningOptions):
    features: Sequence[Sequence[str]] = _features_option(
        "what the model reads: the blocks length, profile, readability, surface, vocabulary, "
        "grammar, genres, lexical, familiarity, levels, boundaries, dependencies and surprisal; "
        "the vectors word, sentence and cls; or single features by name. Repeat it for evaluate "
        "to compare several sets"
    )
    regressor: Sequence[str] = list_option(
        "auto, ridge, linear-svm, svr, random-forest, gradient-boosting, adaboost, decision-tree, "
        "knn, sgd, passive-aggressive, mean, length-bin, flesch-kincaid, word-and-sentence-length "
        "or head",
        "NAME",
        usual="auto",
    )
    base: str | None = option(None, "adapt this model to the labels", metavar="MODEL")
    encoder: Sequence[str] = _encoders_option()
    precision: str | None = precision_option()
    finetune: bool = option(False, "fine-tune the encoders on the training rows first")


@dataclass(frozen=True)
class BinOptions:
    bins: Sequence[str] | None = option(
        None,
        "also report on texts of about these lengths, or none",
        usual="for sentences, those of 10 15 20 25 30 35 tokens that have 30 rows",
        keyword_type="int | str | Sequence[int] | None",
        convert=_bins,
        nargs="*",
        metavar="LENGTH",
    )
    bin_reach: int | None = option(None, "how far a length may be from its bin's", usual="1")


@dataclass(frozen=True)
class EvaluateOptions:
    model: str | None = option(None, "test this stored model, and train none", metavar="NAME")
    allow_seen: bool = option(False, "test --model even on rows that it was trained on")
    folds: int | None = _folds_option()
    baseline: Sequence[str] = list_option(
        "blocks or single features; say what each block of --features adds to them", "BLOCK"
    )
    predictions: str | None = path_option("write each row's held-out prediction to this table")


@dataclass(frozen=True)
class CorrelateOptions:
    features: Sequence[Sequence[str]] = _features_option(
        "the blocks or single features to correlate: those of `arduo train --help`, but no vectors"
    )
    control: Sequence[str] = list_option(
        "features or blocks to hold constant, for partial correlations", "FEATURE"
    )
    correction: str = option(
        "holm", "how p is corrected for testing many features", choices=("holm", "fdr")
    )


@dataclass(frozen=True)
class ProbeOptions:
    encoder: Sequence[str] = _encoders_option()
    precision: str | None = precision_option()
    layers: str | int | Sequence[int] | None = layers_option("all")
    pooling: str = option(
        "cls", "a sentence's vector is its opening token's, or the mean", choices=("cls", "mean")
    )
    folds: int | None = _folds_option()
    alpha: float | None = option(None, "the ridge penalty", usual="chosen in each fold")
    seed: int = _seed_option()
