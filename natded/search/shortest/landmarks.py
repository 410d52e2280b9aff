"""Lower bounds from faulty valuations.

A world gives every formula of the space a truth value, by the truth tables
except at a few faults. If a goal is false in a world where all its scope is
true, then its proof must take some step that is unsound in that world. The
labels of those steps are a landmark. Landmarks that share no label need a line each.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from natded.logic.calculus import MOST_CITED
from natded.logic.formula import FALSUM, NOT, atoms, subformulas
from natded.logic.sequent import Sequent
from natded.logic.truth import combine
from natded.search.shortest.space import NONE, Space

Bits = npt.NDArray[np.uint64]
Numbers = npt.NDArray[np.int64]
_Flags = npt.NDArray[np.bool_]

# Any choice of worlds is sound. These limits trade the bound's strength for its cost.
_TABLE_ATOMS = 10
_MOST_FAULTS = 3
_MOST_TRIED = 400_000
_MOST_WORLDS = 4_096


class Landmarks(NamedTuple):
    """Landmarks, smallest first, each with its world. A row of bits has one bit for each.

    Attributes:
      true: For each node, the worlds in which it is true.
      given: For each node, the landmarks that still apply when that node is in scope.
      spared: For each label, the landmarks that lack it.
      labels, starts: The labels of landmark i are `labels[starts[i] : starts[i + 1]]`.
    """

    true: Bits
    given: Bits
    spared: Bits
    labels: Numbers
    starts: Numbers


def landmarks(sequent: Sequent, space: Space) -> Landmarks:
    lines = _worlds(sequent, space)
    boxes = slice(len(lines), None)
    ends = [space.node(goal) for _, goal in space.nodes][boxes]
    always = np.ones_like(lines[:1])  # The row that NONE indexes.
    true = np.concatenate([lines, ~lines[space.assumed[boxes]] | lines[ends], always])
    unsound = true[space.cites].all(axis=1) & ~true[space.gives]
    unsound[space.assumed[space.gives] != NONE] = False

    # A step that cites boxes needs their assumptions too, so those can stand in for it.
    opening = space.labels[np.searchsorted(space.gives, np.arange(len(space.nodes)))]
    opening = np.append(np.where(space.assumed == NONE, NONE, opening), NONE)
    needs = np.sort(opening[space.cites], axis=1)[:, ::-1]
    stand_ins = [space.labels, *np.where(needs == NONE, space.labels[:, None], needs).T]
    hits = np.zeros((space.labels.max() + 1, MOST_CITED, lines.shape[1]), np.bool_)
    for step in np.flatnonzero(unsound.any(axis=1)):
        for kind in range(MOST_CITED):
            hits[stand_ins[kind][step], kind] |= unsound[step]
    new = np.ones(hits.shape[1:], np.bool_)
    new[1:] = (hits[:, 1:] != hits[:, :1]).any(axis=0)
    kinds, worlds = np.nonzero(new)
    order = np.argsort(hits.sum(axis=0)[new], kind="stable")
    hit, true = hits[:, kinds[order], worlds[order]], true[:-1, worlds[order]]

    given = true.copy()
    given[boxes] &= ~hit[opening[:-1][boxes]]
    starts = np.concatenate([[0], hit.sum(axis=0).cumsum()])
    # The padding counts as true everywhere, so that it refutes no goal.
    return Landmarks(~_bits(~true), _bits(given), _bits(~hit), hit.T.nonzero()[1].copy(), starts)


def _worlds(sequent: Sequent, space: Space) -> _Flags:
    """The value of each formula in each chosen world. The premises hold in all of them.

    Worlds with several faults are kept only if it takes them all to refute the theorem.
    """
    names, base = atoms(sequent.formulas), len(subformulas([FALSUM, *sequent.formulas]))
    if len(names) <= _TABLE_ATOMS:
        rows = np.arange(1 << len(names)) >> np.arange(len(names))[:, None] & 1 == 1
    else:
        rows = np.random.default_rng(0).random((len(names), 1 << _TABLE_ATOMS)) < 0.5
    start = np.zeros((len(space.formulas), rows.shape[1]), np.bool_)
    start[[space.formulas.index(name) for name in names]] = rows  # type: ignore[arg-type]
    places = np.array([at for at, f in enumerate(space.formulas[:base]) if f not in names])
    premises = [space.node(premise) for premise in sequent.premises]
    chosen, refuted = [], np.zeros((1, rows.shape[1]), np.bool_)
    for count in range(_MOST_FAULTS + 1):
        if count > 1 and math.comb(len(places), count) * rows.shape[1] > _MOST_TRIED:
            break
        faults, smaller = _fault_sets(len(places), count)
        flips = np.zeros((len(start), len(faults)), np.bool_)
        flips[places[faults], np.arange(len(faults))[:, None]] = True
        values = _evaluate(space, flips[:base, :, None] ^ start[:base, None])
        holds = values[premises].all(axis=0)
        refutes, before = holds & ~values[space.node(sequent.conclusion)], refuted[smaller].any(1)
        for kept in [refutes & ~before] + [holds & ~refutes] * (count < 2):
            sets, at = (index[:_MOST_WORLDS] for index in np.nonzero(kept))
            chosen.append(flips[:, sets] ^ start[:, at])
        refuted = refutes | before
    return _evaluate(space, np.concatenate(chosen, axis=1)[:, :_MOST_WORLDS])


@functools.lru_cache(maxsize=128)
def _fault_sets(places: int, count: int) -> tuple[Numbers, Numbers]:
    """Each set of `count` places, and the numbers of its subsets with one place fewer."""
    sets = list(itertools.combinations(range(places), count))
    fewer = {s: at for at, s in enumerate(itertools.combinations(range(places), max(count - 1, 0)))}
    subsets = [[fewer[s[:at] + s[at + 1 :]] for at in range(count)] for s in sets]
    return tuple(np.array(x, np.int64).reshape(len(sets), count) for x in (sets, subsets))  # type: ignore[return-value]


def _evaluate(space: Space, values: _Flags) -> _Flags:
    """Turns flips into truth values, in place. An atom that is not flipped is false."""
    falsum = values[space.node(FALSUM)]
    for value, formula in zip(values, space.formulas, strict=False):
        if not formula.op:
            continue
        left, right = (values[space.node(formula.parts[at])] for at in (0, -1))
        true = combine(formula.op, left, right, True)
        if formula.op == NOT:
            # Where falsum is faulty, every negation may hold. And a double negation holds only
            # with its core, which keeps DN sound. Both make the landmarks smaller.
            inner = formula.parts[0]
            true = (true | falsum) & (inner.op != NOT or values[space.node(inner.parts[0])])
        value[:] ^= true
    return values


def _bits(flags: _Flags) -> Bits:
    padded = np.zeros((len(flags), (flags.shape[1] // 64 + 1) * 64), np.bool_)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)
