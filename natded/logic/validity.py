"""Validity: by truth table for few atoms, and by a SAT solver beyond."""

import threading
from typing import NamedTuple

from natded.errors import LimitError
from natded.logic import truth
from natded.logic.formula import FALSUM, MEANINGS, Formula, atoms, subformulas
from natded.logic.sequent import Sequent

TABLE_ATOMS = 12


class _Answer(NamedTuple):
    countermodel: dict[str, bool] | None
    needed: set[Formula]


def countermodel(sequent: Sequent, seconds: float) -> dict[str, bool] | None:
    """A valuation that refutes `sequent`, or None. Raises LimitError when time runs out."""
    if len(atoms(sequent.formulas)) <= TABLE_ATOMS:
        return truth.refuting_row(sequent)
    return _satisfy(sequent, seconds).countermodel


def needed_premises(sequent: Sequent, seconds: float) -> set[Formula]:
    """Premises that are enough for the conclusion of a valid sequent."""
    return _satisfy(sequent, seconds).needed


def _satisfy(sequent: Sequent, seconds: float) -> _Answer:
    """Tseitin's encoding: one variable per subformula, with the premises as assumptions."""
    from pysat.solvers import Glucose4  # noqa: PLC0415

    variables = {f: at for at, f in enumerate(subformulas([FALSUM, *sequent.formulas]), 1)}
    clauses = [[-variables[FALSUM]], [-variables[sequent.conclusion]]]
    for formula, whole in variables.items():
        if formula.op:
            parts = variables[formula.parts[0]], variables[formula.parts[-1]]
            clauses += _definition(formula.op, whole, *parts)
    with Glucose4(bootstrap_with=clauses) as solver:
        timer = threading.Timer(seconds, solver.interrupt)
        timer.start()
        try:
            assumed = [variables[premise] for premise in sequent.premises]
            satisfiable = solver.solve_limited(assumed, expect_interrupt=True)
        finally:
            timer.cancel()
            timer.join()
        if satisfiable is None:
            raise LimitError(f"its validity was not decided within {seconds:g} seconds")
        if satisfiable:
            true = set(solver.get_model())
            names = atoms(sequent.formulas)
            return _Answer({name: variables[Formula(name)] in true for name in names}, set())
        core = set(solver.get_core() or ())
        return _Answer(None, {p for p in sequent.premises if variables[p] in core})


def _definition(op: str, *variables: int) -> list[list[int]]:
    """Clauses that tie the variable of a compound to those of its left and right part."""
    signs = (1 if value else -1 for value in MEANINGS[op])
    whole, left, right = (v * sign for v, sign in zip(variables, signs, strict=True))
    return [[-whole, left, right], [whole, -left], [whole, -right]]
