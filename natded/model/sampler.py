"""Batched sampling with a KV cache.

A prompt is prefilled once, however many samples share it. Samples then move
through caches of growing length, a fixed number of rows at a time. Finished
rows drop out between lengths, so batches stay full and few shapes compile.
A row's padding depends on its own prompt alone, so its batch cannot change it.
"""

import collections
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from natded.formats.base import END, PAD
from natded.formats.batching import Tokens, bucket, pad
from natded.model.blocks import KeyValues
from natded.model.decoder import Cache
from natded.model.devices import lanes, on_cpu
from natded.model.policy import Params, Sampling, pick

_STEP = 16


class _Row(NamedTuple):
    """A sample so far. `cache` stacks the keys and values of every layer."""

    tokens: Tokens
    cache: jax.Array
    start: int
    prompt: int
    attempt: int


class Sampler:
    def __init__(self, apply: Callable[..., tuple[jax.Array, Cache]]) -> None:
        """`apply(params, tokens, at, cache)` runs the decoder."""
        self._apply = apply
        self._rows = 8 if on_cpu() else 256
        self._prefill = jax.jit(self._prefill_rows)
        self._extend = jax.jit(self._extend_rows)

    def sample(
        self,
        params: Params,
        prompts: Mapping[int, Tokens],
        sampling: Sampling,
        is_lost: Callable[[int, list[int]], bool] = lambda prompt, written: False,
    ) -> dict[int, list[list[int]]]:
        """For each numbered prompt, the tokens of each attempt, through `END`.

        An attempt also stops at `max_steps`, and soon after it `is_lost`.
        """
        samples: dict[int, list[list[int]]] = {at: [[]] * sampling.k for at in prompts}
        order = sorted(prompts, key=lambda at: len(prompts[at]))

        def goes_on(row: _Row) -> bool:
            new = row.tokens[row.start :].tolist()[: sampling.max_steps]
            samples[row.prompt][row.attempt] = new[: new.index(END) + 1] if END in new else new
            return not (END in new or len(new) == sampling.max_steps or is_lost(row.prompt, new))

        def run(share: list[int]) -> None:
            self._write(params, self._prefilled(params, prompts, share), sampling, goes_on)

        lanes(run, order)
        return samples

    def _prefilled(
        self, params: Params, prompts: Mapping[int, Tokens], order: list[int]
    ) -> Iterator[_Row]:
        for length, group in itertools.groupby(order, lambda at: bucket(len(prompts[at]), _STEP)):
            while indices := list(itertools.islice(group, self._rows)):
                rows = [np.pad(prompts[at], (length - len(prompts[at]), 0)) for at in indices]
                caches = self._prefill(params, pad(rows, self._rows, length))
                for at, tokens, cache in zip(indices, rows, caches, strict=False):
                    yield _Row(tokens, cache, length, at, 0)

    def _write(
        self,
        params: Params,
        rows: Iterator[_Row],
        sampling: Sampling,
        goes_on: Callable[[_Row], bool],
    ) -> None:
        """Queues the rows by length, and extends a queue whenever it is full."""
        waiting: dict[int, list[_Row]] = collections.defaultdict(list)

        def add(row: _Row) -> None:
            waiting[len(row.tokens)].append(row)
            if len(waiting[len(row.tokens)]) == self._rows:
                advance(len(row.tokens))

        def advance(length: int) -> None:
            for row in filter(goes_on, self._advance(params, waiting.pop(length), sampling)):
                add(row)

        for row in rows:
            for attempt in range(sampling.k):
                add(row._replace(attempt=attempt))
        while waiting:
            advance(min(waiting))

    def _advance(self, params: Params, rows: list[_Row], sampling: Sampling) -> list[_Row]:
        length = len(rows[0].tokens)
        longer = bucket(length + 1, _STEP)
        draws = np.zeros((self._rows, longer - length), np.float32)
        if sampling.temperature:
            for at, row in enumerate(rows):
                draws[at] = sampling.draws(longer - length, row.prompt, row.attempt, length)
        tokens, caches = self._extend(
            params,
            pad([row.tokens for row in rows], self._rows, longer),
            [row.cache for row in rows] + [rows[0].cache] * (self._rows - len(rows)),
            draws,
            np.float32(sampling.temperature),
        )
        extended = zip(rows, np.asarray(tokens), caches, strict=False)
        return [row._replace(tokens=tokens, cache=cache) for row, tokens, cache in extended]

    def _prefill_rows(self, params: Params, tokens_BxT: jax.Array) -> list[jax.Array]:
        return _unstack(self._apply(params, tokens_BxT)[1])

    def _extend_rows(
        self,
        params: Params,
        tokens_BxT: jax.Array,
        caches: list[jax.Array],
        draws_BxN: jax.Array,
        temperature: jax.Array,
    ) -> tuple[jax.Array, list[jax.Array]]:
        """Writes the last N tokens, or stops once every row has ended."""
        total, count = tokens_BxT.shape[1], draws_BxN.shape[1]
        cache = _stack(caches, count)

        def step(state: tuple[Any, ...]) -> tuple[Any, ...]:
            done, tokens, cache, live_B = state
            at = total - count + done
            logits, cache = self._apply(params, tokens, at - 1, cache)
            chosen_B = pick(logits[:, 0], draws_BxN[:, done], temperature)
            tokens = tokens.at[:, at].set(jnp.where(live_B, chosen_B, PAD))
            return done + 1, tokens, cache, live_B & (chosen_B != END)

        start = (0, tokens_BxT, cache, (tokens_BxT != PAD).any(axis=1))
        _, tokens, cache, _ = jax.lax.while_loop(lambda s: (s[0] < count) & s[3].any(), step, start)
        return tokens, _unstack(cache)


def _unstack(cache: Cache) -> list[jax.Array]:
    return list(jnp.unstack(jnp.stack([jnp.stack(layer, axis=1) for layer in cache], axis=1)))


def _stack(rows: list[jax.Array], more: int) -> Cache:
    stacked = jnp.pad(jnp.stack(rows), [(0, 0)] * 4 + [(0, more), (0, 0)])
    return tuple(KeyValues(layer[:, 0], layer[:, 1]) for layer in jnp.unstack(stacked, axis=1))
