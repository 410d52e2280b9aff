"""Batched sampling with a KV cache.

Attempts move through caches of growing length, a fixed number of rows at a
time. Finished rows drop out between lengths, so batches stay full and few
shapes compile. A row's padding depends on its own prompt alone, so its batch
cannot change it.

On a CPU, attempts share one row for as long as their draws pick the same
tokens, and a row keeps its cache from one length to the next. An accelerator is
better served by many rows, and by working their caches out again at each length.
"""

import collections
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt

from natded.formats.base import END, PAD
from natded.formats.batching import Tokens, pad
from natded.model import devices
from natded.model.blocks import Cache, KeyValues
from natded.policies.learner import Params
from natded.policies.policy import Sampling

_PREFILLED = 8
_FULL_LENGTH = 200

_Floats = npt.NDArray[np.float32]


class Sample(NamedTuple):
    """The tokens written, and the log-probability with which each was drawn."""

    tokens: tuple[int, ...] = ()
    log_probs: tuple[float, ...] = ()


class _Row(NamedTuple):
    """Attempts that agree so far. `cache` stacks the keys and values of every layer."""

    prompt: int
    attempts: npt.NDArray[np.int64]
    tokens: Tokens
    cache: jax.Array | None
    sample: Sample = Sample()


class Sampler:
    def __init__(self, apply: Callable[..., tuple[jax.Array, Cache]]) -> None:
        """`apply(params, tokens, at, cache)` runs the decoder."""
        self.apply = apply
        self._keeps = devices.is_one_cpu()
        # More rows than these would outgrow a CPU's cache.
        self._most_rows, self._step = (8, 16) if devices.on_cpu() else (512, 64)
        compiled = functools.partial(devices.compiled, few_rows=True)
        self._prefill = compiled(lambda params, tokens: _unstack(apply(params, tokens)[1]))
        self._extend = compiled(self._extend_rows)

    def sample(
        self,
        params: Params,
        prompts: Mapping[int, Tokens],
        sampling: Sampling,
        is_lost: Callable[[int, tuple[int, ...]], bool] = lambda prompt, written: False,
    ) -> dict[int, list[Sample]]:
        """For each numbered prompt, each attempt through `END`, or through a stray `PAD`.

        An attempt also stops at `max_steps`, and soon after it `is_lost`.
        """
        samples = {at: [Sample()] * sampling.k for at in prompts}

        def goes_on(row: _Row) -> bool:
            written = row.sample.tokens
            unfinished = written[-1] > END and len(written) < sampling.max_steps
            if unfinished and not is_lost(row.prompt, written):
                return True
            for attempt in row.attempts.tolist():
                samples[row.prompt][attempt] = row.sample
            return False

        def run(share: list[int]) -> None:
            self._write(params, self._start(params, prompts, share, sampling), sampling, goes_on)

        devices.lanes(run, sorted(prompts, key=lambda at: len(prompts[at])))
        return samples

    def _rows(self, length: int) -> int:
        """Working a cache out again takes memory as the square of its length."""
        halvings = 0 if devices.on_cpu() else (length**2 // _FULL_LENGTH**2).bit_length()
        return max(self._most_rows >> halvings, 1) * jax.local_device_count()

    def _length(self, needed: int) -> int:
        return devices.shapes().length(needed, self._step)

    def _start(
        self, params: Params, prompts: Mapping[int, Tokens], order: list[int], sampling: Sampling
    ) -> Iterator[_Row]:
        apart = sampling.temperature and not self._keeps
        groups = np.arange(sampling.k).reshape(sampling.k if apart else 1, -1)
        for length, alike in itertools.groupby(order, lambda at: self._length(len(prompts[at]))):
            while indices := list(itertools.islice(alike, _PREFILLED)):
                tokens = pad([prompts[at][::-1] for at in indices], _PREFILLED, length)[:, ::-1]
                caches = self._prefill(params, tokens) if self._keeps else itertools.repeat(None)
                for at, row, cache in zip(indices, tokens, caches, strict=False):
                    yield from (_Row(at, attempts, row, cache) for attempts in groups)

    def _write(
        self,
        params: Params,
        rows: Iterator[_Row],
        sampling: Sampling,
        goes_on: Callable[[_Row], bool],
    ) -> None:
        """Queues the rows by length, and extends the longest queue that is full."""
        waiting: dict[int, list[_Row]] = collections.defaultdict(list)

        @functools.lru_cache(maxsize=1_024)
        def draws(prompt: int, length: int) -> _Floats:
            count = self._length(length + 1) - length
            if not sampling.temperature:
                return np.zeros((sampling.k, count), np.float32)
            return sampling.draws(sampling.k * count, prompt, length).reshape(sampling.k, count)

        def advance(length: int) -> None:
            queue, size = waiting[length], self._rows(length)
            batch, waiting[length] = queue[-size:], queue[:-size]
            drawn = [draws(row.prompt, length)[row.attempts] for row in batch]
            for row in self._advance(params, batch, drawn, sampling):
                if len(row.tokens) == length or goes_on(row):
                    waiting[len(row.tokens)].append(row)

        def drain() -> None:
            while full := [n for n, queue in waiting.items() if len(queue) >= self._rows(n)]:
                advance(max(full))

        for row in rows:
            waiting[len(row.tokens)].append(row)
            drain()
        while left := [length for length in waiting if waiting[length]]:
            advance(min(left))
            drain()

    def _advance(
        self, params: Params, rows: list[_Row], draws: list[_Floats], sampling: Sampling
    ) -> Iterator[_Row]:
        """Extends each row by its first attempt's draws. Attempts that part from it stay behind."""
        length, count = len(rows[0].tokens), draws[0].shape[1]
        size = self._rows(length)
        caches: Any = [row.cache for row in rows] + [rows[0].cache] * (size - len(rows))
        *written, caches = self._extend(
            params,
            devices.shard(pad([row.tokens for row in rows], size, length + count)),
            caches if self._keeps else None,
            devices.shard(pad([drawn[0] for drawn in draws], size, count)),
            np.float32(sampling.temperature),
        )
        tokens_BxT, picks_Bx3xN = map(np.asarray, written)
        ended = tokens_BxT[:, length:] <= END
        steps = np.where(ended.any(axis=1), ended.argmax(axis=1) + 1, count).tolist()
        for at, (row, drawn) in enumerate(zip(rows, draws, strict=True)):
            taken = min(steps[at], sampling.max_steps - len(row.sample.tokens))
            log_probs, low, high = picks_Bx3xN[at, :, :taken]
            attempts = row.attempts
            if len(attempts) > 1 and sampling.temperature:
                forks = _forks(drawn[:, :taken], low, high)
                for fork in set(forks.tolist()) - {0}:
                    yield row._replace(attempts=attempts[forks == fork])
                attempts = attempts[forks == 0]
            sample = Sample(
                (*row.sample.tokens, *tokens_BxT[at, length : length + taken].tolist()),
                (*row.sample.log_probs, *log_probs.tolist()),
            )
            yield _Row(row.prompt, attempts, tokens_BxT[at], caches and caches[at], sample)

    def _extend_rows(
        self,
        params: Params,
        tokens_BxT: jax.Array,
        caches: list[jax.Array] | None,
        draws_BxN: jax.Array,
        temperature: jax.Array,
    ) -> tuple[jax.Array, jax.Array, list[jax.Array] | None]:
        """Writes the last N tokens."""
        (rows, total), count = tokens_BxT.shape, draws_BxN.shape[1]
        cache = _stack(caches, count) if caches else self.apply(params, tokens_BxT)[1]

        def step(state: tuple[Any, ...]) -> tuple[Any, ...]:
            done, live_B, tokens, picks, cache = state
            at = total - count + done
            logits, cache = self.apply(params, tokens, at - 1, cache)
            chosen_B, picked = _pick(logits[:, 0], draws_BxN[:, done], temperature)
            tokens = tokens.at[:, at].set(jnp.where(live_B, chosen_B, PAD))
            live_B &= chosen_B > END
            return done + 1, live_B, tokens, picks.at[..., done].set(picked), cache

        live_B = (tokens_BxT != PAD).any(axis=1)
        start = (0, live_B, tokens_BxT, jnp.zeros((rows, 3, count)), cache)
        if devices.on_cpu():
            end = jax.lax.while_loop(lambda state: (state[0] < count) & state[1].any(), step, start)
        else:
            # Asking whether every row has ended would make the host wait at each token.
            end = jax.lax.fori_loop(0, count, lambda _, state: step(state), start)
        *_, tokens, picks, cache = end
        return tokens, picks, caches and _unstack(cache)


def _pick(
    logits_BxV: jax.Array, draws_B: jax.Array, temperature: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """One token per row, with its log-probability and the range of draws that pick it."""
    log_probs_BxV = jax.nn.log_softmax(logits_BxV / jnp.where(temperature > 0, temperature, 1))
    below_BxV = jnp.cumsum(jnp.exp(log_probs_BxV), axis=-1)
    below_BxV /= below_BxV[:, -1:]
    drawn_B = jnp.argmax(below_BxV > draws_B[:, None], axis=-1)
    chosen_B = jnp.where(temperature > 0, drawn_B, logits_BxV.argmax(axis=-1))
    tables = log_probs_BxV, jnp.pad(below_BxV, ((0, 0), (1, 0))), below_BxV
    picked = [table[jnp.arange(len(table)), chosen_B] for table in tables]
    return chosen_B, jnp.stack(picked, axis=1)


def _forks(draws_AxN: _Floats, low_N: _Floats, high_N: _Floats) -> npt.NDArray[np.int64]:
    """For each attempt 0 if it picks what the first did, or else a number for where it parts."""
    outside = np.dstack([draws_AxN < low_N, draws_AxN >= high_N]).reshape(len(draws_AxN), -1)
    outside[0] = False
    return np.where(outside.any(axis=1), outside.argmax(axis=1) + 1, 0)


def _unstack(cache: Cache) -> list[jax.Array]:
    return [jnp.stack(row) for row in zip(*map(jnp.unstack, jax.tree.leaves(cache)), strict=True)]


def _stack(rows: list[jax.Array], more: int) -> Cache:
    """The cache of some rows, with room for `more` tokens."""
    parts = (jnp.stack(part) for part in zip(*map(jnp.unstack, rows), strict=True))
    padded = [jnp.pad(part, [(0, 0)] * 3 + [(0, more)]) for part in parts]
    return tuple(map(KeyValues, padded[::2], padded[1::2]))
