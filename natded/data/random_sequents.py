"""Endless valid sequents, found by truth table and with no proof.

Six atoms have 64 valuations, so a truth table is one machine word, and a whole
pool of formulas is searched in one NumPy operation.
"""

import itertools
import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
import numpy.typing as npt

from natded.data.random_formulas import ATOMS
from natded.logic.calculus import CLASSICAL, Calculus
from natded.logic.formula import AND, FALSUM, IMPLIES, NOT, OR, Formula, compound, size
from natded.logic.sequent import Sequent
from natded.logic.truth import TruthTable

_ATOMS = ATOMS[:6]
_POOL, _PER_POOL, _TRIES = 200, 6, 6
_CONNECTIVES = {NOT: 2, AND: 2, OR: 3, IMPLIES: 3}
_UNUSED_CHANCE, _DOUBLED_CHANCE = 0.2, 0.3
_PREMISE_WEIGHTS = (3, 3, 3, 3, 3, 3, 2, 2)


def valid_sequents(
    rng: random.Random, most_atoms: int, largest: int, calculus: Calculus = CLASSICAL
) -> Iterator[Sequent]:
    """Valid sequents whose formulas have up to about `largest` symbols each."""
    for sequent in _classical_sequents(rng, most_atoms, largest):
        if calculus.is_classical or calculus.countermodel(sequent, math.inf) is None:
            yield sequent
        elif rng.random() < _DOUBLED_CHANCE:
            # By Glivenko's theorem, this holds in intuitionistic logic too.
            yield Sequent(sequent.premises, compound(NOT, compound(NOT, sequent.conclusion)))


def _classical_sequents(rng: random.Random, most_atoms: int, largest: int) -> Iterator[Sequent]:
    while True:
        count = max(rng.randint(2, min(most_atoms, len(_ATOMS))) for _ in range(2))
        symbols = rng.randint(5, largest)
        pool = _Pool(rng, _ATOMS[:count], symbols)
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
        self._weakness = np.bitwise_count(self.rows).tolist()

    def sequent(self, count: int) -> Sequent | None:
        """One try at a sequent that needs `count` premises, and may have others."""
        rng = self.rng
        tautologies = np.flatnonzero(self.rows == self.table.everywhere).tolist()
        if not count and tautologies and rng.random() < 0.4:
            return Sequent((), self.formulas[int(rng.choice(tautologies))])
        # The more premises, the smaller the conclusion tends to be.
        conclusion = min(rng.choices(self.formulas, k=rng.randint(1, 1 + 2 * count)), key=len)
        discharged = rng.choices((0, 1, 2), (7, 2, 0.3) if count else (0, 2, 1))[0]
        premises = self._premises(conclusion, count + discharged)
        if premises is None:
            return None
        rng.shuffle(premises)
        for _ in range(discharged):
            conclusion = _discharged(rng, premises.pop(), conclusion)
        while rng.random() < _UNUSED_CHANCE:
            premises.insert(rng.randint(0, len(premises)), rng.choice(self.formulas))
        return Sequent(tuple(dict.fromkeys(premises)), conclusion)

    def _premises(self, conclusion: Formula, count: int) -> list[Formula] | None:
        """Premises that together rule out every counterexample, and are each needed for that."""
        rng, table = self.rng, self.table
        premises: list[Formula] = []
        consistent = rng.random() < 0.92 and table.rows(conclusion)
        for to_come in reversed(range(count)):
            against = table.counterexamples(premises, conclusion)
            suits = self._meets(against) == bool(to_come)
            suits &= self.rows & np.uint64(against) != against
            suits[self.formulas.index(conclusion)] = False
            for at, premise in enumerate(premises):
                others = premises[:at] + premises[at + 1 :]
                needs_it = table.counterexamples(others, conclusion) & ~table.rows(premise)
                suits &= self._meets(needs_it)
            if consistent:
                suits &= self._meets(table.counterexamples(premises, FALSUM))
            if not suits.any():
                return None
            # Weak premises leave room for more, and make the conclusion barely follow.
            tries = 1 + to_come if to_come else rng.choice((1, 6))
            drawn: list[int] = rng.choices(np.flatnonzero(suits).tolist(), k=tries)
            premises.append(self.formulas[max(drawn, key=self._weakness.__getitem__)])
        return premises

    def _meets(self, rows: int) -> npt.NDArray[np.bool_]:
        """For each formula, whether it is true in any of `rows`."""
        return (self.rows & np.uint64(rows)).astype(np.bool_)


def _discharged(rng: random.Random, premise: Formula, conclusion: Formula) -> Formula:
    """The conclusion with the premise moved in, by implication or as a classical disjunction."""
    if rng.random() < 0.6:
        return compound(IMPLIES, premise, conclusion)
    denial = premise.parts[0] if premise.op == NOT else compound(NOT, premise)
    return compound(OR, *rng.sample([denial, conclusion], 2))


def _grown(rng: random.Random, leaves: list[Formula], largest: int) -> list[Formula]:
    formulas = list(leaves)
    # Each pool has its own mix of connectives. With an even mix, reductio does nearly all
    # the work, and few targets call for cases or for chains of implications.
    mix = [rng.expovariate(1) * weight for weight in _CONNECTIVES.values()]
    for op in rng.choices(list(_CONNECTIVES), mix, k=_POOL):
        parts = [rng.choice(leaves if rng.random() < odds else formulas) for odds in (0.15, 0.4)]
        rng.shuffle(parts)
        grown = compound(op, *parts[: 1 if op == NOT else 2])
        if size(grown) <= largest and (parts[0] != parts[1] or rng.random() < 0.3):
            formulas.append(grown)
    return formulas
