"""Study 1's published figures, beside those of a run."""

from collections.abc import Sequence

from natded.analysis.statistics import listing, percent
from natded.records import Record

_NOT_RUN = "not run"


def conditions(track: str, aids: Sequence[str], oracles: Sequence[str]) -> str:
    """What every figure must name."""
    return f"track: {track}; aids: {listing(aids)}; oracles: {listing(oracles)}"


def beside_study_1(summary: Record, metrics: Sequence[Record]) -> list[tuple[str, str, str]]:
    """Rows of (measure, this run, Study 1). Study 1's pools are its own generator's."""
    greedy, frontier = summary["greedy"], summary.get("frontier")
    rounds = [row for row in metrics if row["stage"] == "rl"]

    def solved(model: str, split: str) -> str:
        return percent(greedy[model][split]) if model in greedy else _NOT_RUN

    def by_round(field: str) -> str:
        counts = [str(row[field]) for row in rounds if field in row]
        return (
            ", ".join(counts if len(counts) <= 4 else [*counts[:2], "...", counts[-1]]) or _NOT_RUN
        )

    control = summary.get("random_legal")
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
        ("Transfer, random-legal", percent(control["transfer"]) if control else "no machine", ""),
        ("Targets in the pool", str(summary["data"]["sizes"]["rl_targets"]), "930"),
        ("Found by round", by_round("found_rl"), "65, 115, 134"),
        ("Found by round, frozen", by_round("found_frozen"), "75, 79, 82"),
        ("Found by round, past the cap", by_round("found_long_rl"), "62, 78, 91"),
        ("Written frontier P, before RL", str(frontier["P"]) if frontier else _NOT_RUN, "7"),
        ("Written frontier L, after RL", str(frontier["L"]) if frontier else _NOT_RUN, "8"),
        *(
            (f"{split}, {when}", solved(model, split), "")
            for split in greedy["pretrained"]
            for model, when in (("pretrained", "before RL"), ("rl", "after RL"))
            if split.startswith("eval_") or split.endswith("_clean")
        ),
    ]
