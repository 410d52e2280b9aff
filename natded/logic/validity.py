"""Validity in classical and in intuitionistic logic, with a SAT solver.

Each subformula is a variable. Intuitionistic logic lacks one clause for each implication: the one
that makes `A > B` true where A is false. Claessen and Rosén's method stands in for it. Where the
solver makes both false, it is asked for a later world with A and without B. If there is none, the
formulas that ruled it out imply `A > B`, and that lemma becomes a clause.
"""

import math
import time
from collections.abc import Iterable
from typing import NamedTuple

from natded.errors import LimitError
from natded.logic import kripke, truth
from natded.logic.formula import FALSUM, IMPLIES, MEANINGS, NOT, Formula, atoms
from natded.logic.sequent import Sequent

TABLE_ATOMS = 12

# The solver looks at the clock after this many conflicts.
_CONFLICTS = 2_000

# The variables that are true.
_World = frozenset[int]


class Lemma(NamedTuple):
    """An implication or a negation, and some formulas from which it follows."""

    gives: Formula
    needs: list[Formula]


def countermodel(sequent: Sequent, seconds: float) -> dict[str, bool] | None:
    """A valuation that refutes `sequent`, or None. Raises LimitError when time runs out."""
    names = atoms(sequent.formulas)
    if len(names) <= TABLE_ATOMS:
        return truth.refuting_row(sequent)
    decider = Decider(classical=True, seconds=seconds)
    if decider.follows(*sequent):
        return None
    true = set(decider.worlds()[0]["true"])
    return {name: name in true for name in names}


def kripke_countermodel(sequent: Sequent, seconds: float) -> kripke.Worlds | None:
    """Worlds that refute `sequent`, or None. Raises LimitError when time runs out."""
    if (valuation := countermodel(sequent, seconds)) is not None:
        return [{"true": [name for name in valuation if valuation[name]], "sees": []}]
    decider = Decider(classical=False, seconds=seconds)
    return None if decider.follows(*sequent) else decider.worlds()


def sides(formula: Formula) -> tuple[Formula, Formula]:
    """The antecedent and the consequent of an implication, or of a negation read as one."""
    return formula.parts[0], FALSUM if formula.op == NOT else formula.parts[1]


class Decider:
    """Answers questions about related sequents, and keeps what it learns from each.

    Attributes:
      needed: After `follows` says yes, some of the premises that are enough.
      lemmas: What it has learnt. Each follows from those before it, with no box for it alone.
    """

    def __init__(self, *, classical: bool, seconds: float = math.inf) -> None:
        from pysat.solvers import Glucose4  # noqa: PLC0415

        self.needed: list[Formula] = []
        self.lemmas: list[Lemma] = []
        self._classical, self._seconds = classical, seconds
        self._deadline = time.monotonic() + seconds
        self._solver = Glucose4(bootstrap_with=[[-1]])
        self._formulas, self._variables = [FALSUM, FALSUM], {FALSUM: 1}
        self._seen: set[tuple[Formula, bool]] = set()
        # The implications that a proof may have to introduce, each with its two sides.
        self._wanted: list[tuple[int, int, int]] = []
        self._finished: list[_World] = []

    def follows(self, premises: Iterable[Formula], goal: Formula) -> bool:
        """Raises LimitError when time runs out."""
        given = frozenset(self._variable(premise, is_goal=False) for premise in premises)
        # Each question is a world to find: what must be true, what false, and the lemma if none is.
        questions = [(given, self._variable(goal, is_goal=True), 0)]
        found: list[_World | None] = [None]
        self._finished = []
        while questions:
            true, false, implication = questions[-1]
            world = found[-1] = found[-1] or self._satisfy(true, false)
            if world is not None and (question := self._unanswered(world)):
                questions.append(question)
                found.append(None)
                continue
            del questions[-1], found[-1]
            if world is not None:
                self._finished.append(world)
            elif questions:
                self._learn(implication, true)
                found[-1] = None
            else:
                self.needed = [self._formulas[variable] for variable in self._core(true)]
                return True
        return False

    def worlds(self) -> kripke.Worlds:
        """After `follows` says no, the countermodel."""
        worlds = [world for world in self._finished[::-1] if world >= self._finished[-1]]
        names = {at: str(f) for f, at in self._variables.items() if not f.op}
        return [
            {
                "true": [name for variable, name in names.items() if variable in world],
                "sees": [at for at, other in enumerate(worlds) if other > world],
            }
            for world in worlds
        ]

    def _unanswered(self, world: _World) -> tuple[_World, int, int] | None:
        """The question behind an implication that is false in `world` with nothing to show why."""
        later = [other for other in self._finished if other >= world]
        for whole, left, right in self._wanted:
            if whole in world or left in world:
                continue
            if not any(left in other and right not in other for other in later):
                return world | {left}, right, whole
        return None

    def _learn(self, implication: int, true: _World) -> None:
        formula = self._formulas[implication]
        needs = self._core(true - {self._variables[formula.parts[0]]})
        self._solver.add_clause([implication, *(-variable for variable in needs)])
        self.lemmas.append(Lemma(formula, [self._formulas[variable] for variable in needs]))

    def _core(self, among: _World) -> list[int]:
        return sorted(among.intersection(self._solver.get_core() or ()))

    def _satisfy(self, true: _World, false: int) -> _World | None:
        if not self._classical:
            # The more that is true, the fewer implications there are to refute.
            self._solver.set_phases(range(2, len(self._formulas)))
        while time.monotonic() < self._deadline:
            self._solver.conf_budget(_CONFLICTS)
            satisfiable = self._solver.solve_limited([-false, *sorted(true)])
            if satisfiable:
                return frozenset(variable for variable in self._solver.get_model() if variable > 0)
            if satisfiable is not None:
                return None
        raise LimitError(f"its validity was not decided within {self._seconds:g} seconds")

    def _variable(self, formula: Formula, *, is_goal: bool) -> int:
        """Adds the clauses for a formula that may come to be a goal, or to be in scope."""
        if (formula, is_goal) in self._seen:
            return self._variables[formula]
        self._seen.add((formula, is_goal))
        is_arrow = formula.op in (IMPLIES, NOT)
        parts = [
            self._variable(part, is_goal=is_goal != (is_arrow and at == 0))
            for at, part in enumerate(formula.parts)
        ]
        if formula not in self._variables:
            self._variables[formula] = len(self._formulas)
            self._formulas.append(formula)
            if parts:
                clauses = _definition(formula.op, self._variables[formula], parts[0], parts[-1])
                if is_arrow and not self._classical:
                    clauses = clauses[:1] if formula.op == NOT else clauses[::2]
                self._solver.append_formula(clauses)
        if is_arrow and is_goal and not self._classical:
            left, right = (self._variables[side] for side in sides(formula))
            self._wanted.append((self._variables[formula], left, right))
        return self._variables[formula]


def _definition(op: str, *variables: int) -> list[list[int]]:
    """Clauses that tie the variable of a compound to those of its left and right part."""
    signs = (1 if value else -1 for value in MEANINGS[op])
    whole, left, right = (v * sign for v, sign in zip(variables, signs, strict=True))
    return [[-whole, left, right], [whole, -left], [whole, -right]]
