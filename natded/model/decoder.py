"""The decoder-only transformer. Shapes are as in blocks.py, with V for the vocabulary."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from flax import nnx

from natded.formats.base import PAD
from natded.formats.batching import Tokens
from natded.model import blocks
from natded.model.blocks import HIDDEN, Cache, Probe, unprobed
from natded.model.devices import fuses_attention
from natded.settings import ModelSettings


class Decoder(nnx.Module):
    """Predicts each next token. No position scheme is absolute, so either side may be padded."""

    def __init__(self, settings: ModelSettings, vocabulary_size: int, rngs: nnx.Rngs) -> None:
        self.settings = settings
        self.vocabulary_size = vocabulary_size
        self.embed = blocks.embedding(
            (1 + settings.lookback) * vocabulary_size, settings.width, rngs
        )
        self.blocks = blocks.block_stack(settings, rngs)
        self.norm = nnx.RMSNorm(settings.width, rngs=rngs)
        self.output = blocks.linear(settings.width, vocabulary_size, rngs, 0.5)

    def __call__(
        self,
        tokens_BxT: jax.Array,
        at: jax.Array | None = None,
        cache: Cache | None = None,
        *,
        probe: Probe = unprobed,
        training: bool = False,
    ) -> tuple[jax.Array, Cache]:
        """Logits of shape BxLxV, and the keys and values.

        Runs on every token, or on the one `at` a position given the `cache`
        of those before it. In `training`, only the ends of rows may be padded.
        """
        first, here = window(at)
        bias = None if training and self._fuses() else self._bias(tokens_BxT, here)
        x = blocks.embed_sum(self.embed, *map(here, self._with_lookback(tokens_BxT)))
        x, cache = blocks.run_blocks(self.blocks, x, [bias] * len(self.blocks), first, cache, probe)
        return self.output(self.norm(x)), cache

    def _fuses(self) -> bool:
        settings = self.settings
        head_width = settings.width // settings.heads
        return settings.positions != "alibi" and fuses_attention(settings.precision, head_width)

    def _with_lookback(self, tokens_BxT: jax.Array) -> list[jax.Array]:
        """The ids of each token and of the `lookback` before it, from a table each."""
        most, total = self.settings.lookback, tokens_BxT.shape[1]
        padded = jnp.pad(tokens_BxT, ((0, 0), (most, 0)), constant_values=PAD)
        return [
            back * self.vocabulary_size + padded[:, most - back : most - back + total]
            for back in range(1 + most)
        ]

    def _bias(self, tokens_BxT: jax.Array, here: Callable[[jax.Array], jax.Array]) -> jax.Array:
        positions_T, heads = jnp.arange(tokens_BxT.shape[1]), self.settings.heads
        distance_LxT = here(positions_T[None]).T - positions_T
        visible_BxLxT = (distance_LxT >= 0) & (tokens_BxT != PAD)[:, None]
        slopes_H = 2 ** (-8 * jnp.arange(1, heads + 1) / heads)
        alibi = (
            -slopes_H[:, None, None] * distance_LxT if self.settings.positions == "alibi" else 0.0
        )
        return jnp.where(visible_BxLxT[:, None], alibi, HIDDEN)


def answer_log_probs(logits_BxLxV: jax.Array, answers_BxL: jax.Array | Tokens) -> jax.Array:
    """The log-probability of each answer, and 0 where there is none."""
    chosen_BxLxV = answers_BxL[..., None] == jnp.arange(logits_BxLxV.shape[-1])
    log_probs_BxL = (chosen_BxLxV * jax.nn.log_softmax(logits_BxLxV)).sum(axis=-1)
    return jnp.where(answers_BxL != PAD, log_probs_BxL, 0)


def window(at: jax.Array | None) -> tuple[int | jax.Array, Callable[[jax.Array], jax.Array]]:
    """The first position to run on, and a function that cuts axis 1 down to those positions."""
    if at is None:
        return 0, lambda x: x
    return at, lambda x: jax.lax.dynamic_slice_in_dim(x, at, 1, axis=1)
