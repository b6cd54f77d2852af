"""The page's charts, as SVG files. The colours suit colour-blind readers."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from recipes.reproduce import published
from recipes.reproduce.results import BINNED, SVM, Results
from recipes.reproduce.steps import CONDITIONS

_BLUE, _ORANGE, _GREEN, _GREY = "#0072b2", "#d55e00", "#009e73", "#888888"
_SHOWN = 12
_STYLE = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "arduo",  # so that the same figures give the same file
}


def draw_charts(results: Results, folder: Path) -> None:
    for draw, height in ((_ranked, 2.8), (_in_bins, 3.4), (_errors, 2.8), (_probes, 2.8)):
        with matplotlib.rc_context(_STYLE):
            draw(figure := Figure((9, height), layout="constrained"), results)
            name = draw.__name__.strip("_").replace("_", "-")
            figure.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})


def _ranked(figure: Figure, results: Results) -> None:
    for axes, label in zip(figure.subplots(1, 2), ("PC", "FXC"), strict=True):
        rhos = results.rhos(label)[:_SHOWN][::-1]
        bars = axes.barh(rhos.index, rhos, color=[_BLUE if rho > 0 else _ORANGE for rho in rhos])
        axes.bar_label(bars, fmt="%.2f", padding=2)
        axes.set(title=label, xlabel="Spearman's rho", xlim=(-1.3, 1.3), xticks=(-1, 0, 1))


def _in_bins(figure: Figure, results: Results) -> None:
    for axes, label in zip(figure.subplots(1, 2), ("PC", "FXC"), strict=True):
        rhos = results.rhos_in_bins(label).dropna()
        means = rhos.mean(axis=1)
        rhos = rhos.loc[means[means.abs().nlargest(_SHOWN).index].sort_values().index]
        if len(rhos):
            axes.pcolormesh(rhos, cmap="RdBu", vmin=-0.9, vmax=0.9)
        for (row, column), rho in np.ndenumerate(rhos):
            axes.text(column + 0.5, row + 0.5, f"{rho:z.2f}", ha="center", va="center")
        axes.set_xticks(np.arange(rhos.shape[1]) + 0.5, map(str, rhos.columns))
        axes.set_yticks(np.arange(len(rhos)) + 0.5, rhos.index)
        axes.set(title=label, xlabel="tokens, ±1")


def _errors(figure: Figure, results: Results) -> None:
    models = {
        "mean": ("mean", _GREY, ":."),
        SVM: ("feature SVM", _ORANGE, "--s"),
        "albert": ("ALBERT", _BLUE, "-o"),
        "default": ("Arduo's default", _GREEN, "-.^"),
    }
    for axes, label in zip(figure.subplots(1, len(BINNED)), BINNED, strict=True):
        for model, (name, colour, style) in models.items():
            errors = [results.measure(model, label, "rmse", centre) for centre in results.bins]
            axes.plot(results.bins, errors, style, color=colour, label=name, markersize=3.5)
        axes.set(title=label, xlabel="tokens, ±1", xticks=results.bins)
    figure.supylabel("RMSE", fontsize="medium")
    figure.legend(handles=axes.lines, loc="outside lower center", ncols=len(models), frameon=False)


def _probes(figure: Figure, results: Results) -> None:
    panels = figure.subplots(1, len(published.PROBES), sharey=True)
    names = list(CONDITIONS.values())
    for axes, (feature, theirs) in zip(panels, published.PROBES.items(), strict=True):
        ours = [results.probe(condition, feature) for condition in CONDITIONS]
        axes.barh(names, ours, color=_BLUE, height=0.6, label="here")
        axes.plot(theirs, names, "D", color=_ORANGE, markeredgecolor="white", label="published")
        axes.set(title=feature, xlabel="R²", xlim=(0, 1), xticks=(0, 0.5, 1))
    axes.invert_yaxis()
    key = axes.get_legend_handles_labels()
    figure.legend(*key, loc="outside lower center", ncols=2, frameon=False)
