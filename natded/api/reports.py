"""Reports, rebuilt from what workdirs hold."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from natded.analysis.comparison import compare
from natded.analysis.report import comparison_page
from natded.analysis.results import Results, grouped, read_results
from natded.api.studies import module_of
from natded.errors import InputError
from natded.files import PathLike, Record, check_writable, expanded, read_json, replacing
from natded.messages import say
from natded.versions import check_version
from natded.workdir import SWEEP, Workdir


def report(workdir: PathLike, *others: PathLike, out: PathLike | None = None) -> Path:
    """Rebuilds the page of a run or a sweep, or compares several, and returns the page's path.

    By default the page is report/index.html in the first workdir, or
    report/comparison.html there if `others` are given.
    """
    if out:
        check_writable(out, ".html", ".htm")
        if Path(out).suffix.lower() not in ("", ".html", ".htm"):
            raise InputError(f"{out}: a report is a web page; name it *.html")
    runs: list[Results] = []
    failed: dict[str, str] = {}
    for root in map(expanded, (workdir, *others)):
        members = _members(root) if (root / SWEEP).exists() else {".": ""}
        runs += [read_results(Workdir(root / n)) for n, error in members.items() if not error]
        failed |= {name: error for name, error in members.items() if error}
    alone = not others and not (expanded(workdir) / SWEEP).exists()
    page = Workdir(workdir).report
    page = expanded(out) if out else page.with_name("comparison.html") if others else page
    if alone:
        write_page(page, _shown_by(runs[0]).page(runs[0]))
    else:
        write_page(page, comparison_page(compare_runs(runs), _graphs(runs), failed))
    return page


def compare_runs(runs: Sequence[Results]) -> Record:
    return compare(grouped(runs), lambda run: _shown_by(run).figures(run))


def printed(name: str, root: PathLike | None) -> str:
    """A run's main results, as text."""
    run = read_results(Workdir.of(name, root))
    return "\n".join(_shown_by(run).printed(run))


def _graphs(runs: Sequence[Results]) -> dict[str, Any]:
    graphs: dict[str, Any] = {}
    for shown_by in dict.fromkeys(map(_shown_by, runs)):
        graphs |= shown_by.compared(grouped([run for run in runs if _shown_by(run) is shown_by]))
    return graphs


def _shown_by(run: Results) -> Any:
    return module_of(run.settings["study"], "report")


def write_page(page: Path, html: str) -> None:
    page.parent.mkdir(exist_ok=True)
    with replacing("-" if str(page) == "-" else page) as file:
        file.write(html)
    say(f"The report is {page}")


def _members(sweep: Path) -> Mapping[str, str]:
    """Each run of a sweep, with why it has no results, or else ""."""
    stored = read_json(sweep / SWEEP)
    check_version(stored, sweep / SWEEP)
    return {
        name: error or ("" if Workdir(sweep / name).summary.exists() else "it has not finished")
        for name, error in stored["runs"].items()
    }
