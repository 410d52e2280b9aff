"""What finished workdirs hold, alone and in groups."""

from collections.abc import Sequence
from typing import NamedTuple

from natded.data.records import read_records
from natded.files import Record
from natded.workdir import Workdir


class Results(NamedTuple):
    """What a finished workdir holds. `settings` are by dotted key."""

    settings: Record
    summary: Record
    metrics: Sequence[Record]
    outcomes: Sequence[Record] = ()


Groups = dict[str, list[Results]]


def read_results(workdir: Workdir) -> Results:
    settings, summary = workdir.settings(), workdir.read_summary()
    # Rounds that ran after the summary was written belong to the next one.
    rows = [r for r in read_records(workdir.metrics) if r.get("round", 0) <= summary["rounds"]]
    outcomes = read_records(workdir.outcomes) if workdir.outcomes.exists() else []
    return Results(settings.flat(), summary, rows, outcomes)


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
