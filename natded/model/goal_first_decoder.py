"""The decoder as it reads and writes goal-first tokens.

Names have no embeddings. Attention is biased from a name to its parts and by
the nesting of the tokens so far, and finished subproofs are hidden. The output
points at a name. Shapes are as in blocks.py, with N names and C pointer heads.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from natded.formats import goal_first as layout
from natded.formats.stepwise import SHAPES
from natded.model import blocks
from natded.model.blocks import HIDDEN, Cache, Probe, embedding, linear, unprobed
from natded.model.decoder import window
from natded.model.relations import PART_RELATIONS, RelationBias, part_relations
from natded.settings import ModelSettings

# No weight depends on the number of names, so larger theorems just get more.
TRAINING_NAMES = 32

_RELATIONS = PART_RELATIONS + 3
_POINTER_WIDTH = 32
_HOPS = 4
_FAR = 1 << 20


class _Reading(NamedTuple):
    """Token ids taken apart. A definition's name is its place, and -1 is no part."""

    kinds_BxT: jax.Array
    formulas_BxTx3: jax.Array
    parts_BxNx2: jax.Array
    shapes_BxN: jax.Array


class GoalFirstDecoder(nnx.Module):
    """Has the interface of `Decoder`, with a vocabulary of N * `WRITTEN_KINDS`."""

    def __init__(self, settings: ModelSettings, rngs: nnx.Rngs) -> None:
        layers, heads, width = range(settings.layers), settings.heads, settings.width
        self.embed = embedding(layout.KINDS * len(SHAPES), width, rngs)
        self.blocks = blocks.block_stack(settings, rngs)
        self.biases = nnx.List([RelationBias(heads, _RELATIONS, at * heads) for at in layers])
        self.norm = nnx.RMSNorm(width, rngs=rngs)
        self.pointer = _NamePointer(width, heads, rngs)

    def __call__(
        self,
        tokens_BxT: jax.Array,
        at: jax.Array | None = None,
        cache: Cache | None = None,
        *,
        names: int = TRAINING_NAMES,
        probe: Probe = unprobed,
        training: bool = False,
    ) -> tuple[jax.Array, Cache]:
        first, here = window(at)
        reading = _read(tokens_BxT, names)
        visible_BxLxT, nesting = _nesting(reading.kinds_BxT, at)
        relations = part_relations(here(reading.formulas_BxTx3), reading.formulas_BxTx3)
        relations_BxRxLxT = jnp.stack([*relations, *nesting], axis=1).astype(jnp.float32)
        hidden = jnp.where(visible_BxLxT, 0, HIDDEN)[:, None]
        shapes_BxL = _by_name(reading.shapes_BxN, here(reading.formulas_BxTx3)[..., 0])
        x = blocks.embed_sum(self.embed, here(reading.kinds_BxT) * len(SHAPES) + shapes_BxL)
        biases = [bias(relations_BxRxLxT) + hidden for bias in self.biases]
        x, cache = blocks.run_blocks(self.blocks, x, biases, first, cache, probe)
        values_BxHxKxT = cache[-1].values_BxHxKxT
        nesting_BxRxLxT = relations_BxRxLxT[:, PART_RELATIONS:]
        logits = self.pointer(self.norm(x), values_BxHxKxT, visible_BxLxT, nesting_BxRxLxT, reading)
        return logits, cache


class _NamePointer(nnx.Module):
    """Scores each name by the attention paid to mentions of it, its parts and its wholes.

    The scores pass between parts and wholes `_HOPS` times, so that a choice can
    depend on what lies several connectives deep. The last message is the logits.
    """

    def __init__(self, width: int, heads: int, rngs: nnx.Rngs) -> None:
        self.query = linear(width, 2 * width, rngs)
        self.context = linear(width, _POINTER_WIDTH, rngs)
        self.shape = embedding(len(SHAPES), _POINTER_WIDTH, rngs)
        self.nesting = RelationBias(2 * heads, _RELATIONS - PART_RELATIONS, 0)
        sizes = [2 * heads] * _HOPS + [layout.WRITTEN_KINDS]
        self.receive = nnx.List(
            [linear(5 * size, _POINTER_WIDTH, rngs, 0.7) for size in sizes[:-1]]
        )
        self.send = nnx.List([linear(_POINTER_WIDTH, size, rngs, 0.7) for size in sizes[1:]])

    def __call__(
        self,
        x_BxLxD: jax.Array,
        values_BxHxKxT: jax.Array,
        visible_BxLxT: jax.Array,
        nesting_BxRxLxT: jax.Array,
        reading: _Reading,
    ) -> jax.Array:
        rows, length, _ = x_BxLxD.shape
        heads, depth, total = values_BxHxKxT.shape[1:]
        names = reading.shapes_BxN.shape[1]
        queries = self.query(x_BxLxD).reshape(rows, length, heads, 2, depth) * depth**-0.5
        scores = jnp.einsum("blhck,bhkt->bhclt", queries, values_BxHxKxT)
        scores = scores.reshape(rows, -1, length, total)
        scores_BxCxLxT = (scores + self.nesting(nesting_BxRxLxT) / 3) * visible_BxLxT[:, None]
        left, right = jnp.unstack(jax.nn.one_hot(reading.parts_BxNx2, names), axis=2)
        own = jnp.broadcast_to(jnp.eye(names), left.shape)
        hops_BxNxNx5 = jnp.stack([own, left, right, left.mT, right.mT], axis=-1)
        mentions_BxTxN = jax.nn.one_hot(reading.formulas_BxTx3[..., 0], names)
        messages = jnp.einsum("bclt,btn->bnlc", scores_BxCxLxT, mentions_BxTxN)
        shapes = blocks.embed_sum(self.shape, reading.shapes_BxN)
        state = (self.context(x_BxLxD)[:, None] + shapes[:, :, None]).reshape(-1, _POINTER_WIDTH)
        for receive, send in zip(self.receive, self.send, strict=True):
            around = jnp.einsum("bnmr,bmlc->bnlrc", hops_BxNxNx5, messages)
            state += receive(around.reshape(len(state), -1))
            messages = send(jax.nn.relu(state)).reshape(rows, names, length, -1)
        return messages.swapaxes(1, 2).reshape(rows, length, -1)


def _by_name(table_BxN: jax.Array, names_BxT: jax.Array) -> jax.Array:
    return table_BxN[jnp.arange(len(names_BxT))[:, None], names_BxT]


def _read(tokens_BxT: jax.Array, names: int) -> _Reading:
    defines = tokens_BxT >= layout.FIRST_DEFINITION
    parts, shapes = jnp.divmod(jnp.maximum(tokens_BxT - layout.FIRST_DEFINITION, 0), len(SHAPES))
    places_BxN = defines.argmax(axis=1)[:, None] + jnp.arange(names)
    parts_BxNx2 = jnp.stack(jnp.divmod(_by_name(parts, places_BxN), layout.MAX_NAMES), axis=-1) - 1
    written, kinds = jnp.divmod(tokens_BxT, layout.WRITTEN_KINDS)
    names_BxT = jnp.where(defines, defines.cumsum(axis=1) - 1, written)
    formulas = jnp.concatenate([names_BxT[..., None], _by_name(parts_BxNx2, names_BxT)], axis=-1)
    kinds = jnp.where(defines, layout.WRITTEN_KINDS + shapes, kinds)
    return _Reading(kinds, formulas, parts_BxNx2, _by_name(shapes, places_BxN))


def _nesting(kinds_BxT: jax.Array, at: jax.Array | None) -> tuple[jax.Array, list[jax.Array]]:
    """Which tokens a query sees, and which are itself, on its level and one level out."""

    def among(*kinds: int) -> jax.Array:
        return jnp.isin(kinds_BxT, np.array(kinds))

    _, here = window(at)
    positions_T = jnp.arange(kinds_BxT.shape[1])
    queries_Lx1 = here(positions_T[None]).T
    earlier_LxT, itself_LxT = positions_T <= queries_Lx1, positions_T == queries_Lx1

    def still_open(depths_BxT: jax.Array) -> jax.Array:
        since = jax.lax.cummin(jnp.where(earlier_LxT, depths_BxT[:, None], _FAR), 2, reverse=True)
        return earlier_LxT & (since == depths_BxT[:, None])

    actions = among(*range(layout.REFUTE, layout.WRITTEN_KINDS))
    opens, closes = actions | among(layout.GOAL), among(layout.DONE, layout.SHUT, layout.HAVE)
    levels_BxT = (opens.astype(int) - closes).cumsum(axis=1)
    boxes_BxT = (among(layout.ASSUME, layout.DENY).astype(int) - among(layout.SHUT)).cumsum(axis=1)
    stacked = (opens | among(layout.DONE, layout.SHUT))[:, None] & still_open(levels_BxT)
    out_BxLxT = here(levels_BxT)[..., None] - levels_BxT[:, None]
    same, outer = stacked & (out_BxLxT == 0), stacked & (out_BxLxT == 1)
    lines = among(layout.PREMISE, layout.HAVE, layout.ASSUME, layout.DENY)
    lasting = (lines | (kinds_BxT >= layout.WRITTEN_KINDS))[:, None] & still_open(boxes_BxT)
    itself = jnp.broadcast_to(itself_LxT, same.shape)
    return lasting | same | outer | itself, [itself, same, outer]
