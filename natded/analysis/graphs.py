"""The graphs of one run. Those that a comparison has too are in curves.py."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from natded.analysis import plotting
from natded.analysis.curves import Curve, shared_graphs
from natded.analysis.plotting import MODELS, Rows, band, label, series
from natded.analysis.results import Results
from natded.files import Record


def draw_graphs(run: Results) -> dict[str, Figure]:
    """Each graph that the run has the figures for, by its title."""
    graphs: dict[str, tuple[str, Callable[[Axes, Record, Rows], None]]] = {
        "Solve rate by stated length": ("greedy", _by_length),
        "How likely RL's proofs were": ("log_probability", _likelihood),
        "Written against stated length": ("greedy", _written),
        "Kinds of error past the cap": ("greedy", _errors),
        "Rule counts in the pretraining data": ("greedy", _rules),
        "Loss over training": ("greedy", _loss),
        "Solve rate over training": ("greedy", _over_training),
        "Targets found by round": ("rounds", _found),
    }
    shown = {title: draw for title, (field, draw) in graphs.items() if run.summary.get(field)}
    curves = [Curve([run], model, *style) for model, style in MODELS.items()]
    return shared_graphs(curves) | plotting.figures(shown, run.summary, run.metrics)


def _models(by_name: Record) -> list[tuple[Record, str, str]]:
    return [(by_name[name], *style) for name, style in MODELS.items() if name in by_name]


def _by_length(axes: Axes, summary: Record, metrics: Rows) -> None:
    cap = summary["data"]["cap"]
    for results, *style in _models(summary["greedy"]):
        long = {n: rate for n, rate in results["transfer"]["by_length"].items() if int(n) > cap}
        bins = results["heldout"]["by_length"] | long
        band(axes, list(bins), list(bins.values()), *style)
    axes.axvline(cap + 0.5, color="black", linestyle=":", linewidth=1)
    label(axes, "lines (held-out to the cap, then transfer)", "greedy, Wilson 95%", rates=True)


def _likelihood(axes: Axes, summary: Record, metrics: Rows) -> None:
    for bins, *style in _models(summary["log_probability"]):
        quartiles = (found["quartiles"] for found in bins.values())
        points = [{"low": low, "mean": median, "high": high} for low, median, high in quartiles]
        band(axes, list(bins), points, *style)
    label(axes, "pruned lines of a harvested proof", "log-probability: median, quartiles")


def _written(axes: Axes, summary: Record, metrics: Rows) -> None:
    models = _models(summary["greedy"])
    ends = [models[0], models[-1]][: len(models)]
    for at, (results, shown, colour) in enumerate(ends):
        stated, written, count = np.reshape(results["transfer"]["stated_and_written"], (-1, 3)).T
        beside = 0.3 * (at - (len(ends) - 1) / 2)
        axes.scatter(stated + beside, written, 7 * count**0.6, colour, alpha=0.7, label=shown, lw=0)
    cap = summary["data"]["cap"]
    axes.axline((cap, cap), slope=1, color="black", linestyle=":", linewidth=1)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    label(axes, "stated length of a solved transfer theorem", "pruned written length")


def _errors(axes: Axes, summary: Record, metrics: Rows) -> None:
    models = _models(summary["greedy"])
    kinds = sorted({kind for results, *_ in models for kind in results["transfer"]["errors"]})
    height = 0.8 / len(models)
    for at, (results, shown, colour) in enumerate(models):
        counts = [results["transfer"]["errors"].get(kind, 0) for kind in kinds]
        places = np.arange(len(kinds)) - 0.4 + height * (at + 0.5)
        axes.barh(places, counts, height, color=colour, label=shown)
    axes.set_yticks(range(len(kinds)), kinds)
    axes.invert_yaxis()
    axes.set_xlabel("greedy attempts on transfer, by first error")


def _rules(axes: Axes, summary: Record, metrics: Rows) -> None:
    rules = summary["data"]["rules"]
    axes.barh(list(rules), list(rules.values()), color=MODELS["pretrained"][1])
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_xlabel("lines")


def _loss(axes: Axes, summary: Record, metrics: Rows) -> None:
    for stage in ("pretrain", "twin"):
        steps, losses = series(metrics, stage, "step", "loss")
        if steps:
            axes.semilogy(steps, losses, ".-", markersize=2, label=stage)
    label(axes, "step", "cross-entropy per answer")


def _over_training(axes: Axes, summary: Record, metrics: Rows) -> None:
    for split in ("heldout", "transfer"):
        axes.plot(*series(metrics, "pretrain", "step", split), "o-", label=split, ms=3)
    label(axes, "step", "greedy, on up to 500 theorems", rates=True)


def _found(axes: Axes, summary: Record, metrics: Rows) -> None:
    for name in summary["found"]:
        shown, colour = MODELS["rl" if name == "rl" else "pretrained"]
        for field, line, suffix in (("found", ".-", ""), ("found_long", ".--", ", past the cap")):
            found = series(metrics, "rl", "round", f"{field}_{name}")
            axes.plot(*found, line, color=colour, label=shown + suffix, markersize=3)
    axes.set_ylim(bottom=0)
    label(axes, "round", "targets proved so far, at equal attempts")
