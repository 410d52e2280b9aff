"""The graphs that one run and a comparison both have.

A curve follows one model through some runs that differ only in seed. For one run its band is that
run's own interval over theorems, and for several it is the interval across seeds.
"""

import collections
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from natded.analysis import plotting
from natded.analysis.plotting import MODELS
from natded.analysis.results import Groups, Results
from natded.analysis.statistics import mean
from natded.files import Record

_NEEDED = "lines needed at least, within the search's space"


class Curve(NamedTuple):
    runs: Sequence[Results]
    model: str
    name: str
    colour: str
    line: str = "o-"


# A model's points in one run, by their place on the x axis. Each is a `rate` or a `mean`.
_Points = Callable[[Results, str], Mapping[Any, Record]]


def shared_graphs(curves: Sequence[Curve]) -> dict[str, Figure]:
    """Each graph that some curve has the figures for, by its title."""
    graphs: dict[str, tuple[str, Callable[..., None]]] = {
        "Solve rate by certified length": ("certified", _by_certified_length),
        "pass@k on transfer": ("pass_at_k", _pass_at_k),
        "Targets by round": ("rounds", functools.partial(_by_round, split="rl_targets")),
        "Transfer by round": ("rounds", functools.partial(_by_round, split="transfer")),
    }
    for curve in curves:
        for pattern in curve.runs[0].summary.get("knockouts", ()):
            draw = functools.partial(_with_pattern, pattern=pattern)
            graphs[f"Targets proved with {pattern}"] = "log_probability", draw
    drawn: dict[str, Figure] = {}
    for title, (field, draw_graph) in graphs.items():
        if having := [c for c in curves if all(run.summary.get(field) for run in c.runs)]:
            drawn |= plotting.figures({title: draw_graph}, having)
    return drawn


def draw_comparison(groups: Groups) -> dict[str, Figure]:
    """Each group has a colour: dashed before RL, and solid after."""
    curves = []
    for at, (name, runs) in enumerate(groups.items()):
        shown = plotting.as_text(name)
        curves.append(Curve(runs, "pretrained", f"{shown}, before RL", f"C{at}", "--"))
        curves += [Curve(runs, "rl", shown, f"C{at}", "-")] if runs[0].summary["rounds"] else []
    certified = {n: g for n, g in groups.items() if all("certified" in r.summary for r in g)}
    frontiers = plotting.figures({"Certified frontier": _frontiers}, certified) if certified else {}
    return frontiers | shared_graphs(curves)


def _draw(axes: Axes, curves: Sequence[Curve], points: _Points) -> None:
    for runs, model, *style in curves:
        found = collections.defaultdict(list)
        for run in runs:
            for x, point in points(run, model).items():
                found[int(x)].append(point)
        xs = sorted(found)
        if len(runs) > 1:
            shown = [mean(list(map(plotting.middle, found[x])), most=1) for x in xs]
        else:
            shown = [found[x][0] for x in xs]
        if xs:
            plotting.band(axes, xs, shown, *style)


def _by_certified_length(axes: Axes, curves: Sequence[Curve]) -> None:
    def points(run: Results, model: str) -> Record:
        return dict(run.summary["certified"]["models"].get(model, {}).get("by_length", {}))

    _draw(axes, curves, points)
    plotting.label(axes, _NEEDED, "proved, greedily or by sampling", rates=True)


def _pass_at_k(axes: Axes, curves: Sequence[Curve]) -> None:
    def points(run: Results, model: str) -> dict[int, Record]:
        found = run.summary["pass_at_k"]
        return dict(zip(found["k"], found["models"].get(model, {}).get("curve", ()), strict=False))

    _draw(axes, curves, points)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    plotting.label(axes, "k, attempts at temperature 1", "pass@k", rates=True)


def _by_round(axes: Axes, curves: Sequence[Curve], split: str) -> None:
    def points(run: Results, model: str) -> dict[int, Record]:
        before = {"rate": run.summary["greedy"]["pretrained"][split]["rate"]}
        if model == "pretrained":
            return {0: before, run.summary["rounds"]: before}
        field = f"{split}_{model}"
        rates = {row["round"]: {"rate": row[field]} for row in run.metrics if field in row}
        return rates and {0: before} | rates

    _draw(axes, curves, points)
    plotting.label(axes, "round", "greedy, on up to 500 theorems", rates=True)


def _with_pattern(axes: Axes, curves: Sequence[Curve], pattern: str) -> None:
    def points(run: Results, model: str) -> dict[int, Record]:
        field = "patterns_frozen" if model == "pretrained" else f"patterns_{model}"
        rows = (row for row in run.metrics if field in row)
        return {row["round"]: {"rate": row[field][pattern] / row["posed"]} for row in rows}

    _draw(axes, curves, points)
    plotting.label(axes, "round", "of the targets posed", rates=True)


def _frontiers(axes: Axes, groups: Groups) -> None:
    for at, (model, (shown, colour)) in enumerate(MODELS.items()):
        for row, runs in enumerate(groups.values()):
            reaches = [run.summary["certified"]["models"] for run in runs]
            if values := [reach[model]["frontier"] for reach in reaches if model in reach]:
                found, y = mean(values), row + 0.19 * (at - 1.5)
                centre = found["mean"]
                half = [[abs(found.get(end, centre) - centre)] for end in ("low", "high")]
                name = "" if shown in axes.get_legend_handles_labels()[1] else shown
                axes.errorbar(centre, y, xerr=half, fmt="o", color=colour, ms=4, label=name)
    names = [plotting.as_text(name).replace(" ", "\n") for name in groups]
    axes.set_yticks(range(len(groups)), names, fontsize=7)
    axes.invert_yaxis()
    axes.set_xlim(left=0)
    plotting.label(axes, _NEEDED, "")
