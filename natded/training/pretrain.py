"""Supervised training on the short proofs."""

from collections.abc import Sequence
from typing import NamedTuple

from natded import workers
from natded.errors import InputError
from natded.formats.batching import Example
from natded.model import devices
from natded.policies.learner import Params
from natded.policies.policy import Model
from natded.policies.registry import make_policy
from natded.settings import AIDS, Settings
from natded.training.corpus import corpus_of
from natded.training.evaluation import solve_rate
from natded.training.loading import find_model
from natded.training.run import Run
from natded.training.supervised import SupervisedTask, fit

_ARCHITECTURE = (
    *("format", "prefix", "top_down", "atoms"),
    *("layers", "width", "heads", "positions", *AIDS),
)


class Pretrained(NamedTuple):
    model: Model
    seconds: float


def pretrain(run: Run, settings: Settings, name: str = "pretrain") -> Pretrained:
    """Trains a model in the stage `name`, from where its checkpoints end."""
    policy = make_policy(settings.model, settings.data.logic)
    corpus = corpus_of(policy)

    def evaluate(params: Params) -> dict[str, float]:
        model = Model(policy, params)
        return {split: solve_rate(model, run.sample(split)) for split in ("heldout", "transfer")}

    def start() -> Params:
        train = settings.train
        sees_all = train.steps * train.batch > len(run.supervised)
        if sees_all and not devices.on_cpu() and workers.cores() > 2:
            corpus.prepare(run.supervised)
        return starting_weights(settings) if train.start else policy.init(settings.seed)

    def examples(chosen: Sequence[int]) -> list[Example]:
        return corpus.examples(run.supervised[at] for at in chosen)

    task = SupervisedTask(policy, start, len(run.supervised), examples, evaluate)
    params, seconds = fit(run, name, settings, task)
    return Pretrained(Model(policy, params), seconds)


def starting_weights(settings: Settings) -> Params:
    """The weights of `train.start`, which must be of this run's network."""
    model, theirs = find_model(settings.train.start)
    for key in _ARCHITECTURE:
        if (value := getattr(theirs.model, key)) != getattr(settings.model, key):
            raise InputError(f"train.start: that model has model.{key}={value}, unlike this run")
    return model.params
