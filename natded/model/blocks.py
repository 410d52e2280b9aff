"""The transformer block.

Shapes: B rows, L query tokens, T key tokens, D width, H heads, K width of a head.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx

from natded.settings import ModelSettings

HIDDEN = -1e9


class KeyValues(NamedTuple):
    """One layer's cache."""

    keys_BxHxTxK: jax.Array
    values_BxHxTxK: jax.Array


def linear(inputs: int, outputs: int, rngs: nnx.Rngs, gain: float = 1.0) -> nnx.Linear:
    normal = nnx.initializers.normal(gain * inputs**-0.5)
    return nnx.Linear(inputs, outputs, use_bias=False, kernel_init=normal, rngs=rngs)


def embedding(count: int, width: int, rngs: nnx.Rngs) -> nnx.Embed:
    return nnx.Embed(count, width, embedding_init=nnx.initializers.normal(width**-0.5), rngs=rngs)


class Block(nnx.Module):
    """Pre-RMSNorm attention, then a GELU feed-forward four times as wide."""

    def __init__(self, settings: ModelSettings, rngs: nnx.Rngs) -> None:
        width, gain = settings.width, 0.25 * (2 * settings.layers) ** -0.5
        self.heads = settings.heads
        self.rotary = settings.positions == "rope"
        self.attention_norm = nnx.RMSNorm(width, rngs=rngs)
        self.query_key_value = linear(width, 3 * width, rngs, 0.5)
        self.mix = linear(width, width, rngs, gain)
        self.feed_forward_norm = nnx.RMSNorm(width, rngs=rngs)
        self.up = linear(width, 4 * width, rngs)
        self.down = linear(4 * width, width, rngs, gain)

    def __call__(
        self,
        x_BxLxD: jax.Array,
        bias_BxHxLxT: jax.Array,
        first: int | jax.Array = 0,
        cache: KeyValues | None = None,
    ) -> tuple[jax.Array, KeyValues]:
        """Runs on the tokens from position `first`, and writes them into `cache` if given."""
        rows, length, width = x_BxLxD.shape
        # XLA's CPU backend multiplies flat matrices much faster than stacked ones.
        x = x_BxLxD.reshape(-1, width)
        projected = self.query_key_value(self.attention_norm(x))
        q, k, v = projected.reshape(rows, length, 3, self.heads, -1).transpose(2, 0, 3, 1, 4)
        if self.rotary:
            q, k = _rotate(q, first), _rotate(k, first)
        if cache is not None:
            k = jax.lax.dynamic_update_slice_in_dim(cache.keys_BxHxTxK, k, first, axis=2)
            v = jax.lax.dynamic_update_slice_in_dim(cache.values_BxHxTxK, v, first, axis=2)
        scores_BxHxLxT = jnp.einsum("bhlk,bhtk->bhlt", q * q.shape[-1] ** -0.5, k)
        read_BxHxLxK = jax.nn.softmax(scores_BxHxLxT + bias_BxHxLxT) @ v
        x += self.mix(read_BxHxLxK.swapaxes(1, 2).reshape(-1, width))
        x += self.down(jax.nn.gelu(self.up(self.feed_forward_norm(x))))
        return x.reshape(rows, length, width), KeyValues(k, v)


def _rotate(x_BxHxLxK: jax.Array, first: int | jax.Array) -> jax.Array:
    length, half = x_BxHxLxK.shape[2], x_BxHxLxK.shape[3] // 2
    angles = (first + jnp.arange(length))[:, None] * 10_000 ** (-jnp.arange(half) / half)
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    left, right = x_BxHxLxK[..., :half], x_BxHxLxK[..., half:]
    return jnp.concatenate([left * cos - right * sin, left * sin + right * cos], axis=-1)
