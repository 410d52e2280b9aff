"""Reports, rebuilt from what workdirs hold."""

from collections.abc import Mapping
from pathlib import Path

from natded.analysis.comparison import Results, grouped
from natded.analysis.report import comparison_page, run_page
from natded.errors import InputError
from natded.messages import say
from natded.records import PathLike, check_writable, expanded, read_json, read_records, replacing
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
        runs += [stored_results(Workdir(root / n)) for n, error in members.items() if not error]
        failed |= {name: error for name, error in members.items() if error}
    alone = not others and not (expanded(workdir) / SWEEP).exists()
    page = Workdir(workdir).report
    page = expanded(out) if out else page.with_name("comparison.html") if others else page
    write_page(page, run_page(runs[0]) if alone else comparison_page(grouped(runs), failed))
    return page


def stored_results(workdir: Workdir) -> Results:
    settings, summary = workdir.settings(), workdir.read_summary()
    # Rounds that ran after the summary was written belong to the next one.
    rows = [r for r in read_records(workdir.metrics) if r.get("round", 0) <= summary["rounds"]]
    outcomes = read_records(workdir.outcomes) if workdir.outcomes.exists() else []
    return Results(settings.flat(), summary, rows, outcomes)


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
