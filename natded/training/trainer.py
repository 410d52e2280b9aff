"""Gradient steps, for pretraining and RL alike."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from natded import workers
from natded.errors import InputError
from natded.formats.batching import Example, micro_batches
from natded.model import devices
from natded.model.policy import Params, Policy
from natded.settings import TrainSettings


class TrainState(NamedTuple):
    params: Params
    optimizer: Any


class Trainer:
    """Accumulates the gradient of a batch over micro-batches of similar length."""

    def __init__(self, policy: Policy, settings: TrainSettings) -> None:
        self._micro_tokens = settings.micro_tokens or devices.micro_tokens()
        self._optimizer = _optimizer(settings)
        self._gradient = jax.jit(jax.value_and_grad(policy.loss))
        self._init = jax.jit(self._optimizer.init)
        self._update = jax.jit(self._updated)

    def start(self, params: Params) -> TrainState:
        return TrainState(params, self._init(params))

    def step(
        self, state: TrainState, examples: Sequence[Example], rate: float
    ) -> tuple[TrainState, float]:
        """The state after one update, and the mean loss per answer before it."""
        if not examples:
            raise InputError("model.max_prompt: the model can take no proof of a whole batch")
        batches = list(micro_batches(examples, self._micro_tokens))
        answers = sum(np.count_nonzero(batch.answers) for batch in batches)
        jobs = ((state.params, batch) for batch in batches)
        # Summing in order keeps the result independent of the threads' timing.
        parts = workers.in_order(devices.threads(), self._finished_gradient, jobs)
        loss, gradient = functools.reduce(_add, parts)
        state = self._update(state, gradient, np.float32(answers), np.float32(rate))
        return state, float(loss) / answers

    def _finished_gradient(self, params: Params, batch: Example) -> Any:
        return jax.block_until_ready(self._gradient(params, batch))

    def _updated(
        self, state: TrainState, gradient: Params, answers: jax.Array, rate: jax.Array
    ) -> TrainState:
        mean = jax.tree.map(lambda g: g / answers, gradient)
        updates, optimizer = self._optimizer.update(mean, state.optimizer, state.params)
        return TrainState(jax.tree.map(lambda p, u: p + rate * u, state.params, updates), optimizer)


@functools.lru_cache(maxsize=8)
def make_trainer(policy: Policy, settings: TrainSettings) -> Trainer:
    """Equal arguments share one trainer, and so its compiled code."""
    return Trainer(policy, settings)


def learning_rate(step: int, steps: int, warmup: int, peak: float, final: float) -> float:
    """A linear warm-up to `peak`, then a cosine to `final`."""
    if step < warmup:
        return peak * (step + 1) / warmup
    progress = (step - warmup) / max(steps - warmup, 1)
    return final + (peak - final) * (1 + math.cos(math.pi * progress)) / 2


@functools.partial(jax.jit, donate_argnums=0)
def _add(total: Any, part: Any) -> Any:
    return jax.tree.map(jnp.add, total, part)


def _optimizer(settings: TrainSettings) -> optax.GradientTransformation:
    """The optimiser at rate 1. Each step scales it, so a new schedule compiles nothing."""
    decay = settings.weight_decay
    if settings.optimizer == "muon":
        core = optax.contrib.muon(
            1.0,
            weight_decay=decay,
            adam_b2=0.95,
            consistent_rms=0.2,
            muon_weight_dimension_numbers=_block_matrices,
        )
    else:
        core = optax.adamw(1.0, 0.9, 0.95, weight_decay=decay, mask=_matrices)
    return optax.chain(optax.clip_by_global_norm(settings.clip), core)


def _matrices(params: Any) -> Any:
    return jax.tree.map(lambda weight: weight.ndim > 1, params)


def _block_matrices(params: Any) -> Any:
    """Muon takes the matrices of the blocks and the pointer, and leaves the rest to Adam."""

    def dimensions(path: tuple[Any, ...], weight: jax.Array) -> Any:
        inside = (
            weight.ndim == 2 and path[0].key in ("blocks", "pointer") and path[-1].key == "kernel"
        )
        return optax.contrib.MuonDimensionNumbers() if inside else None

    return jax.tree.map_with_path(dimensions, params)
