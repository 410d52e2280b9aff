"""Results, printed."""

from natded.analysis.text import aligned, conditions, interval, listing, percent
from natded.files import Record
from natded.search.shortest import SPACE


def print_sweep(summary: Record) -> None:
    groups = summary["groups"]
    for name, group in groups.items():
        seeds = ", ".join(map(str, group["seeds"]))
        named = conditions(listing(group["tracks"]), group["aids"], group["oracles"])
        print(f"{name}, seeds {seeds}, {named}. Means, with 95% across seeds:")
        print(aligned([(f"  {title}", interval(m)) for title, m in group["figures"].items()]))
    if any("Certified frontier, frozen" in group["figures"] for group in groups.values()):
        print(SPACE)
    for name, cause in summary["failed"].items():
        print(f"{name} failed: {cause}")


def print_evaluation(result: Record) -> None:
    how = f"{result['k']} at temperature {result['temperature']:g}"
    bins = [*result["by_length"].items(), ("all", result)]
    rows = [(length, f"{m['solved']} of {m['n']}", percent(m)) for length, m in bins]
    print(f"Attempts per theorem: {how if result['temperature'] else 'one, greedy'}")
    print(f"Logic: {result['logic']}; aids: {listing(result['aids'])}")
    print(aligned([("Lines", "Solved", "Rate (Wilson 95%)"), *rows]))
    if result["k"] > 1:
        print(f"Solved by one attempt each, on average: {result['solved_per_attempt']:.1f}")
    if "mean_lines" in result:
        print(f"Lines in a proof, on average: {result['mean_lines']:.1f}")
    if "lines_over_tableau" in result:
        print(f"Lines over tableau_lines: {interval(result['lines_over_tableau'], digits=2)}")
    for title, field in (("Errors", "errors"), ("Proofs by pruned length", "written_lengths")):
        print(f"{title}: {', '.join(f'{k}: {n}' for k, n in result[field].items()) or 'none'}")
