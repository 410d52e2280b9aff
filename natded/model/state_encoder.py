"""The network of the stepwise track. It reads a state in both directions."""

import jax
import jax.numpy as jnp
from flax import nnx

from natded.formats import stepwise
from natded.formats.base import PAD
from natded.model import blocks
from natded.model.blocks import HIDDEN, Probe, embedding, unprobed
from natded.model.relations import (
    DEEP_RELATIONS,
    PART_RELATIONS,
    RelationBias,
    deep_relations,
    part_relations,
)
from natded.search.machine import ACTIONS
from natded.settings import ModelSettings


class StateEncoder(nnx.Module):
    """Logits for every (token, action) pair of a state."""

    def __init__(self, settings: ModelSettings, rngs: nnx.Rngs) -> None:
        layers, heads = range(settings.layers), settings.heads
        self.marks, self.reach = settings.marks, settings.reach
        ids = stepwise.VOCABULARY_SIZE + stepwise.MARKS * settings.marks
        relations = PART_RELATIONS + DEEP_RELATIONS * settings.reach
        self.embed = embedding(ids, settings.width, rngs)
        self.blocks = blocks.block_stack(settings, rngs)
        self.biases = nnx.List([RelationBias(heads, relations, at * heads) for at in layers])
        self.norm = nnx.RMSNorm(settings.width, rngs=rngs)
        self.output = blocks.readout(settings.width, len(ACTIONS), rngs)

    def __call__(self, tokens_BxLx3: jax.Array, *, probe: Probe = unprobed) -> jax.Array:
        marks_BxL, ids_BxL = jnp.divmod(tokens_BxLx3[..., 0], stepwise.VOCABULARY_SIZE)
        named = jnp.asarray(tokens_BxLx3).at[..., 0].set(1 + jnp.arange(ids_BxL.shape[1]))
        related = part_relations(named, named)
        if self.reach:
            flips_BxL = jnp.isin(stepwise.shape_of(ids_BxL), jnp.array(stepwise.FLIPPING))
            related += deep_relations(related[0], related[1], flips_BxL)
        relations = jnp.stack(related, axis=1).astype(jnp.float32)
        padding_BxL = jnp.where(ids_BxL == PAD, HIDDEN, 0)
        biases = [bias(relations) + padding_BxL[:, None, None] for bias in self.biases]
        # An id of -1 adds nothing.
        marked = [jnp.where(marks_BxL > 0, stepwise.VOCABULARY_SIZE + marks_BxL - 1, -1)]
        x = blocks.embed_sum(self.embed, ids_BxL, *marked * self.marks)
        x, _ = blocks.run_blocks(self.blocks, x, biases, probe=probe)
        return (self.output(self.norm(x)) + padding_BxL[..., None]).reshape(len(x), -1)
