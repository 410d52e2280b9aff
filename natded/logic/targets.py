"""Endless valid sequents, found by truth table and with no proof.

Six atoms have 64 valuations, so a truth table is one machine word, and a whole
pool of formulas is searched in one NumPy operation.
"""

import itertools
import random
from collections.abc import Iterator, Sequence

import numpy as np
import numpy.typing as npt

from natded.logic.filling import ATOMS
from natded.logic.formula import AND, FALSUM, IMPLIES, NOT, OR, Formula, compound, size
from natded.logic.sequent import Sequent
from natded.logic.truth import TruthTable

_ATOMS = ATOMS[:6]
_POOL, _PER_POOL, _TRIES = 200, 6, 12
_UNUSED_CHANCE = 0.15
_PREMISE_WEIGHTS = (2, 4, 3, 3, 3, 3)


def valid_sequents(rng: random.Random, most_atoms: int, largest: int) -> Iterator[Sequent]:
    """Valid sequents whose formulas have up to about `largest` symbols each."""
    while True:
        count = rng.randint(2, min(most_atoms, len(_ATOMS)))
        pool = _Pool(rng, _ATOMS[:count], rng.randint(min(5, largest), largest))
        for premises in rng.choices(range(len(_PREMISE_WEIGHTS)), _PREMISE_WEIGHTS, k=_PER_POOL):
            tries = (pool.sequent(premises) for _ in range(_TRIES))
            yield from itertools.islice(filter(None, tries), 1)


class _Pool:
    """Formulas built from one another, so that they share parts."""

    def __init__(self, rng: random.Random, atoms: Sequence[Formula], largest: int) -> None:
        self.rng = rng
        self.table = TruthTable(_ATOMS)
        leaves = [*atoms, FALSUM] if rng.random() < 0.05 else list(atoms)
        self.formulas = list(dict.fromkeys(_grown(rng, leaves, largest)))
        self.rows = np.array([self.table.rows(f) for f in self.formulas], np.uint64)

    def sequent(self, count: int) -> Sequent | None:
        """One try at a sequent that needs `count` premises, and may have others."""
        rng = self.rng
        conclusion = rng.choice(self.formulas)
        if not self.table.counterexamples([], conclusion):
            return None if count else Sequent((), conclusion)
        discharged = rng.choices((0, 1, 2), (8, 1, 0.3) if count else (0, 2, 1))[0]
        premises = self._premises(conclusion, count + discharged)
        if premises is None or not all(
            self.table.counterexamples(premises[:at] + premises[at + 1 :], conclusion)
            for at in range(len(premises))
        ):
            return None
        rng.shuffle(premises)
        for _ in range(discharged):
            conclusion = compound(IMPLIES, premises.pop(), conclusion)
        while rng.random() < _UNUSED_CHANCE:
            premises.insert(rng.randint(0, len(premises)), rng.choice(self.formulas))
        return Sequent(tuple(dict.fromkeys(premises)), conclusion)

    def _premises(self, conclusion: Formula, count: int) -> list[Formula] | None:
        """Premises that each rule out some counterexamples, and the last of them all the rest."""
        premises: list[Formula] = []
        consistent = self.rng.random() < 0.92
        for at in range(count):
            against = np.uint64(self.table.counterexamples(premises, conclusion))
            left, last = self.rows & against, at == count - 1
            suits = left == 0 if last else (left != 0) & (left != against)
            suits[self.formulas.index(conclusion)] = False
            if consistent and self.table.rows(conclusion):
                suits &= (self.rows & np.uint64(self.table.counterexamples(premises, FALSUM))) != 0
            if not against or not suits.any():
                return None
            premises.append(self._choose(np.flatnonzero(suits), weakest=last))
        return premises

    def _choose(self, options: npt.NDArray[np.intp], *, weakest: bool) -> Formula:
        """A weak last premise makes the conclusion barely follow."""
        drawn: list[int] = self.rng.choices(
            options.tolist(), k=self.rng.choice((1, 6)) if weakest else 1
        )
        return self.formulas[max(drawn, key=lambda at: int(self.rows[at]).bit_count())]


def _grown(rng: random.Random, formulas: list[Formula], largest: int) -> list[Formula]:
    for _ in range(_POOL):
        op = rng.choice((NOT, AND, OR, IMPLIES))
        # Squaring favours the earliest formulas, which are the smallest.
        parts = [rng.choice(formulas), formulas[int(len(formulas) * rng.random() ** 2)]]
        rng.shuffle(parts)
        grown = compound(op, *parts[: 1 if op == NOT else 2])
        if size(grown) <= largest and (parts[0] != parts[1] or rng.random() < 0.3):
            formulas.append(grown)
    return formulas
