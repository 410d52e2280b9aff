"""The network of the stepwise track. It reads a state in both directions."""

import jax
import jax.numpy as jnp
from flax import nnx

from natded.formats import stepwise
from natded.formats.base import PAD
from natded.model import blocks
from natded.model.blocks import HIDDEN, Probe, embedding, unprobed
from natded.model.relations import PART_RELATIONS, RelationBias, part_relations
from natded.search.machine import ACTIONS
from natded.settings import ModelSettings


class StateEncoder(nnx.Module):
    """Logits for every (token, action) pair of a state."""

    def __init__(self, settings: ModelSettings, rngs: nnx.Rngs) -> None:
        layers, heads = range(settings.layers), settings.heads
        self.embed = embedding(stepwise.VOCABULARY_SIZE, settings.width, rngs)
        self.blocks = blocks.block_stack(settings, rngs)
        self.biases = nnx.List([RelationBias(heads, PART_RELATIONS, at * heads) for at in layers])
        self.norm = nnx.RMSNorm(settings.width, rngs=rngs)
        self.output = blocks.readout(settings.width, len(ACTIONS), rngs)

    def __call__(self, tokens_BxLx3: jax.Array, *, probe: Probe = unprobed) -> jax.Array:
        ids_BxL = tokens_BxLx3[..., 0]
        named = jnp.asarray(tokens_BxLx3).at[..., 0].set(1 + jnp.arange(ids_BxL.shape[1]))
        relations = jnp.stack(part_relations(named, named), axis=1).astype(jnp.float32)
        padding_BxL = jnp.where(ids_BxL == PAD, HIDDEN, 0)
        biases = [bias(relations) + padding_BxL[:, None, None] for bias in self.biases]
        x = blocks.embed_sum(self.embed, ids_BxL)
        x, _ = blocks.run_blocks(self.blocks, x, biases, probe=probe)
        return (self.output(self.norm(x)) + padding_BxL[..., None]).reshape(len(x), -1)
