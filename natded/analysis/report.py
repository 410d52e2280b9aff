"""One self-contained HTML page for one run, or for several side by side."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure

from natded.analysis.graphs import draw_graphs
from natded.analysis.study1 import comparison, percent
from natded.logic.drawing import pretty, pretty_sequent
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.records import Record


class Results(NamedTuple):
    summary: Record
    metrics: Sequence[Record]


def render_report(runs: Sequence[Results]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("natded.analysis", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "percent": percent,
        "lines": parse_proof,
        "sequent": parse_prompt,
        "pretty": pretty,
        "pretty_sequent": pretty_sequent,
        "image": _image,
    }
    return environment.get_template("report.html").render(
        runs=[(run.summary, draw_graphs(*run)) for run in runs],
        table=list(zip(*(comparison(*run) for run in runs), strict=True)),
    )


def _image(figure: Figure) -> str:
    svg = io.BytesIO()
    # A fixed salt and no date make the page the same each time it is built.
    with matplotlib.rc_context({"svg.hashsalt": "natded"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
