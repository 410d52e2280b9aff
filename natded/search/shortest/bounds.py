"""Bounds on the length of a theorem's shortest proof."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from natded.logic.calculus import ASSUMPTION, CLASSICAL, MOST_CITED, PREMISE, Calculus
from natded.logic.checker import check
from natded.logic.formula import subformulas
from natded.logic.proof import Line, Proof
from natded.logic.sequent import Sequent
from natded.search.shortest import search
from natded.search.shortest.landmarks import landmarks
from natded.search.shortest.space import NONE, Space

MAX_SUBFORMULAS = 128

_SLICE = 20_000


class Bounds(NamedTuple):
    """No proof within the space has fewer than `lower` lines. `proof` has that many, if any."""

    lower: int
    proof: Proof = ()


def shortest(
    sequent: Sequent,
    *,
    seconds: float = math.inf,
    work: float = math.inf,
    most: float = math.inf,
    calculus: Calculus = CLASSICAL,
) -> Bounds:
    """Tries each length in turn for a valid sequent.

    Args:
      sequent: The theorem.
      seconds: When to stop.
      work: When to stop, in partial proofs. Unlike time, it is the same on every machine.
      most: The greatest length to try.
      calculus: The rules that a proof may use.
    """
    premises = tuple(Line(0, premise, PREMISE) for premise in sequent.premises)
    if sequent.premises[-1:] == (sequent.conclusion,):
        return Bounds(len(premises), premises)
    if len(subformulas(sequent.formulas)) > MAX_SUBFORMULAS:
        return Bounds(len(premises) + 1)
    deadline = time.monotonic() + seconds
    space = Space(sequent, calculus)
    first = np.searchsorted(space.gives, np.arange(len(space.nodes) + 1))
    graph = search.Graph(space.assumed, first, space.cites, space.labels)
    marks = landmarks(sequent, space)
    given = {space.node(premise): at for at, premise in enumerate(sequent.premises)}
    goals = np.zeros(MOST_CITED * search.MAX_LINES + 2, search.GOAL)
    facts = np.zeros(len(given) + 2 * search.MAX_LINES, search.FACT)
    facts[: len(given)] = [(node, 0, ~at) for node, at in given.items()]
    root = {"node": space.node(sequent.conclusion), "known": len(given), "last": True}
    for field, value in (root | {"parent": NONE}).items():
        goals[0][field] = value
    lines = 1
    while lines <= min(search.MAX_LINES, most - len(premises)):
        goals[0]["choice"], outcome, at = NONE, search.PAUSED, 0
        while outcome == search.PAUSED:
            if work <= 0 or time.monotonic() > deadline:
                return Bounds(len(premises) + lines)
            allowed = int(min(work, _SLICE))
            outcome, at, left = search.search(graph, marks, goals, facts, at, lines, allowed)
            work -= allowed - left
        if outcome == search.FOUND:
            proof = _Writer(space, goals[: at + 1], facts, premises).proof()
            check(sequent, proof, calculus)
            return Bounds(len(proof), proof)
        lines += 1
    return Bounds(len(premises) + lines)


class _Writer:
    """Turns a finished path into Fitch lines, each in the innermost box that it rests on."""

    def __init__(self, space: Space, goals: np.ndarray, facts: np.ndarray, premises: Proof) -> None:
        self._space, self._goals, self._facts = space, goals, facts
        self._lines = list(premises)
        # What to cite for each goal. A box's first number is its assumption.
        self._cites: dict[int, tuple[int, ...]] = {~at: (at,) for at in range(len(premises))}

    def proof(self) -> Proof:
        self._write_level(0, 0, 0)
        return tuple(self._lines)

    def _write_level(self, last: int, box: int, depth: int) -> None:
        """Writes what rests innermost on the box with the bit `box`, and then the goal `last`."""
        for at in self._finishing_order(last):
            goal = self._goals[at]
            inside = int(goal["rests"]).bit_length() == box.bit_length()
            if at == last or (inside and goal["step"] != NONE and not goal["last"]):
                self._write(at, depth)

    def _write(self, at: int, depth: int) -> None:
        goal, space, start = self._goals[at], self._space, len(self._lines)
        if (assumed := space.assumed[goal["node"]]) != NONE:
            self._lines.append(Line(depth + 1, space.formulas[assumed], ASSUMPTION))
            self._cites[at] = (start,)
            for last in self._cited(at):
                self._write_level(last, 1 << int(goal["spent"]), depth + 1)
            self._cites[at] = (start, len(self._lines) - 1)
            return
        is_copy = goal["step"] == NONE
        rule, cited = ("R", [at]) if is_copy else (space.rules[goal["step"]], self._cited(at))
        cites = tuple(number for other in cited for number in self._numbers(other))
        self._lines.append(Line(depth, space.formulas[goal["node"]], rule, cites))
        self._cites[at] = (start,)

    def _numbers(self, at: int) -> tuple[int, ...]:
        goal = self._goals[at]
        source = at if goal["step"] != NONE else int(self._facts[goal["choice"]]["goal"])
        return self._cites[source][: 1 if self._space.assumed[goal["node"]] == NONE else 2]

    def _cited(self, at: int) -> list[int]:
        return np.flatnonzero(self._goals["parent"] == at).tolist()

    def _finishing_order(self, at: int) -> Iterator[int]:
        for cited in self._cited(at):
            yield from self._finishing_order(cited)
        yield at
