"""The graphs of a run."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from natded.analysis import plotting
from natded.analysis.plotting import MODELS, Rows, band, label, series
from natded.records import Record

_SPLITS = {"heldout": "held-out", "rl_targets": "targets", "transfer": "transfer"}


def draw_graphs(summary: Record, metrics: Rows) -> dict[str, Figure]:
    """Each graph that the run has the figures for, by its title."""
    graphs: dict[str, tuple[str, Callable[[Axes, Record, Rows], None]]] = {
        "Solve rate by stated length": ("greedy", _by_length),
        "Solve rate by certified length": ("certified", _by_certified_length),
        "pass@k on transfer": ("pass_at_k", _pass_at_k),
        "How likely RL's proofs were": ("log_probability", _likelihood),
        "Written against stated length": ("greedy", _written),
        "Kinds of error past the cap": ("greedy", _errors),
        "Rule counts in the pretraining data": ("greedy", _rules),
        "Loss over training": ("greedy", _loss),
        "Solve rate over training": ("greedy", _over_training),
        "Targets and transfer by round": ("rounds", _by_round),
        "Targets found by round": ("rounds", _found),
        "Knocked-out patterns by round": ("knockouts", _knockouts),
    }
    shown = {title: draw for title, (field, draw) in graphs.items() if summary.get(field)}
    return plotting.figures(shown, summary, metrics)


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


def _by_certified_length(axes: Axes, summary: Record, metrics: Rows) -> None:
    for reach, *style in _models(summary["certified"]["models"]):
        band(axes, list(reach["by_length"]), list(reach["by_length"].values()), *style)
    tries = f"proved in {1 + summary['certified']['attempts']} attempts, Wilson 95%"
    label(axes, plotting.NEEDED, tries, rates=True)


def _pass_at_k(axes: Axes, summary: Record, metrics: Rows) -> None:
    curves = summary["pass_at_k"]
    for found, *style in _models(curves["models"]):
        band(axes, curves["k"], found["curve"], *style)
    plotting.over_k(axes, f"pass@k, 95% over {len(curves['theorems'])} theorems")


def _likelihood(axes: Axes, summary: Record, metrics: Rows) -> None:
    for bins, *style in _models(summary["log_probability"]):
        points = [
            dict(zip(("low", "mean", "high"), b["quartiles"], strict=True)) for b in bins.values()
        ]
        band(axes, list(bins), points, *style)
    label(axes, "pruned lines of a harvested proof", "log-probability: median, quartiles")


def _knockouts(axes: Axes, summary: Record, metrics: Rows) -> None:
    for at, name in enumerate(summary["knockouts"]):
        for model, line in (("rl", ".-"), ("frozen", ".--")):
            rows = [row for row in metrics if f"patterns_{model}" in row]
            shares = [row[f"patterns_{model}"][name] / row["posed"] for row in rows]
            shown = name if model == "rl" else f"{name}, frozen"
            axes.plot([row["round"] for row in rows], shares, line, color=f"C{at}", label=shown)
    label(axes, "round", "targets proved with the pattern", rates=True)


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
        axes.plot(*series(metrics, "pretrain", "step", split), "o-", label=_SPLITS[split], ms=3)
    label(axes, "step", "greedy, on up to 500 theorems", rates=True)


def _by_round(axes: Axes, summary: Record, metrics: Rows) -> None:
    for split, line in (("rl_targets", "--"), ("transfer", "-")):
        before = summary["greedy"]["pretrained"][split]["rate"]
        frozen = f"{_SPLITS[split]}, frozen"
        axes.axhline(before, color=MODELS["pretrained"][1], linestyle=line, label=frozen, lw=1)
        for name in ("replay", "rl"):
            shown, colour = MODELS[name]
            rounds, rates = series(metrics, "rl", "round", f"{split}_{name}")
            shown = f"{_SPLITS[split]}, {shown}"
            axes.plot([0, *rounds], [before, *rates], f"o{line}", color=colour, label=shown, ms=3)
    label(axes, "round", "greedy, on up to 500 theorems", rates=True)


def _found(axes: Axes, summary: Record, metrics: Rows) -> None:
    for name, colour in (("rl", MODELS["rl"][1]), ("frozen", MODELS["pretrained"][1])):
        shown = MODELS["rl"][0] if name == "rl" else name
        for field, line, suffix in (("found", ".-", ""), ("found_long", ".--", ", past the cap")):
            found = series(metrics, "rl", "round", f"{field}_{name}")
            axes.plot(*found, line, color=colour, label=shown + suffix, markersize=3)
    axes.set_ylim(bottom=0)
    label(axes, "round", "targets proved so far, at equal attempts")
