"""Study 2's networks. Each maps a problem's tokens to logits for every place of the output.

With `previous`, the output shifted by one, a network is autoregressive. Without
it, all places are predicted at once. Shapes are as in blocks.py.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from natded.formats.base import END
from natded.model.blocks import embed_sum
from natded.settings import DerivationSettings
from natded.study2.data import MAX_TOKENS
from natded.study2.tokens import WORDS

_HEADS = 4


def _embedding(width: int, rngs: nnx.Rngs) -> nnx.Embed:
    return nnx.Embed(len(WORDS), width, embedding_init=nnx.initializers.normal(1.0), rngs=rngs)


class FeedForward(nnx.Module):
    """One linear map encodes the whole problem, and another decodes it."""

    def __init__(self, settings: DerivationSettings, rngs: nnx.Rngs) -> None:
        self.encoder = nnx.Linear(MAX_TOKENS * len(WORDS), settings.width, rngs=rngs)
        self.decoder = nnx.Linear(settings.width, MAX_TOKENS * len(WORDS), rngs=rngs)

    def __call__(self, tokens_BxL: jax.Array, previous: None = None) -> jax.Array:
        hot_BxLxV = jax.nn.one_hot(tokens_BxL, len(WORDS))
        code = jax.nn.relu(self.encoder(hot_BxLxV.reshape(len(tokens_BxL), -1)))
        return self.decoder(code).reshape(hot_BxLxV.shape)


class LSTM(nnx.Module):
    """The encoder's last state is the decoder's input at every place."""

    def __init__(self, settings: DerivationSettings, rngs: nnx.Rngs) -> None:
        width = settings.width
        self.embed = _embedding(width, rngs)
        self.encoder = nnx.List([_Recurrent(width, rngs) for _ in range(settings.encoder_layers)])
        self.decoder = nnx.List([_Recurrent(width, rngs) for _ in range(settings.decoder_layers)])
        self.output = nnx.Linear(width, len(WORDS), rngs=rngs)

    def __call__(self, tokens_BxL: jax.Array, previous: jax.Array | None = None) -> jax.Array:
        # Reading backward puts the filler first, and the start of the problem last.
        x_LxBxD = embed_sum(self.embed, tokens_BxL.T[::-1])
        for layer in self.encoder:
            x_LxBxD = layer(x_LxBxD)
        code_BxD = x_LxBxD[-1]
        x_LxBxD = jnp.broadcast_to(code_BxD, x_LxBxD.shape)
        if previous is not None:
            x_LxBxD += embed_sum(self.embed, previous.T)
        for layer in self.decoder:
            x_LxBxD = layer(x_LxBxD)
        return self.output(x_LxBxD).swapaxes(0, 1)


class _Recurrent(nnx.Module):
    """An LSTM layer. Unlike `nnx.RNN`, it projects all its inputs at once, before the loop."""

    def __init__(self, width: int, rngs: nnx.Rngs) -> None:
        self.inputs = nnx.Linear(width, 4 * width, rngs=rngs)
        self.state = nnx.Param(nnx.initializers.orthogonal()(rngs.params(), (width, 4 * width)))

    def __call__(self, x_LxBxD: jax.Array) -> jax.Array:
        weights = self.state[...]

        def step(carry: Any, projected: jax.Array) -> tuple[Any, jax.Array]:
            hidden, cell = carry
            keep, write, show, new = jnp.split(projected + hidden @ weights, 4, axis=-1)
            cell = jax.nn.sigmoid(keep + 1) * cell + jax.nn.sigmoid(write) * jnp.tanh(new)
            hidden = jax.nn.sigmoid(show) * jnp.tanh(cell)
            return (hidden, cell), hidden

        start = jnp.zeros_like(x_LxBxD[0])
        return jax.lax.scan(step, (start, start), self.inputs(x_LxBxD), unroll=4)[1]


class Transformer(nnx.Module):
    """The decoder starts from the encodings of its places, and attends to the encoder."""

    def __init__(self, settings: DerivationSettings, rngs: nnx.Rngs) -> None:
        width = settings.width
        self.embed = _embedding(width, rngs)
        self.encoder = nnx.List([_Layer(width, 1, rngs) for _ in range(settings.encoder_layers)])
        self.decoder = nnx.List([_Layer(width, 2, rngs) for _ in range(settings.decoder_layers)])
        self.norms = nnx.List([nnx.LayerNorm(width, rngs=rngs) for _ in range(2)])
        self.output = nnx.Linear(width, len(WORDS), rngs=rngs)

    def __call__(self, tokens_BxL: jax.Array, previous: jax.Array | None = None) -> jax.Array:
        half = self.output.in_features // 2
        angles = jnp.arange(MAX_TOKENS)[:, None] * 10_000 ** (-jnp.arange(half) / half)
        places_LxD = jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], axis=-1)
        filled = (tokens_BxL != END)[:, None, None]
        memory = embed_sum(self.embed, tokens_BxL) + places_LxD
        for layer in self.encoder:
            memory = layer(memory, (None, filled))
        memory, x = self.norms[0](memory), jnp.broadcast_to(places_LxD, memory.shape)
        earlier = None
        if previous is not None:
            x, earlier = x + embed_sum(self.embed, previous), nnx.make_causal_mask(previous)
        for layer in self.decoder:
            x = layer(x, (None, earlier), (memory, filled))
        return self.output(self.norms[1](x))


class _Layer(nnx.Module):
    """Some attentions and then a feed-forward, each after a LayerNorm."""

    def __init__(self, width: int, attentions: int, rngs: nnx.Rngs) -> None:
        inner = -(-width // _HEADS) * _HEADS
        options: dict[str, Any] = {"decode": False, "keep_rngs": False, "rngs": rngs}
        attention = functools.partial(nnx.MultiHeadAttention, _HEADS, width, inner, **options)
        self.attentions = nnx.List([attention() for _ in range(attentions)])
        self.norms = nnx.List([nnx.LayerNorm(width, rngs=rngs) for _ in range(attentions + 1)])
        self.up = nnx.Linear(width, 2 * width, rngs=rngs)
        self.down = nnx.Linear(2 * width, width, rngs=rngs)

    def __call__(self, x_BxLxD: jax.Array, *sources: tuple[jax.Array | None, Any]) -> jax.Array:
        """Each source is what to attend to, or None for the layer's own input, and a mask."""
        layers = zip(self.attentions, self.norms, sources, strict=False)
        for attention, norm, (keys, mask) in layers:
            x_BxLxD += attention(norm(x_BxLxD), keys, mask=mask)
        flat = self.norms[-1](x_BxLxD).reshape(-1, x_BxLxD.shape[-1])
        return x_BxLxD + self.down(jax.nn.relu(self.up(flat))).reshape(x_BxLxD.shape)
