"""Results, printed."""

from collections.abc import Sequence

from natded import hosts
from natded.analysis.statistics import interval, listing, percent
from natded.analysis.study1 import beside_study_1, conditions
from natded.logic.shortest import SPACE
from natded.records import Record
from natded.workdir import Workdir


@hosts.once
def print_run(name: str, root: str | None) -> None:
    # Matplotlib is slow to import, and printing an evaluation does without it.
    from natded.api.reports import stored_results  # noqa: PLC0415

    _, summary, metrics, _ = stored_results(Workdir.of(name, root))
    if "models" in summary:
        models = summary["models"]
        rows = [(m, *(f"{found[m]:.1%}" for found in models.values())) for m in models["copy"]]
        _print_table([("Greedy, on the test set", *models), *rows])
        if "decoder" in models:
            print(f"The decoder's aids: {listing(summary['aids'])}")
        return
    print(f"{summary['name']}, {conditions(summary['track'], summary['aids'], summary['oracles'])}")
    _print_table(
        [("Greedy, Wilson 95%", summary["name"], "Study 1"), *beside_study_1(summary, metrics)]
    )
    for control, test in summary.get("paired", {}).items():
        counts = f"{test['wins']} wins and {test['losses']} losses in {test['n']}"
        print(f"Transfer against the {control} control: {counts}, p = {test['p']:.2g}")
    if models := summary.get("certified", {}).get("models"):
        both = (f"{n} {m['frontier']} ({m['written_frontier']})" for n, m in models.items())
        print(f"Certified (and written) frontier on transfer: {', '.join(both)}\n{SPACE}")


def print_sweep(summary: Record) -> None:
    for name, group in summary["groups"].items():
        title = f"{name}, seeds {', '.join(map(str, group['seeds']))}"
        rows = [(f"  {figure}", interval(found)) for figure, found in group["figures"].items()]
        named = conditions(listing(group["tracks"]), group["aids"], group["oracles"])
        print(f"{title}, {named}. Means, with 95% across seeds:")
        _print_table(rows)
    if any(
        "Certified frontier, frozen" in group["figures"] for group in summary["groups"].values()
    ):
        print(SPACE)
    for name, cause in summary["failed"].items():
        print(f"{name} failed: {cause}")


def print_evaluation(result: Record) -> None:
    how = f"{result['k']} at temperature {result['temperature']:g}"
    bins = [*result["by_length"].items(), ("all", result)]
    rows = [(length, f"{m['solved']} of {m['n']}", percent(m)) for length, m in bins]
    print(f"Attempts per theorem: {how if result['temperature'] else 'one, greedy'}")
    print(f"Aids: {listing(result['aids'])}")
    _print_table([("Lines", "Solved", "Rate (Wilson 95%)"), *rows])
    if result["k"] > 1:
        print(f"Solved by one attempt each, on average: {result['solved_per_attempt']:.1f}")
    for title, field in (("Errors", "errors"), ("Proofs by pruned length", "written_lengths")):
        print(f"{title}: {', '.join(f'{k}: {n}' for k, n in result[field].items()) or 'none'}")


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
