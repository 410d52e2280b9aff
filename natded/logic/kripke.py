"""Kripke models, which refute sequents in intuitionistic logic.

A model is a list of worlds. This one refutes `|- P v ~P`, since world 0 forces neither side:

    [{"true": [], "sees": [1]}, {"true": ["P"], "sees": []}]

Seeing is reflexive and transitive, whether or not it is listed so.
"""

from typing import Any

from natded.logic.formula import AND, FALSUM, NOT, OR, Formula, subformulas
from natded.logic.sequent import Sequent

Worlds = list[dict[str, Any]]

# Making a model smaller takes time as the cube of its worlds.
_MOST_SIMPLIFIED = 40


def seen_from(worlds: Worlds) -> list[set[int]]:
    """For each world, all that it sees."""
    reached = []
    for start in range(len(worlds)):
        seen, waiting = {start}, [start]
        while waiting:
            new = set(worlds[waiting.pop()]["sees"]) - seen
            seen |= new
            waiting += new
        reached.append(seen)
    return reached


def forcing(worlds: Worlds, sequent: Sequent) -> dict[Formula, set[int]]:
    """The worlds that force each subformula."""
    seen = seen_from(worlds)
    forced: dict[Formula, set[int]] = {FALSUM: set()}
    for formula in subformulas(sequent.formulas):
        parts = [forced[part] for part in formula.parts]
        if formula.op == AND:
            forced[formula] = parts[0] & parts[1]
        elif formula.op == OR:
            forced[formula] = parts[0] | parts[1]
        elif formula.op:
            against = parts[0] if formula.op == NOT else parts[0] - parts[1]
            forced[formula] = {at for at, later in enumerate(seen) if later.isdisjoint(against)}
        elif formula != FALSUM:
            forced[formula] = {at for at, world in enumerate(worlds) if formula in world["true"]}
    return forced


def refutes(worlds: Worlds, sequent: Sequent) -> bool:
    """Whether true atoms stay true, and world 0 forces the premises and not the conclusion."""
    true = [set(world["true"]) for world in worlds]
    lasting = all(true[at] <= true[to] for at, world in enumerate(worlds) for to in world["sees"])
    forced = forcing(worlds, sequent)
    holds = all(0 in forced[premise] for premise in sequent.premises)
    return lasting and holds and 0 not in forced[sequent.conclusion]


def simplified(worlds: Worlds, sequent: Sequent) -> Worlds:
    """A countermodel without the worlds that it can spare. Each lists only those next after it."""
    seen, kept = seen_from(worlds), list(range(len(worlds)))

    def only(chosen: list[int]) -> Worlds:
        place = {old: new for new, old in enumerate(chosen)}
        later = {at: (seen[at] - {at}).intersection(chosen) for at in chosen}
        nearest = {at: later[at].difference(*(later[to] for to in later[at])) for at in chosen}
        return [worlds[at] | {"sees": sorted(place[to] for to in nearest[at])} for at in chosen]

    for spare in kept[:0:-1] if len(worlds) <= _MOST_SIMPLIFIED else ():
        if refutes(only(fewer := [at for at in kept if at != spare]), sequent):
            kept = fewer
    return only(kept)
