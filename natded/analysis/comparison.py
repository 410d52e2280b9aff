"""Several runs, compared: means over seeds, and paired tests on the same theorems."""

import collections
import itertools
import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence

from natded.analysis.results import Groups, Results
from natded.analysis.statistics import mean, paired
from natded.files import Record
from natded.versions import FORMAT_VERSION

UNLEARNT = {"random_legal": "random-legal", "rule_list": "rule list", "tableau": "tableau"}
SHOWN = {"pretrained": "frozen", "replay": "replay-only", "rl": "after RL"} | UNLEARNT


# Gives the named figures of one run.
Figures = Callable[[Results], Iterable[tuple[str, float]]]


def compare(groups: Groups, figures: Figures) -> Record:
    """The figures of each group, and the tests within and between them."""
    tests = [
        _test(f"{name}: after RL", SHOWN[control], _solved(runs, "rl"), _solved(runs, control))
        for name, runs in groups.items()
        for control in ("pretrained", "replay")
    ]
    final = {n: _solved(runs, "rl") or _solved(runs, "pretrained") for n, runs in groups.items()}
    tests += [_test(a, b, final[a], final[b]) for a, b in itertools.combinations(groups, 2)]
    return {
        "format_version": FORMAT_VERSION,
        "groups": {name: _group(runs, figures) for name, runs in groups.items()},
        "paired": [test for test in tests if test],
    }


def _group(runs: Sequence[Results], figures: Figures) -> Record:
    values = collections.defaultdict(list)
    for run in runs:
        for name, value in figures(run):
            values[name].append(value)
        values["Minutes of training"].append(sum(run.summary["seconds"].values()) / 60)
    return {
        "seeds": [run.summary["seed"] for run in runs],
        "tracks": sorted({run.summary.get("track", "none") for run in runs}),
        "aids": sorted({aid for run in runs for aid in run.summary["aids"]}),
        "oracles": sorted({name for run in runs for name in run.summary.get("oracles", ())}),
        "hardware": sorted({run.summary["hardware"] for run in runs}),
        "figures": {n: mean(v, most=100 if "%" in n else math.inf) for n, v in values.items()},
    }


_Solved = Mapping[int, Mapping[str, bool]]


def _solved(runs: Sequence[Results], model: str) -> _Solved:
    """By seed and then by theorem, whether `model` proves it greedily."""
    return {
        run.summary["seed"]: {o["prompt"]: o[model]["greedy"] for o in run.outcomes}
        for run in runs
        if run.outcomes and model in run.outcomes[0]
    }


def _test(first: str, second: str, ours: _Solved, theirs: _Solved) -> Record | None:
    """A sign test in which each theorem counts once, and the difference seed by seed."""

    def by_theorem(solved: _Solved) -> dict[str, float]:
        found = collections.defaultdict(list)
        for prompt, outcome in itertools.chain.from_iterable(s.items() for s in solved.values()):
            found[prompt].append(outcome)
        return {prompt: statistics.fmean(outcomes) for prompt, outcomes in found.items()}

    left, right = by_theorem(ours), by_theorem(theirs)
    if not (both := [prompt for prompt in left if prompt in right]):
        return None
    seeds = [seed for seed in ours if seed in theirs]
    gaps = [[ours[s][p] - theirs[s][p] for p in ours[s] if p in theirs[s]] for s in seeds]
    points = [100 * statistics.fmean(gap) for gap in gaps if gap]
    test = paired([left[prompt] for prompt in both], [right[prompt] for prompt in both])
    difference = {"points": mean(points, -100, 100)} if points else {}
    return {"first": first, "second": second} | test | difference
