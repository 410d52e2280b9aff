"""The graphs that compare groups of runs. Bands and bars are 95% intervals across seeds."""

import collections
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from natded.analysis import plotting
from natded.analysis.comparison import Groups, Results
from natded.analysis.plotting import MODELS, as_text, band, label
from natded.analysis.statistics import mean
from natded.settings import listed

_Points = Callable[[Results], Iterable[tuple[Any, float]]]


def draw_comparison(groups: Groups) -> dict[str, Figure]:
    """Each graph that some group has the figures for, by its title."""

    def having(field: str) -> Groups:
        return {n: runs for n, runs in groups.items() if all(r.summary.get(field) for r in runs)}

    graphs = {
        "Certified frontier": (_frontiers, having("certified")),
        "Solve rate by certified length": (_by_length, having("certified")),
        "pass@k": (_pass_at_k, having("pass_at_k")),
        "Transfer by round": (_by_round, having("rounds")),
    }
    drawn: dict[str, Figure] = {}
    for title, (draw, shown) in graphs.items():
        drawn |= plotting.figures({title: draw}, shown) if shown else {}
    struck = (listed(runs[0].settings["data.knockout"]) for runs in having("knockouts").values())
    for name in dict.fromkeys(name for names in struck for name in names):
        tracked = {
            n: runs for n, runs in having("rounds").items() if "knockouts" in runs[0].summary
        }
        drawn |= plotting.figures({f"Targets proved with {name}": _pattern}, tracked, name)
    return drawn


def _coloured(groups: Groups) -> Iterator[tuple[str, list[Results], str]]:
    return ((as_text(name), runs, f"C{at}") for at, (name, runs) in enumerate(groups.items()))


def _curve(axes: Axes, runs: list[Results], points: _Points, *style: str) -> None:
    values = collections.defaultdict(list)
    for run in runs:
        for x, y in points(run):
            values[int(x)].append(y)
    band(axes, sorted(values), [mean(values[x], most=1) for x in sorted(values)], *style)


def _before_and_after(axes: Axes, groups: Groups, points: Callable[[str], _Points]) -> None:
    for name, runs, colour in _coloured(groups):
        after = runs[0].summary["rounds"]
        _curve(axes, runs, points("pretrained"), "" if after else name, colour, "--")
        if after:
            _curve(axes, runs, points("rl"), name, colour, "-")


def _frontiers(axes: Axes, groups: Groups) -> None:
    for at, (model, (shown, colour)) in enumerate(MODELS.items()):
        for row, runs in enumerate(groups.values()):
            reaches = [run.summary["certified"]["models"] for run in runs]
            if values := [reach[model]["frontier"] for reach in reaches if model in reach]:
                found, y = mean(values), row + 0.19 * (at - 1.5)
                half = [
                    [abs(found.get(end, found["mean"]) - found["mean"])] for end in ("low", "high")
                ]
                name = "" if shown in axes.get_legend_handles_labels()[1] else shown
                axes.errorbar(found["mean"], y, xerr=half, fmt="o", color=colour, ms=4, label=name)
    axes.set_yticks(range(len(groups)), [as_text(n).replace(" ", "\n") for n in groups], fontsize=7)
    axes.invert_yaxis()
    axes.set_xlim(left=0)
    label(axes, plotting.NEEDED, "")


def _by_length(axes: Axes, groups: Groups) -> None:
    def points(model: str) -> _Points:
        return lambda run: (
            (n, m["rate"])
            for n, m in run.summary["certified"]["models"][model]["by_length"].items()
        )

    _before_and_after(axes, groups, points)
    label(axes, plotting.NEEDED, "proved (dashed: before RL)", rates=True)


def _pass_at_k(axes: Axes, groups: Groups) -> None:
    def points(model: str) -> _Points:
        return lambda run: zip(
            run.summary["pass_at_k"]["k"],
            (point["mean"] for point in run.summary["pass_at_k"]["models"][model]["curve"]),
            strict=True,
        )

    _before_and_after(axes, groups, points)
    plotting.over_k(axes, "pass@k (dashed: before RL)")


def _by_round(axes: Axes, groups: Groups) -> None:
    def points(run: Results) -> Iterator[tuple[float, float]]:
        yield 0, plotting.series(run.metrics, "pretrain", "step", "transfer")[1][-1]
        yield from zip(*plotting.series(run.metrics, "rl", "round", "transfer_rl"), strict=True)

    for name, runs, colour in _coloured(groups):
        _curve(axes, runs, points, name, colour)
    label(axes, "round", "greedy, on up to 500 theorems", rates=True)


def _pattern(axes: Axes, groups: Groups, pattern: str) -> None:
    def points(model: str) -> _Points:
        field = "patterns_rl" if model == "rl" else "patterns_frozen"
        return lambda run: (
            (r["round"], r[field][pattern] / r["posed"]) for r in run.metrics if field in r
        )

    _before_and_after(axes, groups, points)
    label(axes, "round", "of targets posed (dashed: frozen)", rates=True)
