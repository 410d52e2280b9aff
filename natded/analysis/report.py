"""Self-contained HTML pages, for one run or for a comparison."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from natded.analysis.comparison import Groups, Results, compare
from natded.analysis.comparison_graphs import draw_comparison
from natded.analysis.graphs import draw_graphs
from natded.analysis.plotting import MODELS
from natded.analysis.statistics import interval, percent
from natded.analysis.study1 import beside_study_1
from natded.analysis.study2 import paper_figures
from natded.analysis.study2_graphs import draw_across, draw_models
from natded.logic.drawing import draw_proof, pretty_sequent
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.logic.shortest import SPACE


def run_page(run: Results) -> str:
    summary, metrics = run.summary, run.metrics
    if "models" in summary:
        graphs = draw_models(run)
        return _render("derivations.html", run=summary, paper=paper_figures(), graphs=graphs)
    proofs = [(parse_prompt(r["prompt"]), parse_proof(r["proof"])) for r in summary["samples"]]
    return _render(
        "run.html",
        run=summary,
        models={name: shown for name, (shown, _) in MODELS.items()},
        table=beside_study_1(summary, metrics),
        graphs=draw_graphs(summary, metrics),
        samples={pretty_sequent(sequent): draw_proof(sequent, proof) for sequent, proof in proofs},
    )


def comparison_page(groups: Groups, failed: Mapping[str, str]) -> str:
    result = compare(groups)
    figures = sorted((group["figures"] for group in result["groups"].values()), key=len)
    rows = dict.fromkeys(name for names in reversed(figures) for name in names)
    graphs = draw_comparison(groups) | draw_across(groups)
    return _render("comparison.html", result=result, rows=rows, graphs=graphs, failed=failed)


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("natded.analysis", "pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "percent": lambda rate: _unbroken(percent(rate)),
        "interval": lambda mean: _unbroken(interval(mean)),
        "p_value": lambda p: f"{p:.2g}" if p > 1e-300 else "< 1e-300",
        "image": _image,
    }
    return environment.get_template(template).render(space=SPACE, **values)


def _unbroken(figure: str) -> str:
    return figure.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")


def _image(figure: Figure) -> str:
    svg = io.BytesIO()
    # A fixed salt and no date make the page the same each time it is built.
    with matplotlib.rc_context({"svg.hashsalt": "natded"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
