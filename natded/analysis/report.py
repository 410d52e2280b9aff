"""Self-contained HTML pages, for one run or for a comparison."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from natded.analysis.text import interval, percent
from natded.files import Record
from natded.search.shortest import SPACE

PAGES = Path(__file__).with_name("pages")


def comparison_page(result: Record, graphs: Mapping[str, Figure], failed: Mapping[str, str]) -> str:
    """The page for what `compare` gives."""
    figures = sorted((group["figures"] for group in result["groups"].values()), key=len)
    rows = dict.fromkeys(name for names in reversed(figures) for name in names)
    return render(PAGES / "comparison.html", result=result, rows=rows, graphs=graphs, failed=failed)


def render(template: Path, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, PAGES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "percent": lambda rate: _unbroken(percent(rate)),
        "interval": lambda mean: _unbroken(interval(mean)),
        "p_value": lambda p: f"{p:.2g}" if p > 1e-300 else "< 1e-300",
        "image": _image,
    }
    return environment.get_template(template.name).render(space=SPACE, **values)


def _unbroken(figure: str) -> str:
    return figure.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")


def _image(figure: Figure) -> str:
    svg = io.BytesIO()
    # A fixed salt and no date make the page the same each time it is built.
    with matplotlib.rc_context({"svg.hashsalt": "natded"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
