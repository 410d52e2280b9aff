"""Depth-first search for a proof of a given length, compiled with Numba.

The search works backward, and meets goals in a fixed order. Each box that it
opens gets one bit. A fact, which is a finished line or box, knows the bits of
the assumptions that it rests on. It is in scope wherever those boxes are open,
because it can be written just inside the innermost of them. So a line or a box
is derived once and cited many times.
"""

from typing import NamedTuple

import numba
import numpy as np

from natded.compiling import jit, jit_helper
from natded.logic.calculus import MOST_CITED
from natded.search.shortest.landmarks import Bits, Landmarks, Numbers
from natded.search.shortest.space import NONE

MAX_LINES = 62
FOUND, EXHAUSTED, PAUSED = range(3)

# One goal on the path of the search.
GOAL = np.dtype(
    [
        ("node", "i8"),
        ("parent", "i8"),  # The goal whose step cites this one,
        ("place", "i8"),  # and which of its citations this is.
        ("last", "?"),  # Whether it ends a box or the proof, and so is written even if in scope.
        ("open", "i8"),  # The boxes that it may rest on,
        ("inner", "i8"),  # and those that its citations may.
        ("known", "i8"),  # How many facts,
        ("spent", "i8"),  # and lines, came before it.
        ("choice", "i8"),  # A fact below `known`, and then each step that gives the node.
        ("step", "i8"),
        ("rests", "i8"),
        ("before", "i8"),  # What the earlier citations of its parent rest on.
    ],
    align=True,
)
FACT = np.dtype([("node", "i8"), ("rests", "i8"), ("goal", "i8")], align=True)

_ALL = ~np.uint64(0)


class Graph(NamedTuple):
    """The arrays of a `Space`. The steps that give node n are `first[n]` up to `first[n + 1]`."""

    assumed: Numbers
    first: Numbers
    cites: Numbers
    labels: Numbers


@jit
def search(
    graph: Graph,
    marks: Landmarks,
    goals: np.ndarray,
    facts: np.ndarray,
    at: int,
    lines: int,
    work: int,
) -> tuple[int, int, int]:
    """Goes on from the goal `at`, for up to `work` bounds. Gives outcome, goal and work left."""
    masks = np.empty((4, marks.true.shape[1]), np.uint64)
    seen = np.zeros(len(graph.assumed), np.int64)
    while at >= 0:
        goal = goals[at]
        if goal.choice == NONE:
            if not work:
                return PAUSED, at, work
            room = lines - goal.spent
            if _lower_bound(graph, marks, goals, facts, at, room, masks, seen, work) > room:
                at, work = at - 1, work - 1
                continue
            work -= 1
        if not _choose(graph, goals, facts, at, lines):
            at -= 1
        elif _advance(graph, goals, facts, at):
            at += 1
        else:
            return FOUND, at, work
    return EXHAUSTED, at, work


@jit_helper
def _choose(graph: Graph, goals: np.ndarray, facts: np.ndarray, at: int, lines: int) -> bool:
    """Moves a goal on to its next choice, if it has one."""
    goal = goals[at]
    goal.inner = goal.open
    for index in range(goal.known):
        fact = facts[index]
        if fact.node == goal.node and not fact.rests & ~goal.open:
            if index > goal.choice:
                goal.choice, goal.step, goal.rests = index, NONE, fact.rests
                return bool(goal.spent + goal.last <= lines)
            if not fact.rests:
                return False
            # Deriving it again pays only if the new line can stand outside the old one's box.
            innermost = 1
            while innermost <= fact.rests >> 1:
                innermost <<= 1
            goal.inner &= ~innermost
    goal.choice = max(goal.choice + 1, goal.known)
    goal.step, goal.rests = graph.first[goal.node] + goal.choice - goal.known, 0
    has_step = goal.step < graph.first[goal.node + 1] and goal.spent < lines
    return bool(has_step and not _circles(graph, goals, at))


@jit_helper
def _circles(graph: Graph, goals: np.ndarray, at: int) -> bool:
    """Whether the goal is wanted only to prove itself, with no assumption gained."""
    above = goals[at].parent
    while above != NONE and graph.assumed[goals[above].node] == NONE:
        if goals[above].node == goals[at].node:
            return True
        above = goals[above].parent
    return False


@jit_helper
def _advance(graph: Graph, goals: np.ndarray, facts: np.ndarray, at: int) -> bool:
    """Records what the choice at `at` finishes, and sets up the next goal, if there is one."""
    goal, new = goals[at], goals[at + 1]
    new.known, new.spent = goal.known, goal.spent + (goal.step != NONE or goal.last)
    if goal.step != NONE and graph.assumed[goal.node] != NONE:
        goal.inner |= 1 << goal.spent
        fact = facts[new.known]
        fact.node, fact.rests, fact.goal = graph.assumed[goal.node], 1 << goal.spent, at
        new.known += 1
    place, rests = 0, goal.rests
    while goal.step == NONE or place == MOST_CITED or graph.cites[goal.step, place] == NONE:
        if goal.step != NONE:
            rests &= goal.open
            goal.rests = rests
            if not goal.last:
                fact = facts[new.known]
                fact.node, fact.rests, fact.goal = goal.node, rests, at
                new.known += 1
        if goal.parent == NONE:
            return False
        at, place, rests = goal.parent, goal.place + 1, rests | goal.before
        goal = goals[at]
    new.node, new.parent, new.place = graph.cites[goal.step, place], at, place
    new.last, new.open = graph.assumed[goal.node] != NONE, goal.inner
    new.choice, new.before = NONE, rests
    return True


@jit_helper
def _lower_bound(
    graph: Graph,
    marks: Landmarks,
    goals: np.ndarray,
    facts: np.ndarray,
    at: int,
    room: int,
    masks: Bits,
    seen: Numbers,
    stamp: int,
) -> int:
    """Lines that the open goals still need. It stops counting once they exceed `room`.

    A node is `seen`, by this call's `stamp`, if a goal might cite it for nothing.
    """
    standing, unpaid, uncounted, scope = masks[0], masks[1], masks[2], masks[3]
    standing[:], unpaid[:], uncounted[:] = 0, _ALL, _ALL
    goal, scope_of, boxes, lines = goals[at], NONE, 0, 0
    node, last, visible, place = goal.node, goal.last, goal.open, goal.place
    while node != NONE:
        if visible != scope_of:
            scope[:], scope_of = _ALL, visible
            for index in range(goals[at].known):
                if not facts[index].rests & ~visible:
                    seen[facts[index].node] = stamp
                    _keep(scope, marks.given, facts[index].node)
        for word in range(len(scope)):
            standing[word] |= scope[word] & unpaid[word] & ~marks.true[node, word]
        if graph.assumed[node] == NONE:
            lines += last or seen[node] != stamp
        else:
            _keep(uncounted, marks.spared, graph.labels[graph.first[node]])
            boxes += seen[node] != stamp
            lines += seen[node] != stamp and graph.cites[graph.first[node], 0] != NONE
        if not last:
            seen[node] = stamp
        # On to the next open goal. It may reuse the unfinished steps that are passed on the way.
        node, last = NONE, False
        while node == NONE and goal.parent != NONE:
            parent, place = goals[goal.parent], place + 1
            if place < MOST_CITED and graph.cites[parent.step, place] != NONE:
                node, visible = graph.cites[parent.step, place], parent.inner
                continue
            goal, place = parent, parent.place
            if not goal.last:
                seen[goal.node] = stamp
            if graph.assumed[goal.node] == NONE:
                _keep(unpaid, marks.spared, graph.labels[goal.step])
            else:
                _keep(unpaid, marks.given, goal.node)
    if boxes + lines > room:
        return boxes + lines
    _keep(standing, masks, 2)
    return boxes + _disjoint(marks, standing, room - boxes)


@numba.njit(inline="always")
def _keep(mask: Bits, table: Bits, row: int) -> None:
    for word in range(len(mask)):
        mask[word] &= table[row, word]


@jit_helper
def _disjoint(marks: Landmarks, standing: Bits, room: int) -> int:
    """Greedily counts standing landmarks that share no label, up to one more than `room`."""
    count = 0
    for word in range(len(standing)):
        while standing[word]:
            mark = 64 * word + _trailing_zeros(standing[word])
            count += 1
            if count > room or marks.starts[mark] == marks.starts[mark + 1]:
                return room + 1
            for index in range(marks.starts[mark], marks.starts[mark + 1]):
                _keep(standing, marks.spared, marks.labels[index])
    return count


@jit_helper
def _trailing_zeros(bits: np.uint64) -> int:
    count = 0
    while not bits & np.uint64(1):
        bits, count = bits >> np.uint64(1), count + 1
    return count
