"""The decoder-only transformer. Shapes are as in blocks.py, with V for the vocabulary."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
from flax import nnx

from natded.formats.base import PAD
from natded.formats.batching import Tokens
from natded.model import aids, blocks
from natded.model.aids import Window
from natded.model.blocks import HIDDEN, Cache, Probe, unprobed
from natded.model.devices import fuses_attention
from natded.settings import ModelSettings


class Decoder(nnx.Module):
    """Predicts each next token. No position scheme is absolute, so either side may be padded."""

    def __init__(
        self,
        settings: ModelSettings,
        vocabulary_size: int,
        rngs: nnx.Rngs,
        arities: Sequence[int] = (),
    ) -> None:
        """Given the `arities` of the tokens, it also embeds their places in a formula's tree."""
        self.settings = settings
        self.vocabulary_size, self.arities = vocabulary_size, tuple(arities)
        ids = (1 + settings.lookback) * vocabulary_size + aids.TREE_PLACES * bool(arities)
        self.embed = blocks.embedding(ids, settings.width, rngs)
        self.blocks = blocks.block_stack(settings, rngs)
        self.norm = nnx.RMSNorm(settings.width, rngs=rngs)
        self.output = blocks.readout(settings.width, vocabulary_size, rngs)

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
        x = blocks.embed_sum(self.embed, *self._ids(tokens_BxT, here))
        x, cache = blocks.run_blocks(self.blocks, x, [bias] * len(self.blocks), first, cache, probe)
        return self.output(self.norm(x)), cache

    def _fuses(self) -> bool:
        settings = self.settings
        head_width = settings.width // settings.heads
        unbiased = settings.positions != "alibi" and not settings.echo
        return unbiased and fuses_attention(settings.precision, head_width)

    def _ids(self, tokens_BxT: jax.Array, here: Window) -> list[jax.Array]:
        """Each token, the `lookback` before it and its places in a tree, from a table each."""
        size, tables = self.vocabulary_size, 1 + self.settings.lookback
        ids = [back * size + here(aids.shifted(tokens_BxT, back)) for back in range(tables)]
        places = aids.tree_places(tokens_BxT, self.arities, here) if self.arities else []
        return ids + [tables * size + place for place in places]

    def _bias(self, tokens_BxT: jax.Array, here: Window) -> jax.Array:
        positions_T, heads = jnp.arange(tokens_BxT.shape[1]), self.settings.heads
        distance_LxT = here(positions_T[None]).T - positions_T
        visible_BxLxT = (distance_LxT >= 0) & (tokens_BxT != PAD)[:, None]
        slopes_H = 2 ** (-8 * jnp.arange(1, heads + 1) / heads)
        is_alibi = self.settings.positions == "alibi"
        bias = -slopes_H[:, None, None] * distance_LxT if is_alibi else 0.0
        if self.settings.echo:
            echo_BxLxT = aids.echo_bias(tokens_BxT, self.settings.echo, here)
            bias += (2 * jnp.arange(heads) < heads)[:, None, None] * echo_BxLxT[:, None]
        return jnp.where(visible_BxLxT[:, None], bias, HIDDEN)


def answer_log_probs(logits_BxLxV: jax.Array, answers_BxL: jax.Array | Tokens) -> jax.Array:
    """The log-probability of each answer, and 0 where there is none."""
    chosen_BxLxV = answers_BxL[..., None] == jnp.arange(logits_BxLxV.shape[-1])
    log_probs_BxL = (chosen_BxLxV * jax.nn.log_softmax(logits_BxLxV)).sum(axis=-1)
    return jnp.where(answers_BxL != PAD, log_probs_BxL, 0)


def window(at: jax.Array | None) -> tuple[int | jax.Array, Window]:
    """The first position to run on, and a function that cuts axis 1 down to those positions."""
    if at is None:
        return 0, lambda x: x
    return at, lambda x: jax.lax.dynamic_slice_in_dim(x, at, 1, axis=1)
