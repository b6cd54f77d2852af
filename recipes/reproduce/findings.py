"""The studies' findings, each as a test on our figures."""

from collections.abc import Iterator
from math import isnan, nan
from typing import NamedTuple

from recipes.reproduce import published
from recipes.reproduce.results import BINNED, SVM, Results
from recipes.reproduce.steps import BEST


class Finding(NamedTuple):
    claim: str
    test: str
    margins: dict[str, float]
    """It holds in the cases whose margin is above 0."""

    def verdict(self) -> str:
        if any(map(isnan, self.margins.values())):
            return "not run"
        failed = [case for case, margin in self.margins.items() if margin <= 0]
        held, cases = len(self.margins) - len(failed), len(self.margins)
        if not (held and failed):
            return "**holds**" if held else "**does not hold**"
        which = f"; not for {', '.join(failed)}" * (len(failed) <= 4)
        return f"**holds in {held} of {cases}**{which}"


def findings(results: Results) -> Iterator[Finding]:
    def lead(label: str) -> float:
        rhos = results.rhos(label)
        return float(rhos.get("n_tokens", nan) - rhos.abs().max())

    def albert(label: str, centre: int | None = None) -> float:
        return results.measure("albert", label, "r2", centre)

    def gain(label: str, centre: int | None = None) -> float:
        return albert(label, centre) - results.measure(SVM, label, "r2", centre)

    yield Finding(
        "Length leads the correlations",
        "no feature's rho is stronger by 0.01, for each label",
        {label: lead(label) + 0.01 for label in published.LABELS},
    )
    numerals = {label: results.rho_in_bins(label, "upos_dist_NUM") - 0.2 for label in BINNED}
    yield Finding(
        "Numerals matter for perceived complexity only",
        "their mean rho within bins is above 0.2 for PC, and below it for each of GECO's measures",
        {label: margin if label == "PC" else -margin for label, margin in numerals.items()},
    )
    yield Finding(
        "ALBERT matches the feature SVM",
        "its R² is at most 0.03 lower, for each label",
        {label: gain(label) + 0.03 for label in published.LABELS},
    )
    yield Finding(
        "ALBERT beats it within bins",
        "its R² is higher, for each label and bin",
        {f"{label} at {c}": gain(label, c) for label in BINNED for c in results.bins},
    )
    yield Finding(
        "Fine-tuning raises the probes for length and depth",
        "each is higher than pretrained, after tuning on PC and on ET",
        {
            f"{name} on {on.upper()}": results.probe(on, own) - results.probe("pretrained", own)
            for on in ("pc", "et")
            for name, own in (("length", "n_tokens"), ("depth", "avg_max_depth"))
        },
    )
    yield Finding(
        "Linguistic features add to embeddings",
        "SVR's MAE falls, with pretrained and with fine-tuned BERT",
        {
            name: results.words(vectors, "svr") - results.words(f"{vectors}-features", "svr")
            for name, vectors in (
                ("pretrained", "bert-word"),
                ("tuned", "tuned-bert-word-sentence"),
            )
        },
    )
    theirs = dict(zip(published.LABELS, published.REGRESSION["albert"], strict=True))
    yield Finding(
        "Fine-tuned ALBERT reaches the published R²",
        "it is at most 0.03 lower, for each label that has the study's corpus",
        {label: albert(label) - theirs[label][1] + 0.03 for label in BINNED},
    )
    yield Finding(
        "The word study's best configuration reaches its MAE",
        "tuned BERT's word and sentence vectors with the features, under SVR, do no worse",
        {"": published.WORDS[BEST, "svr"] - results.words(BEST, "svr")},
    )
