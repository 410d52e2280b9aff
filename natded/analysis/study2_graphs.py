"""Study 2's graphs, for one run's models or for one model across groups of runs."""

import collections
import functools
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from natded.analysis import plotting
from natded.analysis.comparison import Groups, Results
from natded.analysis.statistics import mean
from natded.records import Record

_CURVES = {
    "loss": "training loss per token",
    "token_accuracy": "token accuracy with padding",
    "correct_derivation": "correct derivations",
}
# Each curve's label, and the runs and the model that it follows.
_Curves = Mapping[str, tuple[Sequence[Results], str]]


def draw_models(run: Results) -> dict[str, Figure]:
    curves = {name: ([run], name) for name in run.summary["seconds"]}
    return _by_epoch("", curves) | plotting.figures({"Kinds of error": _errors}, run.summary)


def draw_across(groups: Groups) -> dict[str, Figure]:
    """For each model, a set of graphs for each arm of a sweep."""
    arms: dict[str, dict[str, tuple[Sequence[Results], str]]] = collections.defaultdict(dict)
    for name, runs in groups.items():
        arm = runs[0].summary["name"]
        for model in runs[0].summary["seconds"] if "models" in runs[0].summary else ():
            shown = name.removeprefix(f"{arm} ").replace("derivations.", "")
            arms[f"{arm}, {model}: "][plotting.as_text(shown)] = runs, model
    return {title: graph for arm in arms for title, graph in _by_epoch(arm, arms[arm]).items()}


def _by_epoch(prefix: str, curves: _Curves) -> dict[str, Figure]:
    titles = {
        field: f"{prefix}{text if prefix else text.capitalize()} by epoch"
        for field, text in _CURVES.items()
    }
    return plotting.figures(
        {t: functools.partial(_curve, field=f) for f, t in titles.items()}, curves
    )


def _curve(axes: Axes, curves: _Curves, field: str) -> None:
    for at, (name, (runs, model)) in enumerate(curves.items()):
        values = [plotting.series(run.metrics, model, "step", field)[1] for run in runs]
        points = [
            mean(column, most=np.inf if field == "loss" else 1)
            for column in zip(*values, strict=False)
        ]
        plotting.band(axes, range(1, len(points) + 1), points, name, f"C{at}", ".-")
    if field == "loss":
        axes.set_yscale("log")
    sample = "" if field == "loss" else ", on 500 problems"
    plotting.label(axes, "epoch", _CURVES[field] + sample)
    axes.xaxis.get_major_locator().set_params(min_n_ticks=1)  # type: ignore[call-arg]


def _errors(axes: Axes, summary: Record) -> None:
    errors, total = summary["errors"], summary["data"]["sizes"]["heldout"]
    left = np.zeros(len(errors))
    for kind in sorted({kind for counts in errors.values() for kind in counts}):
        shares = np.array([counts.get(kind, 0) / total for counts in errors.values()])
        axes.barh(list(errors), shares, left=left, label=kind)
        left += shares
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.set_xlabel("test problems")
