"""The graphs of a run."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from natded.records import Record

Rows = Sequence[Record]

_STYLE = {
    "pretrained": ("pretrained (frozen)", "#6b7280"),
    "replay": ("replay-only", "#d97706"),
    "rl": ("expert iteration", "#2563eb"),
}
_SPLITS = {"heldout": "held-out", "rl_targets": "targets", "transfer": "transfer"}


def draw_graphs(summary: Record, metrics: Rows) -> dict[str, Figure]:
    """Each graph, by its title."""
    graphs: dict[str, Callable[[Axes, Record, Rows], None]] = {
        "Solve rate by length": _by_length,
        "Written against generating length": _written,
        "Kinds of error past the cap": _errors,
        "Rule counts in the pretraining data": _rules,
        "Loss over training": _loss,
        "Solve rate over training": _over_training,
    }
    if summary["rounds"]:
        graphs |= {"Targets and transfer by round": _by_round, "Targets found by round": _found}
    figures = {}
    for title, draw in graphs.items():
        figures[title] = Figure(figsize=(5.2, 3.5), layout="constrained")
        axes = figures[title].subplots()
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes, summary, metrics)
        if axes.get_legend_handles_labels()[0]:
            figures[title].legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8)
    return figures


def _models(summary: Record) -> list[tuple[Record, str, str]]:
    greedy = summary["greedy"]
    return [(greedy[name], *style) for name, style in _STYLE.items() if name in greedy]


def _series(metrics: Rows, stage: str, x: str, y: str) -> tuple[list[float], list[float]]:
    rows = [row for row in metrics if row["stage"] == stage and y in row]
    return [row[x] for row in rows], [row[y] for row in rows]


def _label(axes: Axes, x: str, y: str, *, rates: bool = False) -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    if rates:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(bottom=0)


def _by_length(axes: Axes, summary: Record, metrics: Rows) -> None:
    cap = summary["data"]["cap"]
    for results, label, colour in _models(summary):
        bins = {
            int(n): rate for n, rate in results["transfer"]["by_length"].items() if int(n) > cap
        }
        bins = {int(n): rate for n, rate in results["heldout"]["by_length"].items()} | bins
        rates, low, high = ([b[key] for b in bins.values()] for key in ("rate", "low", "high"))
        axes.plot(list(bins), rates, "o-", color=colour, label=label, markersize=3)
        axes.fill_between(list(bins), low, high, color=colour, alpha=0.18, linewidth=0)
    axes.axvline(cap + 0.5, color="black", linestyle=":", linewidth=1)
    _label(axes, "lines (held-out to the cap, then transfer)", "greedy, Wilson 95%", rates=True)


def _written(axes: Axes, summary: Record, metrics: Rows) -> None:
    models = _models(summary)
    shown = [models[0], models[-1]][: len(models)]
    for at, (results, label, colour) in enumerate(shown):
        stated, written, count = np.reshape(results["transfer"]["stated_and_written"], (-1, 3)).T
        beside = 0.3 * (at - (len(shown) - 1) / 2)
        axes.scatter(stated + beside, written, 7 * count**0.6, colour, alpha=0.7, label=label, lw=0)
    cap = summary["data"]["cap"]
    axes.axline((cap, cap), slope=1, color="black", linestyle=":", linewidth=1)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    _label(axes, "generating length of a solved transfer theorem", "pruned written length")


def _errors(axes: Axes, summary: Record, metrics: Rows) -> None:
    models = _models(summary)
    kinds = sorted({kind for results, *_ in models for kind in results["transfer"]["errors"]})
    height = 0.8 / len(models)
    for at, (results, label, colour) in enumerate(models):
        counts = [results["transfer"]["errors"].get(kind, 0) for kind in kinds]
        places = np.arange(len(kinds)) - 0.4 + height * (at + 0.5)
        axes.barh(places, counts, height, color=colour, label=label)
    axes.set_yticks(range(len(kinds)), kinds)
    axes.invert_yaxis()
    axes.set_xlabel("greedy attempts on transfer, by first error")


def _rules(axes: Axes, summary: Record, metrics: Rows) -> None:
    rules = summary["data"]["rules"]
    axes.barh(list(rules), list(rules.values()), color=_STYLE["pretrained"][1])
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_xlabel("lines")


def _loss(axes: Axes, summary: Record, metrics: Rows) -> None:
    for stage in ("pretrain", "twin"):
        steps, losses = _series(metrics, stage, "step", "loss")
        if steps:
            axes.semilogy(steps, losses, ".-", markersize=2, label=stage)
    _label(axes, "step", "cross-entropy per answer")


def _over_training(axes: Axes, summary: Record, metrics: Rows) -> None:
    for split in ("heldout", "transfer"):
        axes.plot(*_series(metrics, "pretrain", "step", split), "o-", label=_SPLITS[split], ms=3)
    _label(axes, "step", "greedy, on up to 500 theorems", rates=True)


def _by_round(axes: Axes, summary: Record, metrics: Rows) -> None:
    for split, line in (("rl_targets", "--"), ("transfer", "-")):
        before = summary["greedy"]["pretrained"][split]["rate"]
        frozen = f"{_SPLITS[split]}, frozen"
        axes.axhline(before, color=_STYLE["pretrained"][1], linestyle=line, label=frozen, lw=1)
        for name in ("replay", "rl"):
            label, colour = _STYLE[name]
            rounds, rates = _series(metrics, "rl", "round", f"{split}_{name}")
            label = f"{_SPLITS[split]}, {label}"
            axes.plot([0, *rounds], [before, *rates], f"o{line}", color=colour, label=label, ms=3)
    _label(axes, "round", "greedy, on up to 500 theorems", rates=True)


def _found(axes: Axes, summary: Record, metrics: Rows) -> None:
    for name, colour in (("rl", _STYLE["rl"][1]), ("frozen", _STYLE["pretrained"][1])):
        label = _STYLE["rl"][0] if name == "rl" else name
        for field, line, suffix in (("found", ".-", ""), ("found_long", ".--", ", past the cap")):
            series = _series(metrics, "rl", "round", f"{field}_{name}")
            axes.plot(*series, line, color=colour, label=label + suffix, markersize=3)
    axes.set_ylim(bottom=0)
    _label(axes, "round", "targets proved so far, at equal attempts")
