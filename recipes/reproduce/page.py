"""The page that sets our figures beside the published ones."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan, nan
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd

import arduo
from recipes.cards import table
from recipes.reproduce import published
from recipes.reproduce.steps import CONDITIONS, Scale

_CORPORA = {"PC": "pc", "FXC": "et", "FPD": "et", "TFD": "et", "TRD": "ucl"}
_BUNDLED = {"PC": "perceived", "FXC": "fxc", "FPD": "fpd_ms", "TFD": "tfd_ms"}
_FEATURES = (*published.PROBES, "upos_dist_NUM", "subordinate_proposition_dist", "lexical_density")
_SVM = "linear-svm(profile)"
_NOT_RUN = "not run"


def _figure(value: float, digits: int = 2) -> str:
    return _NOT_RUN if isnan(value) else f"{value:z.{0 if abs(value) > 50 else digits}f}"


def _pair(rmse: float, r2: float) -> str:
    return _NOT_RUN if isnan(r2) else f"{_figure(rmse)} / {_figure(r2, 3)}"


def _verdict(margins: Sequence[float]) -> str:
    """A finding holds where its margin is above 0."""
    if np.isnan(margins).any():
        return _NOT_RUN
    held = sum(margin > 0 for margin in margins)
    return (
        "holds"
        if held == len(margins)
        else f"holds in {held} of {len(margins)}"
        if held
        else "does not hold"
    )


class Page:
    def __init__(
        self, results: Mapping[str, pd.DataFrame | None], scale: Scale, charts: Path
    ) -> None:
        """A step that has not been run has None."""
        self._results, self._scale, self._charts = results, scale, charts

    def text(self) -> str:
        parts = {
            name: "\n".join(getattr(self, f"_{name}")())
            for name in ("findings", "correlations", "regression", "bins", "probes", "words")
        }
        missing = sum(result is None for result in self._results.values())
        links = (
            f"[{path.stem}]({self._charts.name}/{path.name})"
            for path in sorted(self._charts.glob("*.html"))
        )
        state = f"**{missing} of its {len(self._results)} steps have not been run for this page.** "
        template = Template(Path(__file__).with_name("page.md").read_text())
        return template.substitute(
            vars(self._scale), **parts, state=state * bool(missing), charts=", ".join(links)
        )

    def _get(self, step: str, column: str, centre: int | None = None, **where: str) -> float:
        """From the last row that matches; the baselines come first."""
        if (rows := self._results[step]) is None:
            return nan
        if "bin" in rows:
            rows = rows[rows["bin"] == centre if centre else rows["bin"].isna()]
        for name, value in where.items():
            rows = rows[rows[name] == value]
        return float(rows[column].iloc[-1]) if len(rows) else nan

    def _rho(self, label: str, feature: str, centre: int | None = None) -> float:
        return self._get(
            f"correlate-{_CORPORA[label]}", "rho", centre, label=label, feature=feature
        )

    def _rho_in_bins(self, label: str, feature: str) -> float:
        return float(pd.Series([self._rho(label, feature, c) for c in self._scale.bins]).mean())

    def _measure(self, model: str, label: str, measure: str, centre: int | None = None) -> float:
        corpus = _CORPORA[label]
        if model in ("albert", "default"):
            return self._get(
                f"{model}-{corpus}" + f"-{centre}" * bool(centre), measure, label=label
            )
        return self._get(f"svm-{corpus}", measure, centre, label=label, model=model)

    def _probe(self, condition: str, feature: str) -> float:
        return self._get(f"probe-{condition}", "r2", feature=feature)

    def _mae(self, name: str) -> float:
        return self._get(f"words-{name}", "mae")

    def _findings(self) -> list[str]:
        labels, binned = published.LABELS, published.LABELS[:4]

        def lead(label: str) -> float:
            strongest = self._results[f"correlate-{_CORPORA[label]}"]
            if strongest is None:
                return nan
            own = strongest[(strongest["label"] == label) & strongest["bin"].isna()]
            return self._rho(label, "n_tokens") - own["rho"].abs().max() + 0.01

        def gain(label: str, centre: int | None = None) -> float:
            return self._measure("albert", label, "r2", centre) - self._measure(
                _SVM, label, "r2", centre
            )

        numerals = [self._rho_in_bins(label, "upos_dist_NUM") - 0.2 for label in binned]
        findings = [
            (
                "Length leads the correlations",
                "no feature's |rho| is 0.01 above it, for each label",
                list(map(lead, labels)),
            ),
            (
                "Numerals matter for perceived complexity only",
                "their mean rho within bins is above 0.2 for PC, and below it for each of GECO's measures",
                [numerals[0], *(-margin for margin in numerals[1:])],
            ),
            (
                "ALBERT matches the feature SVM",
                "its R² is at most 0.03 lower, for each label",
                [gain(label) + 0.03 for label in labels],
            ),
            (
                "ALBERT beats it within bins",
                "its R² is higher, for each label and bin",
                [gain(label, centre) for label in binned for centre in self._scale.bins],
            ),
            (
                "Fine-tuning raises the probes for length and depth",
                "each is higher than pretrained, after tuning on PC and on ET",
                [
                    self._probe(condition, feature) - self._probe("pretrained", feature)
                    for condition in ("pc", "et")
                    for feature in ("n_tokens", "avg_max_depth")
                ],
            ),
            (
                "Linguistic features add to embeddings",
                "SVR's MAE falls, with pretrained and with fine-tuned BERT",
                [
                    self._mae(f"{vectors}-svr") - self._mae(f"{vectors}-features-svr")
                    for vectors in ("bert-word", "tuned-bert-word-sentence")
                ],
            ),
        ]
        rows = [
            [claim, test.replace("|", "\\|"), _verdict(margins)]
            for claim, test, margins in findings
        ]
        return table(["Finding", "Holds if", "Here"], rows)

    def _correlations(self) -> list[str]:
        def cell(label: str, feature: str) -> str:
            within = "" if label == "TRD" else f" / {_figure(self._rho_in_bins(label, feature))}"
            return _figure(self._rho(label, feature)) + within

        rows = [
            [f"`{name}`", *(cell(label, name) for label in published.LABELS)] for name in _FEATURES
        ]
        return table(["", *published.LABELS], rows)

    def _regression(self) -> list[str]:
        def ours(model: str) -> Iterator[str]:
            for label in published.LABELS:
                yield _pair(*(self._measure(model, label, measure) for measure in ("rmse", "r2")))

        rows = [
            [
                model,
                *(
                    f"{own} ({rmse} / {r2})"
                    for own, (rmse, r2) in zip(ours(model), theirs, strict=True)
                ),
            ]
            for model, theirs in published.REGRESSION.items()
        ]
        cards = arduo.show_model("perceived")["metrics"] | arduo.show_model("gaze")["metrics"]
        bundled = [_pair(cards[name]["rmse"], cards[name]["r2"]) for name in _BUNDLED.values()]
        rows += [
            ["Arduo's default", *ours("default")],
            ["the bundled model's recipe", *bundled, "it has no TRD"],
        ]
        return table(["", *published.LABELS], rows)

    def _bins(self) -> list[str]:
        bins, rows = self._scale.bins, []
        for label, corpus in (("PC", "pc"), ("FXC", "et")):
            pairs = zip(bins, published.BIN_SIZES[corpus], strict=False)
            sizes = (f"{_figure(self._measure(_SVM, label, 'n', c), 0)} ({n})" for c, n in pairs)
            rows.append([f"sentences, {corpus.upper()}", *sizes])
        for label in published.LABELS[:4]:
            for model in ("mean", _SVM, "albert"):
                rows.append(
                    [
                        f"{label}, {model}",
                        *(_figure(self._measure(model, label, "rmse", c)) for c in bins),
                    ]
                )
        return table(["", *map(str, bins)], rows)

    def _probes(self) -> list[str]:
        rows = [
            [
                f"`{feature}`",
                *(
                    f"{_figure(self._probe(c, feature))} ({r2})"
                    for c, r2 in zip(CONDITIONS, theirs, strict=True)
                ),
            ]
            for feature, theirs in published.PROBES.items()
        ]
        return table(
            ["", "pretrained", "tuned on PC", "on ET", "on PC's bin 10", "on ET's bin 10"], rows
        )

    def _words(self) -> list[str]:
        names = sorted(
            step.removeprefix("words-") for step in self._results if step.startswith("words-")
        )
        rows = [
            [
                name,
                _figure(self._mae(name), 4),
                published.WORDS.get(name, ""),
                _figure(self._get(f"words-{name}", "pearson"), 3),
            ]
            for name in names
        ]
        return table(
            ["Features and regressor", "MAE", "Published", "Pearson"],
            [*rows, ["SemEval-2021's winner", "another system", 0.0609, "(0.789)"]],
        )
