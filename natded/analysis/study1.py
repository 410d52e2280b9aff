"""How a run on Study 1's task is shown, with that study's published figures beside its own."""

from collections.abc import Iterator, Sequence

from natded.analysis.comparison import SHOWN, UNLEARNT
from natded.analysis.curves import draw_comparison
from natded.analysis.graphs import draw_graphs
from natded.analysis.plotting import MODELS
from natded.analysis.report import PAGES, render
from natded.analysis.results import Results
from natded.analysis.text import aligned, conditions, interval, percent
from natded.files import Record
from natded.logic.export.drawing import draw_proof, pretty_sequent
from natded.logic.proof import parse_proof, sequent_of
from natded.search.shortest import SPACE

_NOT_RUN = "not run"


def page(run: Results) -> str:
    summary = run.summary
    proofs = [parse_proof(record["proof"]) for record in summary["samples"]]
    return render(
        PAGES / "run.html",
        run=summary,
        models={name: shown for name, (shown, _) in MODELS.items()},
        table=beside_study_1(summary, run.metrics),
        graphs=draw_graphs(run),
        samples={pretty_sequent(sequent_of(p)): draw_proof(sequent_of(p), p) for p in proofs},
    )


def printed(run: Results) -> Iterator[str]:
    summary = run.summary
    yield f"{summary['name']}, {conditions(summary['track'], summary['aids'], summary['oracles'])}"
    heading = "Greedy, Wilson 95%", summary["name"], "Study 1"
    yield aligned([heading, *beside_study_1(summary, run.metrics)])
    for control, test in summary.get("paired", {}).items():
        counts = f"{test['wins']} wins and {test['losses']} losses in {test['n']}"
        yield f"Transfer against the {control} control: {counts}, p = {test['p']:.2g}"
    if models := summary.get("certified", {}).get("models"):
        both = (f"{n} {m['frontier']} ({m['written_frontier']})" for n, m in models.items())
        yield f"Certified (and written) frontier on transfer: {', '.join(both)}\n{SPACE}"


def figures(run: Results) -> Iterator[tuple[str, float]]:
    """What a comparison averages over seeds."""
    summary = run.summary
    models = summary["greedy"] | {name: summary.get(name, {}) for name in UNLEARNT}
    for split in models["pretrained"]:
        for name, shown in SHOWN.items():
            if split in models.get(name, ()) and split != "rl_targets":
                yield f"Greedy on {split}, {shown} (%)", 100 * models[name][split]["rate"]
    reach = summary.get("certified", {}).get("models", {})
    titles = {"frontier": "Certified frontier", "written_frontier": "Written frontier"}
    for field, title in titles.items():
        yield from ((f"{title}, {SHOWN[n]}", reach[n][field]) for n in SHOWN if n in reach)
    for name, found in summary.get("pass_at_k", {}).get("models", {}).items():
        for at in dict.fromkeys([0, len(found["curve"]) - 1]):
            k = summary["pass_at_k"]["k"][at]
            yield f"pass@{k}, {SHOWN[name]} (%)", 100 * found["curve"][at]["mean"]


compared = draw_comparison


def beside_study_1(summary: Record, metrics: Sequence[Record]) -> list[tuple[str, str, str]]:
    """Rows of (measure, this run, Study 1). Study 1's pools are its own generator's."""
    greedy, frontier = summary["greedy"], summary.get("frontier", {})
    rounds = [row for row in metrics if row["stage"] == "rl"]

    def solved(model: str, split: str) -> str:
        return percent(greedy[model][split]) if model in greedy else _NOT_RUN

    def by_round(field: str) -> str:
        counts = [str(row[field]) for row in rounds if field in row]
        shown = counts if len(counts) <= 4 else [*counts[:2], "...", counts[-1]]
        return ", ".join(shown) or _NOT_RUN

    at_seven = greedy["pretrained"]["transfer"]["by_length"].get("7")
    return [
        ("Held-out, before RL", solved("pretrained", "heldout"), "99.55%"),
        ("Held-out, after RL", solved("rl", "heldout"), ""),
        ("Length 7, before RL", percent(at_seven) if at_seven else "none posed", "25%"),
        ("Targets, before RL", solved("pretrained", "rl_targets"), "4.5%"),
        ("Targets, after RL", solved("rl", "rl_targets"), "14.5%"),
        ("Transfer, before RL (frozen)", solved("pretrained", "transfer"), "4.9%"),
        ("Transfer, replay-only", solved("replay", "transfer"), "4.0%"),
        ("Transfer, after RL", solved("rl", "transfer"), "10.4%"),
        *_beside_unlearnt(summary),
        ("Targets in the pool", str(summary["data"]["sizes"]["rl_targets"]), "930"),
        ("Found by round", by_round("found_rl"), "65, 115, 134"),
        ("Found by round, frozen", by_round("found_frozen"), "75, 79, 82"),
        ("Found by round, past the cap", by_round("found_long_rl"), "62, 78, 91"),
        ("Written frontier P, before RL", str(frontier.get("P", _NOT_RUN)), "7"),
        ("Written frontier L, after RL", str(frontier.get("L", _NOT_RUN)), "8"),
        *(
            (f"{split}, {when}", solved(model, split), "")
            for split in greedy["pretrained"]
            for model, when in (("pretrained", "before RL"), ("rl", "after RL"))
            if split.startswith("eval_") or split.endswith("_clean")
        ),
    ]


def _beside_unlearnt(summary: Record) -> Iterator[tuple[str, str, str]]:
    """On the machine, what provers with no network do, and whose proofs are shorter."""
    for name in filter(summary.get, UNLEARNT):
        yield f"Transfer, {UNLEARNT[name]}", percent(summary[name]["transfer"]), ""
    for name, found in summary.get("lines_over_tableau", {}).items():
        yield f"Lines over the tableau's, {SHOWN[name]}", interval(found, digits=2), ""
