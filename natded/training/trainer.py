"""Gradient steps, for pretraining and RL alike."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from natded import hosts, workers
from natded.errors import InputError
from natded.formats.batching import micro_batches
from natded.model import devices
from natded.policies.learner import Learner, Params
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

    def __init__(self, learner: Learner, loss: Loss, settings: TrainSettings) -> None:
        compiled = functools.partial(devices.compiled, few_rows=learner.few_rows)
        self._arguments = learner, loss, settings
        self._shapes = devices.shapes(settings.micro_tokens)
        self._optimizer = _optimizer(learner, settings)
        self._loss_and_gradient = jax.value_and_grad(loss)
        self._gradient = compiled(self._loss_and_gradient)
        self._accumulate = compiled(self._accumulated, donate_argnums=0)
        self._start = compiled(self._started)
        self._update = compiled(self._updated, donate_argnums=(0, 1))

    def __reduce__(self) -> tuple[Any, ...]:
        return Trainer, self._arguments

    def start(self, params: Params) -> TrainState:
        """A state with a copy of `params`, since each step reuses the memory of its state."""
        return self._start(params)

    def step(
        self, state: TrainState, examples: Sequence[Any], rate: float
    ) -> tuple[TrainState, jax.Array]:
        """One update on `examples`. Gives the state, and the mean loss per answer.

        An accelerator is still at work when this returns, so the host can prepare the next.
        """
        if hosts.at_work() == 1:
            total, answers = self._summed(state.zeros, state.params, examples)
        else:
            sums = hosts.spread(self._summed_share, state.params, examples)
            total, answers = jax.tree.map(lambda *parts: sum(parts), *sums)
        if not answers:
            raise InputError("model.max_prompt: the model can take no proof of a whole batch")
        return self._update(state[:2], total, np.float32(answers), np.float32(rate))

    def _summed(self, total: Any, params: Params, examples: Sequence[Any]) -> tuple[Any, int]:
        """Adds the loss and the gradient of `examples` to `total`, and counts their answers."""
        answers = 0
        batches = (batch for _, batch in micro_batches(examples, self._shapes))
        if devices.is_one_cpu():
            # Summing in order keeps the result independent of the threads' timing.
            jobs = ((params, batch) for batch in batches)
            for part, count in workers.in_order(devices.threads(), self._finished_gradient, jobs):
                total, answers = _add(total, part), answers + count
        else:
            for batch in batches:
                total = self._accumulate(total, params, devices.shard(batch))
                answers += int(np.count_nonzero(batch.answers))
        return total, answers

    def _summed_share(self, host: int, count: int, params: Params, examples: Sequence[Any]) -> Any:
        return jax.device_get(self._summed(_zeros(params), params, examples[host::count]))

    def _started(self, params: Params) -> TrainState:
        copied = jax.tree.map(jnp.copy, params)
        return TrainState(copied, self._optimizer.init(params), _zeros(params))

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


# Equal arguments share one trainer, and so its compiled code.
make_trainer = functools.lru_cache(maxsize=8)(Trainer)


def learning_rate(step: int, steps: int, warmup: int, peak: float, final: float) -> float:
    """A linear warm-up to `peak`, then a cosine to `final`."""
    if step < warmup:
        return peak * (step + 1) / warmup
    progress = (step - warmup) / max(steps - warmup, 1)
    return final + (peak - final) * (1 + math.cos(math.pi * progress)) / 2


def _zeros(params: Params) -> Any:
    """A loss and a gradient to sum into."""
    return jax.tree.map(jnp.zeros_like, (np.float32(0), params))


@functools.partial(jax.jit, donate_argnums=0)
def _add(total: Any, part: Any) -> Any:
    return jax.tree.map(jnp.add, total, part)


def _optimizer(learner: Learner, settings: TrainSettings) -> optax.GradientTransformation:
    """The optimiser at rate 1. Each step scales it, so a new schedule compiles nothing."""
    decay = settings.weight_decay
    if settings.optimizer == "muon":
        core = optax.contrib.muon(
            1.0,
            weight_decay=decay,
            adam_b2=0.95,
            consistent_rms=0.2,
            muon_weight_dimension_numbers=functools.partial(_for_muon, learner.hidden_matrices()),
        )
    elif settings.optimizer == "adam":
        core = optax.adam(1.0)
    else:
        core = optax.adamw(1.0, 0.9, 0.95, weight_decay=decay, mask=_matrices)
    return optax.chain(optax.clip_by_global_norm(settings.clip), core)


def _matrices(params: Any) -> Any:
    return jax.tree.map(lambda weight: weight.ndim > 1, params)


def _for_muon(hidden: set[tuple[Any, ...]], params: Any) -> Any:
    """Marks the `hidden` matrices for Muon. Optax leaves the unmarked weights to Adam."""

    def mark(path: tuple[Any, ...], _: jax.Array) -> Any:
        is_hidden = tuple(step.key for step in path) in hidden
        return optax.contrib.MuonDimensionNumbers() if is_hidden else None

    return jax.tree.map_with_path(mark, params)
