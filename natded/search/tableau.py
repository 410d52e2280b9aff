"""A complete prover for classical logic: a tableau, played on the machine.

The scope holds a branch's true formulas, and the open goals its false ones.
Every action adds a subformula or its negation to one of the two, so every
branch ends. One with no action left would describe a countermodel.
"""

import time
from collections.abc import Iterator

from natded.errors import LimitError
from natded.logic.calculus import CLASSICAL, REDUCTIO, Calculus
from natded.logic.formula import AND, FALSUM, IMPLIES, MEANINGS, NOT, OR, Formula, subformulas
from natded.logic.proof import Proof
from natded.logic.sequent import Sequent
from natded.logic.validity import Decider
from natded.search.constructive import constructive_proof
from natded.search.machine import Action, Machine

MAX_ACTIONS = 50_000

_INTRODUCTIONS = {AND: "ANDI", IMPLIES: "IMPI", NOT: "NEGI"}


def tableau_proof(sequent: Sequent, seconds: float, calculus: Calculus = CLASSICAL) -> Proof:
    """An unpruned proof. Raises LimitError if there is none, or past `seconds` or `MAX_ACTIONS`.

    A tableau needs reductio, so without it the proof is that of constructive.py.
    """
    if not calculus.is_classical:
        return constructive_proof(sequent, seconds, calculus)
    deadline, decider = time.monotonic() + seconds, Decider(classical=True, seconds=seconds)
    if not decider.follows(*sequent):
        raise LimitError("it is not valid")
    needed = [*decider.needed, sequent.conclusion]
    unneeded = set(subformulas(sequent.premises)) - set(subformulas(needed))
    machine = Machine(sequent)
    for _ in range(MAX_ACTIONS):
        if machine.finished:
            return machine.proof
        if time.monotonic() > deadline:
            raise LimitError(f"no proof was found within {seconds:g} seconds")
        machine.apply(_Branch(machine, unneeded).action())
    raise LimitError(f"no proof was found within {MAX_ACTIONS:,} actions")


class _Branch:
    """One state of the machine, read as a branch: `failing` holds its false formulas."""

    def __init__(self, machine: Machine, unneeded: set[Formula]) -> None:
        self.scope, self.goal = machine.scope, machine.goal
        self.failing = {*machine.open_goals, machine.goal}
        self.denied = {line.parts[0]: line for line in self.scope if line.op == NOT}
        self.unneeded = unneeded

    def action(self) -> Action:
        if FALSUM in self.scope:
            return Action("BOTE", self.goal)
        for formula, negation in self.denied.items():
            if formula in self.scope:
                return Action("NEGE", negation)
        lines = [line for line in self.scope if line.op]
        if free := next(self._free_actions(lines), None):
            return free
        if self.goal != FALSUM:
            return Action(self._goal_rule(), self.goal)
        return min(self._splits(lines), key=self._cost)

    def _cost(self, split: Action) -> tuple[bool, float]:
        return split.formula in self.unneeded, self._branches(split.formula, True)

    def _free_actions(self, lines: list[Formula]) -> Iterator[Action]:
        """Eliminations that leave nothing to prove."""
        scope = self.scope
        for line in lines:
            first, last = line.parts[0], line.parts[-1]
            if line.op == AND:
                rules = [r for r, part in (("ANDE1", first), ("ANDE2", last)) if part not in scope]
                yield from (Action(rule, line) for rule in rules)
            elif line.op == IMPLIES and first in scope and last not in scope:
                yield Action("IMPE", line)
            elif line.op == NOT and first.op == NOT and first.parts[0] not in scope:
                yield Action("DN", line)

    def _goal_rule(self) -> str:
        goal = self.goal
        if goal.op in _INTRODUCTIONS:
            return _INTRODUCTIONS[goal.op]
        sides = list(zip(("ORI1", "ORI2"), goal.parts, strict=False))
        rules = [rule for rule, part in sides if part in self.scope]
        if goal not in self.denied:
            return [*rules, REDUCTIO][0]
        return [*rules, *(rule for rule, part in sides if part not in self.failing), "BOTE"][0]

    def _splits(self, lines: list[Formula]) -> Iterator[Action]:
        """Actions on the lines that this branch has not yet made true."""
        for line in lines:
            first, last = line.parts[0], line.parts[-1]
            if line.op == OR and first not in self.scope and last not in self.scope:
                yield Action("ORE", line)
            elif line.op == IMPLIES and first not in self.failing and last not in self.scope:
                yield Action("IMPE", line)
            elif line.op == NOT and first.op != NOT:
                falsified = first.parts if first.op == OR else (first,) * bool(first.op)
                if not self.failing.issuperset(falsified):
                    yield Action("NEGE", line)

    def _branches(self, formula: Formula, value: bool) -> float:
        """About how many branches stay open if `formula` is given `value`."""
        if formula in (self.denied if value else self.scope) or (value and formula == FALSUM):
            return 0
        if not formula.op:
            # A branch that would learn nothing is the worst kind to open.
            return 100 if formula in (self.scope if value else self.denied) else 1
        whole_is, left_is, right_is = MEANINGS[formula.op]
        splits = value == whole_is
        left = self._branches(formula.parts[0], left_is == splits)
        if formula.op == NOT:
            return left
        right = self._branches(formula.parts[1], right_is == splits)
        return left + right if splits else min(left, right)
