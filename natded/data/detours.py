"""Telling whether a generated proof takes a detour, which would make it longer than it need be."""

from natded.logic.calculus import ASSUMPTION, CASES, PREMISE, RULES
from natded.logic.formula import FALSUM, Formula
from natded.logic.proof import Boxes, Proof, are_open, boxes_of


def is_direct(proof: Proof, *, reductio: bool = False) -> bool:
    """Whether a proof has none of the detours that putting formulas into a skeleton can make.

    Nothing enters one scope twice, no two cases are the same, and no goal is wanted in order to
    prove itself. With `reductio`, a goal may come back inside a box that aims at falsum.
    """
    return _nothing_twice(proof) and _goals_differ(proof, len(proof) - 1, frozenset(), reductio)


def vacuous_boxes(proof: Proof) -> list[bool]:
    """For each `IMPI`, whether its box leaves the assumption unused."""
    used: set[int] = set()
    for line in proof:
        if line.rule in RULES:
            lines, boxes = RULES[line.rule].split(line.cites)
            used.update(lines, [end for _, end in boxes])
    return [line.cites[0] not in used for line in proof if line.rule == "IMPI"]


def _nothing_twice(proof: Proof) -> bool:
    latest: dict[Formula, Boxes] = {}
    for (_, formula, rule, cites), boxes in zip(proof, boxes_of(proof), strict=True):
        if formula not in latest or not are_open(latest[formula], boxes):
            latest[formula] = boxes
        elif rule != "R":
            return False
        if rule == "ORE" and proof[cites[1]].formula == proof[cites[3]].formula:
            return False
    return True


def _goals_differ(proof: Proof, index: int, above: frozenset[Formula], reductio: bool) -> bool:
    """Whether no line that `index` rests on repeats one of the goals `above` it."""
    _, formula, name, cites = proof[index]
    if formula in above:
        return False
    if name in (PREMISE, ASSUMPTION, "R"):
        return True
    rule, inner = RULES[name], above | {formula}
    # Each case carries on with the same goal, which is no repeat.
    boxed = above if rule.direction is CASES else inner
    if reductio and rule.boxes and rule.boxes[0][1] == FALSUM:
        boxed = frozenset()
    lines, boxes = rule.split(cites)
    goals = [(line, inner) for line in lines] + [(end, boxed) for _, end in boxes]
    return all(_goals_differ(proof, *goal, reductio) for goal in goals)
