"""Sequents that are one random edit away from another: a smaller one, or a larger one.

Not every edit keeps a sequent valid, so the caller must test what it gets.
"""

import random
from collections.abc import Sequence

from natded.logic.formula import (
    AND,
    IMPLIES,
    MEANINGS,
    NOT,
    OR,
    Formula,
    atom,
    atoms,
    compound,
    match,
    subformulas,
    substitute,
)
from natded.logic.sequent import Sequent
from natded.search.machine import Machine

_BINARY = (AND, OR, IMPLIES)


def smaller(rng: random.Random, sequent: Sequent) -> Sequent:
    """A sequent that is likely to be easier."""
    return rng.choices((_trimmed, _generalised, _begun), (3, 2, 2))[0](rng, sequent)


def larger(rng: random.Random, other: Sequent, sequent: Sequent) -> Sequent:
    """A sequent that is likely to be harder. It may build on an `other` one."""
    if rng.random() < 0.45:
        return rng.choices((_cut, _paired, _by_cases, _grafted), (4, 1, 1, 1))[0](
            rng, sequent, other
        )
    return rng.choices((_deeper, _padded, _instance), (4, 2, 1))[0](rng, sequent)


def rephrased(rng: random.Random, sequent: Sequent) -> Sequent:
    """The same classical claim, with one connective put in terms of another and negation."""
    formulas = list(sequent.formulas)
    at = rng.choice([rng.randrange(len(formulas)), len(formulas) - 1])
    if wholes := [f for f in subformulas([formulas[at]]) if f.op in _BINARY]:
        old, op = rng.choice(wholes), rng.choice(_BINARY)
        # Each connective is a disjunction with some of its whole and its parts negated.
        whole_is, *parts_are = MEANINGS[old.op]
        sides = rng.sample(list(zip(old.parts, parts_are, strict=True)), 2)
        parts = (
            _signed(f, was == now) for (f, was), now in zip(sides, MEANINGS[op][1:], strict=True)
        )
        new = _signed(compound(op, *parts), whole_is == MEANINGS[op][0])
        formulas[at] = _replaced(formulas[at], old, new)
    return _sequent(formulas)


def deepened(rng: random.Random, sequent: Sequent, chance: float) -> Sequent:
    """The same claim, with each further premise folded into the rest by some `chance`."""
    while rng.random() < chance:
        sequent = _deeper(rng, sequent)
    return sequent


def _deeper(rng: random.Random, sequent: Sequent) -> Sequent:
    """The same claim with one premise fewer: it joins another, or moves into the conclusion."""
    premises = rng.sample(sequent.premises, len(sequent.premises))
    if len(premises) > 1 and rng.random() < 0.35:
        return Sequent((compound(AND, *premises[:2]), *premises[2:]), sequent.conclusion)
    if premises:
        return Sequent(tuple(premises[1:]), compound(IMPLIES, premises[0], sequent.conclusion))
    return sequent


def _trimmed(rng: random.Random, sequent: Sequent) -> Sequent:
    """Drops a premise, or puts a part for its whole in one place."""
    formulas = list(sequent.formulas)
    at = rng.randrange(len(formulas))
    if at < len(sequent.premises) and rng.random() < 0.5:
        del formulas[at]
    elif wholes := [f for f in subformulas([formulas[at]]) if f.op]:
        whole = rng.choice(wholes)
        formulas[at] = _replaced(formulas[at], whole, rng.choice(whole.parts))
    return _sequent(formulas)


def _generalised(rng: random.Random, sequent: Sequent) -> Sequent:
    """Puts a new atom for a compound, everywhere."""
    old, new = rng.choice(subformulas(sequent.formulas)), _new_atoms(sequent, 1)[0]
    return _sequent([_replaced(formula, old, new) for formula in sequent.formulas])


def _begun(rng: random.Random, sequent: Sequent) -> Sequent:
    """What is left to prove after one random action of the machine."""
    machine = Machine(sequent)
    if not machine.finished:
        machine.apply(rng.choice(machine.legal_actions()))
    return Sequent(tuple(machine.scope), machine.goal)


def _padded(rng: random.Random, sequent: Sequent) -> Sequent:
    """Joins some subformula to another, or makes an implication a biconditional."""
    formulas = list(sequent.formulas)
    at = rng.randrange(len(formulas))
    old = rng.choice(subformulas([formulas[at]]))
    if old.op == IMPLIES:
        new = compound(AND, *rng.sample([old, compound(IMPLIES, *old.parts[::-1])], 2))
    else:
        new = _joined(rng, old, rng.choice([*subformulas(formulas), *_new_atoms(sequent, 2)]))
    formulas[at] = _replaced(formulas[at], old, new)
    return _sequent(formulas)


def _instance(rng: random.Random, sequent: Sequent) -> Sequent:
    """Puts a compound for an atom, everywhere."""
    leaves = [*map(atom, atoms(sequent.formulas)), *_new_atoms(sequent, 2)]
    old = rng.choice(leaves)
    new = compound(NOT, old) if rng.random() < 0.3 else _joined(rng, old, rng.choice(leaves))
    return _sequent([substitute(formula, {old: new}) for formula in sequent.formulas])


def _cut(rng: random.Random, sequent: Sequent, other: Sequent) -> Sequent:
    """Replaces a premise by those from which `other` would prove it."""
    for premise in rng.sample(sequent.premises, len(sequent.premises)):
        values: dict[str, Formula] = {}
        if match(other.conclusion, premise, values):
            kept = [p for p in sequent.premises if p != premise]
            formulas = [*kept, *_beside(rng, sequent, other, values).premises]
            return _sequent([*rng.sample(formulas, len(formulas)), sequent.conclusion])
    return sequent


def _grafted(rng: random.Random, sequent: Sequent, other: Sequent) -> Sequent:
    """Joins some subformula to a formula of `other`."""
    formulas = list(sequent.formulas)
    at = rng.randrange(len(formulas))
    old = rng.choice(subformulas([formulas[at]]))
    new = _joined(rng, old, rng.choice(_beside(rng, sequent, other, {}).formulas))
    formulas[at] = _replaced(formulas[at], old, new)
    return _sequent(formulas)


def _paired(rng: random.Random, sequent: Sequent, other: Sequent) -> Sequent:
    """Both conclusions, from the premises of both."""
    other = _beside(rng, sequent, other, {})
    both = compound(AND, *rng.sample([sequent.conclusion, other.conclusion], 2))
    return _sequent([*sequent.premises, *other.premises, both])


def _by_cases(rng: random.Random, sequent: Sequent, other: Sequent) -> Sequent:
    """Either conclusion, from a disjunction of a premise of each."""
    values: dict[str, Formula] = {}
    same = match(other.conclusion, sequent.conclusion, values)
    other = _beside(rng, sequent, other, values if same else {})
    if not (sequent.premises and other.premises):
        return sequent
    cases = rng.choice(sequent.premises), rng.choice(other.premises)
    kept = [p for p in (*sequent.premises, *other.premises) if p not in cases]
    kept.insert(rng.randint(0, len(kept)), compound(OR, *cases))
    either = sequent.conclusion if same else compound(OR, sequent.conclusion, other.conclusion)
    return _sequent([*kept, either])


def _beside(
    rng: random.Random, sequent: Sequent, other: Sequent, values: dict[str, Formula]
) -> Sequent:
    """An instance of `other` with `values`. Its other atoms are new, or are those of `sequent`."""
    free = [name for name in atoms(other.formulas) if name not in values]
    leaves = [*map(atom, atoms(sequent.formulas)), *_new_atoms(sequent, len(free))]
    values = values | dict(zip(free, rng.sample(leaves, len(free)), strict=True))
    return _sequent([substitute(formula, values) for formula in other.formulas])


def _joined(rng: random.Random, one: Formula, other: Formula) -> Formula:
    return compound(rng.choice(_BINARY), *rng.sample([one, other], 2))


def _signed(formula: Formula, stays: bool) -> Formula:
    if stays:
        return formula
    return formula.parts[0] if formula.op == NOT else compound(NOT, formula)


def _replaced(formula: Formula, old: Formula, new: Formula) -> Formula:
    if formula == old:
        return new
    if not formula.op or old not in formula:
        return formula
    return compound(formula.op, *[_replaced(part, old, new) for part in formula.parts])


def _new_atoms(sequent: Sequent, count: int) -> list[Formula]:
    taken = atoms(sequent.formulas)
    names = (f"P{number}" for number in range(1, len(taken) + count + 1))
    return [atom(name) for name in names if name not in taken][:count]


def _sequent(formulas: Sequence[Formula]) -> Sequent:
    return Sequent(tuple(dict.fromkeys(formulas[:-1])), formulas[-1])
