"""The certified frontier: how many lines the hardest theorems that a model proves must need."""

import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence

from natded import workers
from natded.analysis.statistics import rate
from natded.data.certified_pools import certify
from natded.data.records import sequents_of
from natded.files import Record
from natded.logic.checker import Verdict
from natded.logic.sequent import Sequent
from natded.policies.policy import Prover, Sampling
from natded.settings import DataSettings
from natded.training.evaluation import Judged, try_all
from natded.training.harvest import FRONTIER_PROOFS, Tally
from natded.training.run import Run

# Tells this random stream from the others that share the run's seed.
_FRONTIER = 7
_CERTIFIED_AT_ONCE = 500


def certified(
    run: Run, provers: Mapping[str, Prover], greedy: Mapping[str, Sequence[Verdict]]
) -> tuple[Record, list[Record]]:
    """What each prover does on transfer at equal attempts, and the outcome for each theorem."""
    records, attempts = run.records("transfer"), run.settings.measure.attempts
    sequents = sequents_of(records)
    outcomes = [{"name": record["name"], "prompt": record["prompt"]} for record in records]
    tallies = {name: Tally() for name in provers}
    for name, prover in provers.items():
        results = sampled(prover, sequents, attempts, run.settings.seed, _FRONTIER)
        for outcome, first, judged in zip(outcomes, greedy[name], results, strict=True):
            tallies[name].add(outcome["prompt"], [first, *judged.verdicts])
            outcome[name] = {"greedy": first.ok, "sampled": judged.solved}
    if "lower" in records[0]:
        lowers = [record["lower"] for record in records]
    else:
        lowers = _certify(sequents, run.settings.data)
    for outcome, lower in zip(outcomes, lowers, strict=True):
        # A proof from outside the search's space could be shorter than its bound.
        written = (tally.shortest.get(outcome["prompt"], lower) for tally in tallies.values())
        outcome["lower"] = min(lower, *written)
    models = {name: _reach(outcomes, name, tally) for name, tally in tallies.items()}
    return {"attempts": attempts, "pool": frontier(lowers), "models": models}, outcomes


def frontier(lengths: Sequence[int]) -> int:
    """The greatest n such that enough of the theorems need at least n lines."""
    return sorted(lengths)[-FRONTIER_PROOFS] if len(lengths) >= FRONTIER_PROOFS else 0


def sampled(prover: Prover, sequents: Sequence[Sequent], k: int, *seed: int) -> Iterator[Judged]:
    # Neither way to end an attempt early loses a proof, and nothing is learnt from these.
    sampling = Sampling(prover.max_steps, k, 1.0, seed, give_up=True, dead_ends=True)
    for chunk in sampling.chunks(sequents):
        yield from try_all(prover, *chunk)


def _certify(sequents: Sequence[Sequent], data: DataSettings) -> list[int]:
    if len(sequents) <= _CERTIFIED_AT_ONCE:
        return certify(sequents, data)
    chunks = ((sequents[at : at + 50], data) for at in range(0, len(sequents), 50))
    with workers.processes() as pool:
        return list(itertools.chain(*workers.in_order(pool, certify, chunks)))


def _reach(outcomes: Sequence[Record], name: str, tally: Tally) -> Record:
    bins = collections.defaultdict(list)
    for outcome in sorted(outcomes, key=lambda outcome: outcome["lower"]):
        bins[str(outcome["lower"])].append(outcome["prompt"] in tally.shortest)
    return {
        "frontier": frontier([o["lower"] for o in outcomes if o["prompt"] in tally.shortest]),
        "frontier_greedy": frontier([o["lower"] for o in outcomes if o[name]["greedy"]]),
        "written_frontier": tally.frontier,
        "by_length": {length: rate(solved) for length, solved in bins.items()},
    }
