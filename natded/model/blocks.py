"""The transformer block.

Shapes: B rows, L query tokens, T key tokens, D width, H heads, K width of a head.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx

from natded.model.devices import number_type
from natded.settings import ModelSettings

HIDDEN = -1e9

# Sees an activation with its site and layer, and returns the one to go on with.
Probe = Callable[[str, int, jax.Array], jax.Array]


class KeyValues(NamedTuple):
    """One layer's cache. T is last because a CPU is fastest along the longest axis."""

    keys_BxHxKxT: jax.Array
    values_BxHxKxT: jax.Array


Cache = tuple[KeyValues, ...]


def unprobed(site: str, layer: int, activation: jax.Array) -> jax.Array:
    return activation


class Readout(nnx.Linear):
    """A layer that gives logits. Muon takes every other `nnx.Linear`, and leaves this to Adam."""


def linear(
    inputs: int, outputs: int, rngs: nnx.Rngs, gain: float = 1.0, dtype: Any = None
) -> nnx.Linear:
    normal = nnx.initializers.normal(gain * inputs**-0.5)
    return nnx.Linear(inputs, outputs, use_bias=False, kernel_init=normal, dtype=dtype, rngs=rngs)


def readout(inputs: int, outputs: int, rngs: nnx.Rngs) -> Readout:
    normal = nnx.initializers.normal(0.5 * inputs**-0.5)
    return Readout(inputs, outputs, use_bias=False, kernel_init=normal, rngs=rngs)


def embedding(count: int, width: int, rngs: nnx.Rngs) -> nnx.Embed:
    return nnx.Embed(count, width, embedding_init=nnx.initializers.normal(width**-0.5), rngs=rngs)


def embed_sum(table: nnx.Embed, *ids_BxL: jax.Array) -> jax.Array:
    """The sum of embeddings, as a product. The gradient of a look-up would be a slow scatter."""
    counts_BxLxV = sum(jax.nn.one_hot(ids, table.num_embeddings) for ids in ids_BxL)
    return jnp.dot(counts_BxLxV, table.embedding[...])


class Block(nnx.Module):
    """Pre-RMSNorm attention, then a GELU feed-forward four times as wide.

    The weights, the residual stream and the softmax are always in float32.
    """

    def __init__(self, settings: ModelSettings, layer: int, rngs: nnx.Rngs) -> None:
        width, gain = settings.width, 0.25 * (2 * settings.layers) ** -0.5
        dtype = number_type(settings.precision)
        self.layer, self.heads = layer, settings.heads
        self.rotary = settings.positions == "rope"
        self.attention_norm = nnx.RMSNorm(width, rngs=rngs)
        self.query_key_value = linear(width, 3 * width, rngs, 0.5, dtype)
        self.mix = linear(width, width, rngs, gain, dtype)
        self.feed_forward_norm = nnx.RMSNorm(width, rngs=rngs)
        self.up = linear(width, 4 * width, rngs, 1.0, dtype)
        self.down = linear(4 * width, width, rngs, gain, dtype)

    def __call__(
        self,
        x_BxLxD: jax.Array,
        bias_BxHxLxT: jax.Array | None,
        first: int | jax.Array = 0,
        cache: KeyValues | None = None,
        probe: Probe = unprobed,
    ) -> tuple[jax.Array, KeyValues]:
        """Runs on the tokens from position `first`, and writes them into `cache` if given.

        With no bias, attention is causal and fused by cuDNN.
        """
        rows, length, width = x_BxLxD.shape
        # XLA's CPU backend multiplies flat matrices much faster than stacked ones.
        x = x_BxLxD.reshape(-1, width)
        projected = jnp.split(self.query_key_value(self.attention_norm(x)), 3, axis=1)
        q, k, v = (part.reshape(rows, length, self.heads, -1).swapaxes(1, 2) for part in projected)
        if self.rotary:
            q, k = _rotate(q, first), _rotate(k, first)
        seen = KeyValues(k.mT, v.mT)
        if cache is not None:
            write = jax.lax.dynamic_update_slice_in_dim
            seen = jax.tree.map(lambda old, new: write(old, new, first, axis=3), cache, seen)
        if bias_BxHxLxT is None:
            read_BxLxHxK = jax.nn.dot_product_attention(
                *(part.swapaxes(1, 2) for part in (q, k, v)), is_causal=True, implementation="cudnn"
            )
        else:
            scaled = q * q.shape[-1] ** -0.5
            scores = jnp.matmul(scaled, seen.keys_BxHxKxT, preferred_element_type=jnp.float32)
            attention = probe("attention", self.layer, jax.nn.softmax(scores + bias_BxHxLxT))
            read_BxLxHxK = jnp.einsum(
                "bhlt,bhkt->blhk", attention.astype(v.dtype), seen.values_BxHxKxT
            )
        x += self.mix(read_BxLxHxK.reshape(-1, width))
        hidden = jax.nn.gelu(self.up(self.feed_forward_norm(x)))
        hidden = probe("feed_forward", self.layer, hidden.reshape(rows, length, -1))
        x += self.down(hidden.reshape(len(x), -1))
        return x.reshape(rows, length, width), seen


def block_stack(settings: ModelSettings, rngs: nnx.Rngs) -> nnx.List[Block]:
    return nnx.List([Block(settings, layer, rngs) for layer in range(settings.layers)])


def run_blocks(
    blocks: Iterable[Block],
    x_BxLxD: jax.Array,
    biases: Iterable[jax.Array | None],
    first: int | jax.Array = 0,
    cache: Cache | None = None,
    probe: Probe = unprobed,
) -> tuple[jax.Array, Cache]:
    """Runs each block with its attention bias, and gathers the keys and values."""
    written = []
    x_BxLxD = probe("residual", 0, x_BxLxD)
    for layer, (block, bias) in enumerate(zip(blocks, biases, strict=True)):
        x_BxLxD, key_values = block(x_BxLxD, bias, first, cache[layer] if cache else None, probe)
        x_BxLxD = probe("residual", layer + 1, x_BxLxD)
        written.append(key_values)
    return x_BxLxD, tuple(written)


def _rotate(x_BxHxLxK: jax.Array, first: int | jax.Array) -> jax.Array:
    length, half = x_BxHxLxK.shape[2], x_BxHxLxK.shape[3] // 2
    angles = (first + jnp.arange(length))[:, None] * 10_000 ** (-jnp.arange(half) / half)
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    left, right = x_BxHxLxK[..., :half], x_BxHxLxK[..., half:]
    rotated = jnp.concatenate([left * cos - right * sin, left * sin + right * cos], axis=-1)
    return rotated.astype(x_BxHxLxK.dtype)
