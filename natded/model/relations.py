"""Attention biased by how formulas are part of one another. R counts the relations."""

import jax
import jax.numpy as jnp
from flax import nnx

PART_RELATIONS, DEEP_RELATIONS = 5, 4

_START = 6.0
# Adam moves a weight by about the learning rate, too slowly for a bias on this scale.
_GAIN = 8.0


def part_relations(queries_BxLx3: jax.Array, keys_BxTx3: jax.Array) -> list[jax.Array]:
    """From (name, left, right) rows: the key is the query's left, right, whole (twice), itself."""
    name, left, right = jnp.unstack(queries_BxLx3[:, :, None], axis=-1)
    key, key_left, key_right = jnp.unstack(keys_BxTx3[:, None], axis=-1)
    return [left == key, right == key, name == key_left, name == key_right, name == key]


def deep_relations(
    left_BxLxL: jax.Array, right_BxLxL: jax.Array, flips_BxL: jax.Array
) -> list[jax.Array]:
    """The key is inside the query at any depth, with its polarity or the other. Then the converses.

    Each doubling counts the paths of up to twice the length. A triangular solve would count them
    at once, but can hang on a CPU when several threads call it.
    """
    left, right = left_BxLxL.astype(jnp.float32), right_BxLxL.astype(jnp.float32)
    steps = jnp.stack([left + right, jnp.where(flips_BxL[..., None], -left, left) + right])
    (paths, signed), _ = jax.lax.while_loop(
        lambda state: state[1][0].any(),
        lambda state: (state[0] + state[1] @ state[0], state[1] @ state[1]),
        (steps, steps),
    )
    same, other = paths + signed > 0.5, paths - signed > 0.5
    return [same, other, same.mT, other.mT]


class RelationBias(nnx.Module):
    """A learned bias per head and relation. Each head starts out favouring one relation."""

    def __init__(self, heads: int, relations: int, first: int) -> None:
        favoured = jax.nn.one_hot((first + jnp.arange(heads)) % relations, relations)
        self.table = nnx.Param(favoured * _START / _GAIN)

    def __call__(self, relations_BxRxLxT: jax.Array) -> jax.Array:
        return jnp.einsum("hr,brlt->bhlt", _GAIN * self.table[...], relations_BxRxLxT)
