"""Could the pretrained model have done it? pass@k, and how likely RL's proofs were."""

import collections
import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from natded.analysis.frontier import sampled
from natded.analysis.statistics import mean, pass_at
from natded.data.records import sequents_of
from natded.files import Record
from natded.policies.policy import Model
from natded.training.corpus import corpus_of
from natded.training.run import Run, evenly

# Tells this random stream from the others that share the run's seed.
_PASS_AT_K = 8


def pass_curves(run: Run, models: Mapping[str, Model]) -> Record:
    """pass@k on an even sample of transfer, with intervals over its theorems."""
    most, records = run.settings.measure.k, run.sample("transfer", run.settings.measure.theorems)
    ks = sorted({most, *(2**power for power in range(most.bit_length()))})
    curves = {}
    for name, model in models.items():
        results = sampled(model, sequents_of(records), most, run.settings.seed, _PASS_AT_K)
        solved = [judged.solved for judged in results]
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
    encoded = [corpus.examples([record["proof"]]) for record in records]
    scores = iter(model.policy.score(model.params, [e for examples in encoded for e in examples]))
    return [float(sum(itertools.islice(scores, len(e)))) if e else None for e in encoded]


def likelihood_by_length(records: Sequence[Record]) -> Record:
    """The quartiles of the log-probabilities, by model and pruned length."""
    bins: dict[str, dict[int, list[float]]] = collections.defaultdict(dict)
    for record in sorted(records, key=lambda record: record["n_lines"]):
        for name, score in record["log_probability"].items():
            if score is not None:
                bins[name].setdefault(record["n_lines"], []).append(score)

    def spread(scores: list[float]) -> Record:
        return {"n": len(scores), "quartiles": np.percentile(scores, [25, 50, 75]).tolist()}

    return {name: {str(n): spread(bins[name][n]) for n in bins[name]} for name in bins}
