"""Whether RL made new ability: certified frontiers, pass@k, and how likely its proofs were."""

import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from natded import hosts, workers
from natded.analysis.statistics import mean, pass_at, rate
from natded.logic.checker import Verdict
from natded.logic.pools import certify
from natded.logic.sequent import Sequent
from natded.model.policy import Model, Prover, Sampling
from natded.records import Record
from natded.training.corpus import corpus_of
from natded.training.evaluation import Tried, sequents_of, try_all
from natded.training.harvest import FRONTIER_PROOFS, Tally
from natded.training.run import Run, evenly

_FRONTIER, _DEEP = 7, 8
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
        sampled = _sampled(prover, sequents, attempts, run.settings.seed, _FRONTIER)
        for outcome, first, tried in zip(outcomes, greedy[name], sampled, strict=True):
            tallies[name].add(outcome["prompt"], [first, *tried.verdicts])
            outcome[name] = {"greedy": first.ok, "sampled": tried.solved}
    lowers = [r["lower"] for r in records] if "lower" in records[0] else _certify(sequents)
    for outcome, lower in zip(outcomes, lowers, strict=True):
        # A proof from outside the search's space could be shorter than its bound.
        written = (tally.shortest.get(outcome["prompt"], lower) for tally in tallies.values())
        outcome["lower"] = min(lower, *written)
    models = {name: _reach(outcomes, name, tally) for name, tally in tallies.items()}
    return {"attempts": attempts, "pool": frontier(lowers), "models": models}, outcomes


def frontier(lengths: Sequence[int]) -> int:
    """The greatest n such that enough of the theorems need at least n lines."""
    return sorted(lengths)[-FRONTIER_PROOFS] if len(lengths) >= FRONTIER_PROOFS else 0


def pass_curves(run: Run, models: Mapping[str, Model]) -> Record:
    """pass@k on an even sample of transfer, with intervals over its theorems."""
    most, records = run.settings.measure.k, run.sample("transfer", run.settings.measure.theorems)
    ks = sorted({most, *(2**power for power in range(most.bit_length()))})
    curves = {}
    for name, model in models.items():
        solved = [
            t.solved for t in _sampled(model, sequents_of(records), most, run.settings.seed, _DEEP)
        ]
        points = [mean([pass_at(k, count, most) for count in solved], most=1) for k in ks]
        points = [{key: point[key] for key in point if key != "values"} for point in points]
        curves[name] = {"solved": solved, "curve": points}
    return {"k": ks, "theorems": [record["name"] for record in records], "models": curves}


def likelihoods(run: Run, models: Mapping[str, Model], harvest: Sequence[Record]) -> list[Record]:
    """Harvested proofs, each with its log-probability under each model."""
    records = evenly(harvest, run.settings.measure.proofs or len(harvest))
    scores = {name: log_probabilities(model, records) for name, model in models.items()}
    return [
        record | {"log_probability": {name: scores[name][at] for name in models}}
        for at, record in enumerate(records)
    ]


def log_probabilities(model: Model, records: Sequence[Record]) -> list[float | None]:
    """The log-probability of writing each checked proof, or None where the model cannot."""
    corpus = corpus_of(model.policy)
    encoded = [corpus.examples([(record["prompt"], record["proof"])]) for record in records]
    scores = iter(model.policy.score(model.params, [e for examples in encoded for e in examples]))
    return [float(sum(itertools.islice(scores, len(e)))) if e else None for e in encoded]


def likelihood_by_length(records: Sequence[Record]) -> Record:
    """The quartiles of the log-probabilities, by model and pruned length."""
    bins: dict[str, dict[int, list[float]]] = collections.defaultdict(dict)
    for record in sorted(records, key=lambda record: record["n_lines"]):
        for name, score in record["log_probability"].items():
            if score is not None:
                bins[name].setdefault(record["n_lines"], []).append(score)
    return {
        name: {
            str(lines): {
                "n": len(scores),
                "quartiles": np.percentile(scores, [25, 50, 75]).tolist(),
            }
            for lines, scores in by_length.items()
        }
        for name, by_length in bins.items()
    }


def _sampled(prover: Prover, sequents: Sequence[Sequent], k: int, *seed: int) -> Iterator[Tried]:
    # Neither way to end an attempt early loses a proof, and nothing is learnt from these.
    sampling = Sampling(prover.max_steps, k, 1.0, seed, give_up=True, dead_ends=True)
    for chunk in sampling.chunks(sequents):
        yield from try_all(prover, *chunk)


@hosts.once
def _certify(sequents: Sequence[Sequent]) -> list[int]:
    if len(sequents) <= _CERTIFIED_AT_ONCE:
        return certify(sequents)
    chunks = ((sequents[at : at + 50],) for at in range(0, len(sequents), 50))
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
