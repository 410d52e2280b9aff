"""How a run of Study 2 is shown, alone or among others."""

import collections
import functools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from natded.analysis import plotting
from natded.analysis.report import render
from natded.analysis.results import Groups, Results
from natded.analysis.statistics import mean
from natded.analysis.text import aligned, listing
from natded.files import Record
from natded.study2.measures import CONTROL, paper_figures

_CURVES = {
    "loss": "training loss per token",
    "token_accuracy": "token accuracy with padding",
    "correct_derivation": "correct derivations",
}
# Each curve's label, and the runs and the model that it follows.
_Curves = Mapping[str, tuple[Sequence[Results], str]]


def page(run: Results) -> str:
    curves = {name: ([run], name) for name in run.summary["seconds"]}
    graphs = _by_epoch("", curves) | plotting.figures({"Kinds of error": _errors}, run.summary)
    template = Path(__file__).with_name("report.html")
    return render(template, run=run.summary, paper=paper_figures(), graphs=graphs)


def printed(run: Results) -> Iterator[str]:
    models = run.summary["models"]
    rows = [(m, *(f"{found[m]:.1%}" for found in models.values())) for m in models[CONTROL]]
    yield aligned([("Greedy, on the test set", *models), *rows])
    if "decoder" in models:
        yield f"The decoder's aids: {listing(run.summary['aids'])}"


def figures(run: Results) -> Iterator[tuple[str, float]]:
    """What a comparison averages over seeds."""
    for name, measures in run.summary["models"].items():
        yield f"Correct derivations, {name} (%)", 100 * measures["correct_derivation"]
        yield f"Token accuracy, {name} (%)", 100 * measures["token_accuracy"]


def compared(groups: Groups) -> dict[str, Figure]:
    """For each model, a set of graphs for each arm of a sweep."""
    arms: dict[str, dict[str, tuple[Sequence[Results], str]]] = collections.defaultdict(dict)
    for name, runs in groups.items():
        arm = runs[0].summary["name"]
        for model in runs[0].summary["seconds"]:
            shown = name.removeprefix(f"{arm} ").replace("derivations.", "")
            arms[f"{arm}, {model}: "][plotting.as_text(shown)] = runs, model
    return {title: graph for arm in arms for title, graph in _by_epoch(arm, arms[arm]).items()}


def _by_epoch(prefix: str, curves: _Curves) -> dict[str, Figure]:
    graphs = {}
    for field, text in _CURVES.items():
        title = f"{prefix}{text if prefix else text.capitalize()} by epoch"
        graphs[title] = functools.partial(_curve, field=field)
    return plotting.figures(graphs, curves)


def _curve(axes: Axes, curves: _Curves, field: str) -> None:
    for at, (name, (runs, model)) in enumerate(curves.items()):
        values = [plotting.series(run.metrics, model, "step", field)[1] for run in runs]
        most = np.inf if field == "loss" else 1
        points = [mean(column, most=most) for column in zip(*values, strict=False)]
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
