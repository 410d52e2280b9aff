"""Gradient steps, for pretraining and RL alike."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from natded import workers
from natded.errors import InputError
from natded.formats.batching import micro_batches
from natded.model import devices
from natded.model.policy import Params
from natded.settings import TrainSettings

# Sums over the answers of a batch.
Loss = Callable[[Params, Any], jax.Array]


class TrainState(NamedTuple):
    """`zeros` is the memory in which the next step sums its loss and gradient."""

    params: Params
    optimizer: Any
    zeros: Any

    @property
    def stored(self) -> dict[str, Any]:
        return {"params": self.params, "optimizer": self.optimizer}


class Trainer:
    """Accumulates the gradient of a batch over micro-batches of similar length."""

    def __init__(self, loss: Loss, settings: TrainSettings, *, few_rows: bool = False) -> None:
        compiled = functools.partial(devices.compiled, few_rows=few_rows)
        self._shapes = devices.shapes(settings.micro_tokens)
        self._optimizer = _optimizer(settings)
        self._loss_and_gradient = jax.value_and_grad(loss)
        self._gradient = compiled(self._loss_and_gradient)
        self._accumulate = compiled(self._accumulated, donate_argnums=0)
        self._start = compiled(self._started)
        self._update = compiled(self._updated, donate_argnums=(0, 1))

    def start(self, params: Params) -> TrainState:
        """A state with a copy of `params`, since each step reuses the memory of its state."""
        return self._start(params)

    def step(
        self, state: TrainState, examples: Sequence[Any], rate: float
    ) -> tuple[TrainState, jax.Array]:
        """One update on every host's `examples`. Gives the state, and the mean loss per answer.

        An accelerator is still at work when this returns, so the host can prepare the next.
        """
        total, answers = state.zeros, 0
        batches = (batch for _, batch in micro_batches(examples, self._shapes))
        if devices.is_one_cpu():
            # Summing in order keeps the result independent of the threads' timing.
            jobs = ((state.params, batch) for batch in batches)
            for part, count in workers.in_order(devices.threads(), self._finished_gradient, jobs):
                total, answers = _add(total, part), answers + count
        else:
            for batch in batches:
                total = self._accumulate(total, state.params, devices.shard(batch))
                answers += int(np.count_nonzero(batch.answers))
        total, count = devices.sum_over_hosts((total, np.float32(answers)))
        if not count:
            raise InputError("model.max_prompt: the model can take no proof of a whole batch")
        return self._update(state[:2], total, count, np.float32(rate))

    def _started(self, params: Params) -> TrainState:
        zeros = jax.tree.map(jnp.zeros_like, (np.float32(0), params))
        return TrainState(jax.tree.map(jnp.copy, params), self._optimizer.init(params), zeros)

    def _finished_gradient(self, params: Params, batch: Any) -> tuple[Any, Any]:
        return jax.block_until_ready(self._gradient(params, batch)), np.count_nonzero(batch.answers)

    def _accumulated(self, total: Any, params: Params, batch: Any) -> Any:
        return jax.tree.map(jnp.add, total, self._loss_and_gradient(params, batch))

    def _updated(
        self, state: tuple[Params, Any], total: Any, answers: jax.Array, rate: jax.Array
    ) -> tuple[TrainState, jax.Array]:
        (params, optimizer), (loss, gradient) = state, jax.tree.map(lambda x: x / answers, total)
        updates, optimizer = self._optimizer.update(gradient, optimizer, params)
        params = jax.tree.map(lambda p, u: p + rate * u, params, updates)
        return TrainState(params, optimizer, jax.tree.map(jnp.zeros_like, total)), loss


@functools.lru_cache(maxsize=8)
def make_trainer(loss: Loss, settings: TrainSettings, *, few_rows: bool) -> Trainer:
    """Equal arguments share one trainer, and so its compiled code."""
    return Trainer(loss, settings, few_rows=few_rows)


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
    elif settings.optimizer == "adam":
        core = optax.adam(1.0)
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
