"""What all graphs share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from natded.files import Record

Rows = Sequence[Record]

# The label and the colour of each model of a run.
MODELS = {
    "pretrained": ("pretrained (frozen)", "#6b7280"),
    "replay": ("replay-only", "#d97706"),
    "rl": ("after RL", "#2563eb"),
    "random_legal": ("random-legal", "#be185d"),
    "rule_list": ("rule list", "#7c3aed"),
}


def figures(graphs: Mapping[str, Callable[..., None]], *data: Any) -> dict[str, Figure]:
    """Has each function draw `data` on a figure of its own."""
    drawn = {}
    for title, draw in graphs.items():
        drawn[title] = figure = Figure(figsize=(5.4, 3.6), layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes, *data)
        if names := axes.get_legend_handles_labels()[1]:
            columns = max(min(72 // (max(map(len, names)) + 5), 4), 1)
            figure.legend(loc="outside upper center", ncols=columns, frameon=False, fontsize=8)
            figure.set_figheight(3.4 + 0.17 * -(-len(names) // columns))
    return drawn


def as_text(name: str) -> str:
    """A user's name, which Matplotlib must neither read as mathematics nor hide."""
    return " " * name.startswith("_") + name.replace("$", r"\$")


def label(axes: Axes, x: str, y: str, *, rates: bool = False) -> None:
    axes.set(xlabel=x, ylabel=y)
    if axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    if rates:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(0, min(axes.get_ylim()[1], 1.02))


def band(
    axes: Axes, xs: Sequence[Any], points: Rows, name: str, colour: str, line: str = "o-"
) -> None:
    """A curve through rates or means, shaded between their bounds."""
    middles = list(map(middle, points))
    low, high = ([point.get(end, middle(point)) for point in points] for end in ("low", "high"))
    axes.plot(list(map(int, xs)), middles, line, color=colour, label=name, markersize=3)
    axes.fill_between(list(map(int, xs)), low, high, color=colour, alpha=0.14, linewidth=0)


def middle(point: Record) -> float:
    return float(point["rate" if "rate" in point else "mean"])


def series(metrics: Rows, stage: str, x: str, y: str) -> tuple[list[float], list[float]]:
    rows = [row for row in metrics if row["stage"] == stage and y in row]
    return [row[x] for row in rows], [row[y] for row in rows]
