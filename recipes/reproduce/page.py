"""The page that sets our figures beside the published ones."""

from collections.abc import Sequence
from math import isnan, nan
from pathlib import Path
from string import Template

import arduo
from recipes.cards import table
from recipes.reproduce import published
from recipes.reproduce.charts import draw_charts
from recipes.reproduce.findings import findings
from recipes.reproduce.results import BINNED, SVM, Results
from recipes.reproduce.steps import BEST, COMBINATIONS, CONDITIONS, SIX, TWO, Scale

_BUNDLED = {"PC": "perceived", "FXC": "fxc", "FPD": "fpd_ms", "TFD": "tfd_ms"}
_FEATURES = (*published.PROBES, "upos_dist_NUM", "subordinate_proposition_dist", "lexical_density")
_MODELS = {
    "mean": "mean",
    "length-bin": "mean of the length bin",
    "linear-svm(length)": "length SVM",
    SVM: "feature SVM",
    "albert": "ALBERT",
    "default": "Arduo's default",
}
_NOT_RUN = "not run"


def write_page(results: Results, steps: Sequence[str], scale: Scale, folder: Path) -> None:
    """The charts go into `folder`, and the page beside it."""
    draw_charts(results, folder)
    tables = [_findings, _correlations, _regression, _bins, _probes, _weak_probes]
    tables += [_regressors, _combinations, _checks, _own]
    parts = {make.__name__.strip("_"): "\n".join(make(results)) for make in tables}
    missing = len(steps) - len(results.tables)
    parts["state"] = ""
    if missing:
        parts["state"] = f" **{missing} of its {len(steps)} steps have not been run.**"
    template = Template(Path(__file__).with_name("page.md").read_text("utf-8"))
    folder.with_suffix(".md").write_text(
        template.substitute(vars(scale), trees=f"{scale.trees:,}", **parts), "utf-8"
    )


def _figure(value: float, digits: int = 2) -> str:
    return _NOT_RUN if isnan(value) else f"{value:z.{0 if abs(value) > 50 else digits}f}"


def _beside(ours: float, theirs: float | None, digits: int = 2) -> str:
    return _figure(ours, digits) + ("" if theirs is None else f" ({_figure(theirs, digits)})")


def _pair(rmse: float, r2: float, digits: int = 3) -> str:
    return _NOT_RUN if isnan(r2) else f"{_figure(rmse)} / {_figure(r2, digits)}"


def _findings(results: Results) -> list[str]:
    rows = [[found.claim, found.test, found.verdict()] for found in findings(results)]
    return table(["Finding", "Holds if", "Here"], rows)


def _correlations(results: Results) -> list[str]:
    def cell(label: str, feature: str) -> str:
        whole = _figure(results.rhos(label).get(feature, nan))
        return whole + f" / {_figure(results.rho_in_bins(label, feature))}" * (label in BINNED)

    rows = [[f"`{f}`", *(cell(label, f) for label in published.LABELS)] for f in _FEATURES]
    return table(["", *published.LABELS], rows)


def _regression(results: Results) -> list[str]:
    def cell(model: str, column: int, label: str) -> str:
        ours = _pair(results.measure(model, label, "rmse"), results.measure(model, label, "r2"))
        theirs = published.REGRESSION.get(model)
        return f"{ours} ({_pair(*theirs[column], 2)})" if theirs else ours

    rows = [
        [name, *(cell(model, *label) for label in enumerate(published.LABELS))]
        for model, name in _MODELS.items()
    ]
    cards = arduo.show_model("perceived")["metrics"] | arduo.show_model("gaze")["metrics"]
    bundled = [_pair(cards[name]["rmse"], cards[name]["r2"]) for name in _BUNDLED.values()]
    return table(["", *published.LABELS], [*rows, ["bundled", *bundled, "it has no TRD"]])


def _bins(results: Results) -> list[str]:
    rows = []
    for label, corpus in (("PC", "pc"), ("FXC", "et")):
        pairs = zip(results.bins, published.BIN_SIZES[corpus], strict=False)
        sizes = (_beside(results.measure(SVM, label, "n", c), n, 0) for c, n in pairs)
        rows.append([corpus.upper(), "sentences", *sizes])
    for label in BINNED:
        for model in ("mean", SVM, "albert", "default"):
            errors = (_figure(results.measure(model, label, "rmse", c)) for c in results.bins)
            rows.append([label * (model == "mean"), _MODELS[model], *errors])
    return table(["", "", *map(str, results.bins)], rows)


def _probes(results: Results) -> list[str]:
    rows = [
        [
            f"`{feature}`",
            *map(_beside, (results.probe(condition, feature) for condition in CONDITIONS), theirs),
            _figure(results.probe("bundled", feature)),
            _figure(results.probe("pretrained", feature, "r2_length")),
        ]
        for feature, theirs in published.PROBES.items()
    ]
    return table(["", *CONDITIONS.values(), "bundled encoder", "length alone"], rows)


def _weak_probes(results: Results) -> list[str]:
    rows = [
        [f"`{feature}`", *(_figure(results.weak_probe(c, feature)) for c in CONDITIONS)]
        for feature in published.PROBES
    ]
    return table(["", *CONDITIONS.values()], rows)


def _words(results: Results, combination: str, regressor: str = "") -> str:
    mae, pearson = (results.words(combination, regressor, name) for name in ("mae", "pearson"))
    theirs = published.WORDS.get((combination, regressor))
    return _beside(mae, theirs, 4) + f" / {_figure(pearson, 3)}" * (not isnan(pearson))


def _regressors(results: Results) -> list[str]:
    both = ("features", BEST)
    rows = [[name, *(_words(results, c, name) for c in both)] for name in TWO + SIX]
    return table(["", *both], rows)


def _combinations(results: Results) -> list[str]:
    others = (name for name in COMBINATIONS if name not in ("features", BEST))
    return table(["", *TWO], [[c, *(_words(results, c, name) for name in TWO)] for c in others])


def _checks(results: Results) -> list[str]:
    rows = [
        [f"SVR on {BEST}, with vectors in fp32", _words(results, "fp32")],
        ["tuned BERT's own head", _words(results, "head")],
    ]
    return table(["", "MAE / Pearson"], rows)


def _own(results: Results) -> list[str]:
    blocks = "bert-word-sentence-features"
    rows = [
        [f"Arduo's default regressor, on {blocks}", _words(results, blocks, "auto")],
        [f"the same, on {BEST}", _words(results, BEST, "auto")],
        ["Arduo's default", _words(results, "default")],
        ["the bundled model", _words(results, "bundled")],
        [
            "SemEval-2021's winner, which Arduo does not implement",
            "({} / {})".format(*published.WINNER),
        ],
    ]
    return table(["", "MAE / Pearson"], rows)
