"""What a study's page says of its data and its method, so that it can be read on its own."""

from collections.abc import Sequence
from pathlib import Path

from arduo.jobs.results import Study
from arduo.readers.files import STANDARD_INPUT
from arduo_api.v1 import probing_pb2 as probing
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.embedding_pb2 import POOLING_MEAN

_FILES_NAMED = 10
_DEFAULT_FOLDS = 5
"""As the contracts state."""


def name_data(study: Study, paths: Sequence[Path], test: Sequence[Path] | None = None) -> None:
    """No paths stand for data that is in no file. Folders are not told, since pages get shared."""
    named = {"Data": _names(paths)}
    if test is not None:
        named["Test data"] = _names(test)
    study.method = named | study.method


def of_evaluation(request: pb.EvaluateRequest) -> dict[str, str]:
    examples = request.data.examples
    held_out = sum(example.held_out for example in examples)
    trained = request.model or request.method.base
    if request.model:
        test = f"The stored model {request.model}, as it is, with no training"
    elif held_out:
        test = f"Trained on {len(examples) - held_out:,} rows, and tested on the test data"
    else:
        test = _cross_validation(request.folds, request.method.seed, _group_of(request.data))
    if trained and request.allow_seen:
        seen = f"Kept (--allow-seen): any that {trained} was trained on flatter its figures"
    elif trained or held_out:
        seen = "Left out of the test. If there were any, a note below counts them"
    else:
        seen = "None: each row is predicted by a model that was trained on the other folds"
    found = {"Rows read": f"{len(examples):,}", "Test": test, "Rows seen in training": seen}
    if request.method.baseline.blocks:
        found["Baseline"] = ", ".join(request.method.baseline.blocks)
    return found


def of_correlations(request: probing.CorrelateRequest) -> dict[str, str]:
    correction = "Holm's, which bounds the chance of any false finding"
    if request.correction == probing.CORRECTION_FDR:
        correction = "Benjamini and Hochberg's, which bounds the share of false findings"
    method = "Spearman's rank correlation"
    if request.controls.blocks:
        controls = ", ".join(request.controls.blocks)
        method = f"Spearman's partial rank correlation, which controls for {controls}"
    return {
        "Rows read": f"{len(request.data.examples):,}",
        "Method": f"{method}. No model is trained, so there are no folds",
        "Correction of p": correction,
    }


def of_probes(request: probing.ProbeRequest) -> dict[str, str]:
    vector = "the mean of its tokens" if request.pooling == POOLING_MEAN else "its [CLS] token"
    penalty = f"of {request.alpha:g}" if request.HasField("alpha") else "chosen in each fold"
    return {
        "Method": f"Ridge regression, with a penalty {penalty}. A sentence's vector is {vector}",
        "Test": _cross_validation(request.folds, request.seed, "text"),
    }


def _cross_validation(folds: int, seed: int, group: str) -> str:
    return (
        f"{folds or _DEFAULT_FOLDS}-fold cross-validation, with seed {seed}. "
        f"Rows with the same {group} stay in one fold"
    )


def _group_of(data: pb.Dataset) -> str:
    if any(example.group for example in data.examples):
        return "group"
    return "target" if any(example.HasField("target") for example in data.examples) else "text"


def _names(paths: Sequence[Path]) -> str:
    names = [
        "standard input" if path == STANDARD_INPUT else path.absolute().name
        for path in paths[:_FILES_NAMED]
    ]
    if len(paths) > _FILES_NAMED:
        names.append(f"and {len(paths) - _FILES_NAMED:,} more")
    return ", ".join(names) or "Passed directly, and not read from a file"
