"""The decoder-only transformer. Shapes are as in blocks.py, with V for the vocabulary."""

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
        total = tokens_BxT.shape[1]
        first, length = (0, total) if at is None else (at, 1)
        distance_LxT = (first + jnp.arange(length))[:, None] - jnp.arange(total)
        visible_BxLxT = (distance_LxT >= 0) & (tokens_BxT != PAD)[:, None]
        bias = jnp.where(visible_BxLxT[:, None], self._position_bias(distance_LxT), HIDDEN)
        x = self._embed(tokens_BxT, first, length)
        written = []
        for layer, block in enumerate(self.blocks):
            x, key_values = block(x, bias, first, cache[layer] if cache else None)
            written.append(key_values)
        return self.output(self.norm(x)), tuple(written)

    def _embed(self, tokens_BxT: jax.Array, first: int | jax.Array, length: int) -> jax.Array:
        """Sums the embeddings of each token and of the `lookback` before it, a table each."""
        lookback = self.settings.lookback
        padded = jnp.pad(tokens_BxT, ((0, 0), (lookback, 0)), constant_values=PAD)
        ids = [
            back * self.vocabulary_size
            + jax.lax.dynamic_slice_in_dim(padded, first + lookback - back, length, axis=1)
            for back in range(1 + lookback)
        ]
        return self.embed(jnp.stack(ids)).sum(axis=0)

    def _position_bias(self, distance_LxT: jax.Array) -> jax.Array | float:
        if self.settings.positions != "alibi":
            return 0.0
        heads = self.settings.heads
        slopes_H = 2 ** (-8 * jnp.arange(1, heads + 1) / heads)
        return -slopes_H[:, None, None] * distance_LxT
