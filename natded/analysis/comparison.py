"""Several runs, compared: means over seeds, and paired tests on the same theorems."""

import collections
import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from natded.analysis.statistics import mean, paired
from natded.records import Record
from natded.versions import FORMAT_VERSION

_SHOWN = {
    "pretrained": "frozen",
    "replay": "replay-only",
    "rl": "after RL",
    "random_legal": "random-legal",
}


class Results(NamedTuple):
    """What a finished workdir holds. `settings` are by dotted key."""

    settings: Record
    summary: Record
    metrics: Sequence[Record]
    outcomes: Sequence[Record] = ()


Groups = dict[str, list[Results]]


def grouped(runs: Sequence[Results]) -> Groups:
    """The runs that differ in seed alone, under a label. A repeated run counts once."""
    groups: dict[tuple[tuple[str, object], ...], dict[int, Results]] = {}
    for run in runs:
        kept = {k: v for k, v in run.settings.items() if not k.startswith(("seed", "sweep."))}
        key = tuple((kept | {"name": run.summary["name"], "rounds": run.summary["rounds"]}).items())
        groups.setdefault(key, {})[run.summary["seed"]] = run
    labelled = {}
    for key, by_seed in groups.items():
        name = dict(key)["name"]
        namesakes = [dict(other) for other in groups if dict(other)["name"] == name]
        own = [f"{k}={v}" for k, v in key if any(other[k] != v for other in namesakes)]
        labelled[" ".join([str(name), *own])] = [by_seed[seed] for seed in sorted(by_seed)]
    return labelled


def compare(groups: Groups) -> Record:
    """The figures of each group, and the tests within and between them."""
    tests = [
        _test(f"{name}: after RL", _SHOWN[control], _solved(runs, "rl"), _solved(runs, control))
        for name, runs in groups.items()
        for control in ("pretrained", "replay")
    ]
    final = {
        name: _solved(runs, "rl") or _solved(runs, "pretrained") for name, runs in groups.items()
    }
    tests += [_test(a, b, final[a], final[b]) for a, b in itertools.combinations(groups, 2)]
    return {
        "format_version": FORMAT_VERSION,
        "groups": {name: _group(runs) for name, runs in groups.items()},
        "paired": [test for test in tests if test],
    }


def _group(runs: Sequence[Results]) -> Record:
    values = collections.defaultdict(list)
    for name, value in itertools.chain.from_iterable(map(_figures, runs)):
        values[name].append(value)
    return {
        "seeds": [run.summary["seed"] for run in runs],
        "tracks": sorted({run.summary.get("track", "none") for run in runs}),
        "aids": sorted({aid for run in runs for aid in run.summary["aids"]}),
        "oracles": sorted({name for run in runs for name in run.summary.get("oracles", ())}),
        "hardware": sorted({run.summary["hardware"] for run in runs}),
        "figures": {
            name: mean(found, most=100 if "%" in name else math.inf)
            for name, found in values.items()
        },
    }


def _figures(run: Results) -> Iterator[tuple[str, float]]:
    summary = run.summary
    for name, measures in summary.get("models", {}).items():
        yield f"Correct derivations, {name} (%)", 100 * measures["correct_derivation"]
        yield f"Token accuracy, {name} (%)", 100 * measures["token_accuracy"]
    models = summary.get("greedy", {}) | {"random_legal": summary.get("random_legal", {})}
    for split in models.get("pretrained", ()):
        for name, shown in _SHOWN.items():
            if split in models.get(name, ()) and split != "rl_targets":
                yield f"Greedy on {split}, {shown} (%)", 100 * models[name][split]["rate"]
    reach = summary.get("certified", {}).get("models", {})
    for field, title in (
        ("frontier", "Certified frontier"),
        ("written_frontier", "Written frontier"),
    ):
        yield from ((f"{title}, {_SHOWN[n]}", reach[n][field]) for n in _SHOWN if n in reach)
    for name, found in summary.get("pass_at_k", {}).get("models", {}).items():
        for at in dict.fromkeys([0, len(found["curve"]) - 1]):
            k = summary["pass_at_k"]["k"][at]
            yield f"pass@{k}, {_SHOWN[name]} (%)", 100 * found["curve"][at]["mean"]
    yield "Minutes of training", sum(summary["seconds"].values()) / 60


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
    gaps = [
        [ours[s][p] - theirs[s][p] for p in ours[s] if p in theirs[s]] for s in ours if s in theirs
    ]
    points = [100 * statistics.fmean(gap) for gap in gaps if gap]
    test = paired([left[prompt] for prompt in both], [right[prompt] for prompt in both])
    return {"first": first, "second": second, **test} | (
        {"points": mean(points, -100, 100)} if points else {}
    )
