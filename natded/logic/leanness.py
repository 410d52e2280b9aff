"""What makes a generated proof lean."""

from natded.logic.formula import FALSUM, Formula
from natded.logic.proof import Proof
from natded.logic.rules import ASSUMPTION, PREMISE, RULES


def is_lean(proof: Proof, *, regoal: bool = False) -> bool:
    """The leanness rules that filling in a skeleton can break.

    Nothing enters one scope twice, no `ORE` has two equal cases, and no goal
    equals a goal above it. With `regoal`, a goal may return inside a box whose
    own goal is falsum, as reductio needs.
    """
    return _nothing_twice(proof) and _goals_differ(proof, len(proof) - 1, frozenset(), regoal)


def vacuous_boxes(proof: Proof) -> list[bool]:
    """For each `IMPI`, whether its box leaves the assumption unused."""
    used: set[int] = set()
    for line in proof:
        if line.rule in RULES:
            count = len(RULES[line.rule].lines)
            used.update(line.cites[:count], line.cites[count + 1 :: 2])
    return [line.cites[0] not in used for line in proof if line.rule == "IMPI"]


def _nothing_twice(proof: Proof) -> bool:
    scopes: list[set[Formula]] = [set()]
    for depth, formula, rule, cites in proof:
        del scopes[depth + (rule != ASSUMPTION) :]
        if rule == ASSUMPTION:
            scopes.append(set())
        if rule != "R" and any(formula in scope for scope in scopes):
            return False
        if rule == "ORE" and proof[cites[1]].formula == proof[cites[3]].formula:
            return False
        scopes[-1].add(formula)
    return True


def _goals_differ(proof: Proof, index: int, above: frozenset[Formula], regoal: bool) -> bool:
    _, formula, name, cites = proof[index]
    if formula in above:
        return False
    if name in (PREMISE, ASSUMPTION, "R"):
        return True
    rule = RULES[name]
    inner = above | {formula}
    # The cases of an ORE carry on with its own goal.
    boxed = above if name == "ORE" else inner
    if regoal and rule.boxes and rule.boxes[0][1] == FALSUM:
        boxed = frozenset()
    count = len(rule.lines)
    return all(_goals_differ(proof, cite, inner, regoal) for cite in cites[:count]) and all(
        _goals_differ(proof, end, boxed, regoal) for end in cites[count + 1 :: 2]
    )
