"""Supervised training on the short proofs."""

from typing import NamedTuple

import jax

from natded import hosts, workers
from natded.errors import InputError
from natded.model import devices
from natded.model.policy import Model, Params
from natded.model.registry import make_policy
from natded.settings import Settings
from natded.training.corpus import corpus_of
from natded.training.evaluation import solve_rate
from natded.training.fitting import Course, fit
from natded.training.run import Run
from natded.training.stored import find_model

_ARCHITECTURE = (
    *("format", "prefix", "top_down", "atoms"),
    *("layers", "width", "heads", "positions", "lookback", "echo", "tree"),
)


class Pretrained(NamedTuple):
    model: Model
    seconds: float


def pretrain(run: Run, settings: Settings, name: str = "pretrain") -> Pretrained:
    """Trains a model in the stage `name`, from where its checkpoints end."""
    policy = make_policy(settings.model)
    corpus = corpus_of(policy)

    def evaluate(params: Params) -> dict[str, float]:
        return {
            s: solve_rate(Model(policy, params), run.sample(s)) for s in ("heldout", "transfer")
        }

    def start() -> Params:
        train = settings.train
        sees_all = train.steps * train.batch > len(run.supervised)
        if sees_all and not devices.on_cpu() and workers.cores() > 2:
            corpus.prepare(run.supervised)
        return starting_weights(settings) if train.start else policy.init(settings.seed)

    course = Course(
        policy,
        start,
        len(run.supervised),
        lambda chosen: corpus.examples(map(run.supervised.__getitem__, chosen)),
        evaluate,
    )
    params, seconds = fit(run, name, settings, course)
    return Pretrained(Model(policy, params), seconds)


@hosts.once
def starting_weights(settings: Settings) -> Params:
    """The weights of `train.start`, which must be of this run's network."""
    model, theirs = find_model(settings.train.start)
    for key in _ARCHITECTURE:
        if (value := getattr(theirs.model, key)) != getattr(settings.model, key):
            raise InputError(
                f"train.start: that model has model.{key}={value}, and this run does not"
            )
    return jax.device_get(model.params)  # type: ignore[no-any-return]
