"""The aids `lookback`, `echo` and `tree`, which a plain decoder lacks. Shapes are as in blocks.py.

Each is worked out from the tokens so far, and knows no rule of the logic.
`here` cuts axis 1 down to the query tokens.
"""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp

from natded.formats.base import PAD

NO_SYMBOL = -1
_MOST = 7
TREE_PLACES = 2 * (_MOST + 1)

_PER_MATCH, _PER_TOKEN = 1.5, 0.04
_FAR = 1 << 20

Window = Callable[[jax.Array], jax.Array]


def shifted(tokens_BxT: jax.Array, back: int) -> jax.Array:
    """The token `back` places before each."""
    return jnp.pad(tokens_BxT, ((0, 0), (back, 0)), constant_values=PAD)[:, : tokens_BxT.shape[1]]


def echo_bias(tokens_BxT: jax.Array, most: int, here: Window) -> jax.Array:
    """A BxLxT bias for copying: towards what came after the query's last tokens, and lately."""
    positions_T = jnp.arange(tokens_BxT.shape[1])
    bias = -_PER_TOKEN * (here(positions_T[None]).T - positions_T)
    matches = jnp.array(True)
    for back in range(most):
        ours_BxLx1 = here(shifted(tokens_BxT, back))[..., None]
        matches &= (ours_BxLx1 == shifted(tokens_BxT, back + 1)[:, None]) & (ours_BxLx1 != PAD)
        bias += _PER_MATCH * matches
    return bias


def tree_places(tokens_BxT: jax.Array, arities: Sequence[int], here: Window) -> list[jax.Array]:
    """Two ids for each token of a formula in prefix order, and two fixed ones for other tokens.

    They count the parts that are still to come after it, and the connectives that are still open.
    """
    arities_BxT = jnp.array(arities)[tokens_BxT]
    symbols = arities_BxT != NO_SYMBOL
    steps = jnp.where(symbols, arities_BxT - 1, 0)
    totals = steps.cumsum(axis=1)
    before_formula = jax.lax.cummin(jnp.where(symbols, 0, totals), axis=1)
    to_come_BxL = here(jnp.where(symbols, 1 + totals - before_formula, 0))
    positions_T = jnp.arange(tokens_BxT.shape[1])
    earlier_LxT = positions_T <= here(positions_T[None]).T
    marks_BxLxT = jnp.where(earlier_LxT, jnp.where(symbols, totals, -_FAR)[:, None], _FAR)
    lowest_since = jax.lax.cummin(marks_BxLxT, axis=2, reverse=True)
    open_BxLxT = earlier_LxT & (lowest_since >= (totals - steps)[:, None])
    return [to_come_BxL.clip(0, _MOST), _MOST + 1 + open_BxLxT.sum(axis=-1).clip(0, _MOST)]
