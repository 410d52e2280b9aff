"""The decoder-only transformer. Shapes are as in blocks.py, with V for the vocabulary."""

from collections.abc import Callable, Iterable

import jax
import jax.numpy as jnp
from flax import nnx

from natded.formats.base import PAD
from natded.model.blocks import HIDDEN, Block, KeyValues, embedding, linear
from natded.settings import ModelSettings

Cache = tuple[KeyValues, ...]


class Decoder(nnx.Module):
    """Predicts each next token. No position scheme is absolute, so either side may be padded."""

    def __init__(self, settings: ModelSettings, vocabulary_size: int, rngs: nnx.Rngs) -> None:
        self.settings = settings
        self.vocabulary_size = vocabulary_size
        self.embed = embedding((1 + settings.lookback) * vocabulary_size, settings.width, rngs)
        self.blocks = nnx.List([Block(settings, rngs) for _ in range(settings.layers)])
        self.norm = nnx.RMSNorm(settings.width, rngs=rngs)
        self.output = linear(settings.width, vocabulary_size, rngs, 0.5)

    def __call__(
        self, tokens_BxT: jax.Array, at: jax.Array | None = None, cache: Cache | None = None
    ) -> tuple[jax.Array, Cache]:
        """Logits of shape BxLxV, and the keys and values.

        Runs on every token, or on the one `at` a position given the `cache`
        of those before it.
        """
        first, here = window(at)
        positions_T = jnp.arange(tokens_BxT.shape[1])
        distance_LxT = here(positions_T[None]).T - positions_T
        visible_BxLxT = (distance_LxT >= 0) & (tokens_BxT != PAD)[:, None]
        bias = jnp.where(visible_BxLxT[:, None], self._position_bias(distance_LxT), HIDDEN)
        x = self.embed(here(self._with_lookback(tokens_BxT))).sum(axis=2)
        x, cache = run_blocks(self.blocks, x, [bias] * len(self.blocks), first, cache)
        return self.output(self.norm(x)), cache

    def _with_lookback(self, tokens_BxT: jax.Array) -> jax.Array:
        """The ids of each token and of the `lookback` before it, from a table each."""
        ids = [
            back * self.vocabulary_size
            + jnp.pad(tokens_BxT, ((0, 0), (back, 0)), constant_values=PAD)[
                :, : tokens_BxT.shape[1]
            ]
            for back in range(1 + self.settings.lookback)
        ]
        return jnp.stack(ids, axis=2)

    def _position_bias(self, distance_LxT: jax.Array) -> jax.Array | float:
        if self.settings.positions != "alibi":
            return 0.0
        heads = self.settings.heads
        slopes_H = 2 ** (-8 * jnp.arange(1, heads + 1) / heads)
        return -slopes_H[:, None, None] * distance_LxT


def window(at: jax.Array | None) -> tuple[int | jax.Array, Callable[[jax.Array], jax.Array]]:
    """The first position to run on, and a function that cuts axis 1 down to those positions."""
    if at is None:
        return 0, lambda x: x
    return at, lambda x: jax.lax.dynamic_slice_in_dim(x, at, 1, axis=1)


def run_blocks(
    blocks: Iterable[Block],
    x_BxLxD: jax.Array,
    biases: Iterable[jax.Array],
    first: int | jax.Array = 0,
    cache: Cache | None = None,
) -> tuple[jax.Array, Cache]:
    """Runs each block with its attention bias, and gathers the keys and values."""
    written = []
    for layer, (block, bias) in enumerate(zip(blocks, biases, strict=True)):
        x_BxLxD, key_values = block(x_BxLxD, bias, first, cache[layer] if cache else None)
        written.append(key_values)
    return x_BxLxD, tuple(written)
