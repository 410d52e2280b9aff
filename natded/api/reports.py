"""Reports, rebuilt from what workdirs hold."""

from collections.abc import Sequence
from pathlib import Path

from natded.analysis.report import Results, render_report
from natded.errors import InputError
from natded.messages import say
from natded.records import PathLike, read_json, read_records, replacing
from natded.workdir import Workdir, check_version


def report(workdir: PathLike, *others: PathLike, out: PathLike | None = None) -> Path:
    """Rebuilds the page of a run, or compares several, and returns the page's path.

    By default the page is report/index.html in the first workdir, or
    report/comparison.html there if `others` are given.
    """
    runs = [stored_results(Workdir(root)) for root in (workdir, *others)]
    page = Workdir(workdir).report
    page = Path(out) if out else page.with_name("comparison.html") if others else page
    write_report(page, runs)
    return page


def stored_results(workdir: Workdir) -> Results:
    workdir.settings()
    if not workdir.summary.exists():
        raise InputError(f"{workdir.root}: no summary.json yet; let its training finish first")
    summary = read_json(workdir.summary)
    check_version(summary, workdir.summary)
    rows = read_records(workdir.metrics)
    # Rounds that ran after the summary was written belong to the next one.
    return Results(summary, [row for row in rows if row.get("round", 0) <= summary["rounds"]])


def write_report(page: Path, runs: Sequence[Results]) -> None:
    html = render_report(runs)
    page.parent.mkdir(exist_ok=True)
    with replacing(page) as file:
        file.write(html)
    say(f"The report is {page}")
