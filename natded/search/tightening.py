"""Pruning a proof further: a box is dropped if what it leads to was proved without its assumption.

    1 | P & Q                       1 | P & Q
    2 | | ~Q     AS                 2 | Q      ANDE2 1
    3 | | Q      ANDE2 1
    4 | | F      NEGE 3, 2
    5 | ~~Q      NEGI 2-4
    6 | Q        DN 5

Every step that is left is one that the proof had. None is searched for.
"""

import collections

from natded.errors import LimitError
from natded.logic.calculus import ASSUMPTION, RULES
from natded.logic.checker import judge, prune
from natded.logic.formula import Formula
from natded.logic.proof import Line, Proof, boxes_of, sequent_of
from natded.search.machine import played
from natded.search.proof_to_actions import actions_of, steps_of

# Reading a proof as actions takes time as the square of its length.
MOST_LINES = 1_000


def tightened(proof: Proof) -> Proof:
    """A checked proof without such boxes, or as it is if that would be no shorter."""
    repeated = _with_repeats(proof) if len(proof) <= MOST_LINES else proof
    if repeated == proof:
        return proof
    sequent, kept = sequent_of(proof), _outside_dead_boxes(repeated)
    # A line that is repeated may stand in a box that other lines still need.
    if not judge(sequent, kept).ok:
        return proof
    try:
        return min(proof, prune(played(sequent, actions_of(steps_of(kept))).proof), key=len)
    except (LimitError, RecursionError):
        return proof


def _with_repeats(proof: Proof) -> Proof:
    """A line repeats an earlier one with its formula, if that rests on open assumptions alone."""
    lines: list[Line] = []
    rests: list[set[int]] = []
    earlier: dict[Formula, list[int]] = collections.defaultdict(list)
    for at, (line, boxes) in enumerate(zip(proof, boxes_of(proof), strict=True)):
        assumed = {at} if line.rule == ASSUMPTION else set()
        source = None
        if line.rule in RULES:
            cited, closed = RULES[line.rule].split(line.cites)
            assumed.update(*(rests[c] for c in cited), *(rests[e] - {s} for s, e in closed))
            if closed or line.rule == "DN":
                start = proof[cited[0]].cites[:1] if line.rule == "DN" else closed[0][:1]
                inside = (other for other in earlier[line.formula] if (other,) > tuple(start))
                source = next((other for other in inside if rests[other].issubset(boxes)), None)
        lines.append(line if source is None else line._replace(rule="R", cites=(source,)))
        rests.append(assumed if source is None else rests[source])
        earlier[line.formula].append(at)
    return tuple(lines)


def _outside_dead_boxes(proof: Proof) -> Proof:
    """The lines that are needed, each as deep as the boxes that are."""
    boxes = list(boxes_of(proof))
    numbered = prune(tuple(line._replace(depth=at) for at, line in enumerate(proof)))
    needed = {line.depth for line in numbered}
    return tuple(
        line._replace(depth=len(needed.intersection(boxes[line.depth]))) for line in numbered
    )
