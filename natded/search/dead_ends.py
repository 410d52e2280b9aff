"""Telling early that an attempt on the machine is lost."""

from natded.errors import LimitError
from natded.logic.calculus import Calculus
from natded.logic.formula import atoms
from natded.logic.sequent import Sequent
from natded.logic.truth import TruthTable
from natded.logic.validity import TABLE_ATOMS, Decider
from natded.search.machine import Machine


class DeadEnds:
    """The machine is sound, so a goal that does not follow from its scope never closes."""

    def __init__(self, sequent: Sequent, calculus: Calculus, seconds: float) -> None:
        names = atoms(sequent.formulas)
        self._oracle: TruthTable | Decider
        if calculus.is_classical and len(names) <= TABLE_ATOMS:
            self._oracle = TruthTable(names)
        else:
            self._oracle = Decider(classical=calculus.is_classical, seconds=seconds)

    def reached(self, machine: Machine) -> bool:
        """Once its `seconds` are over, it says no."""
        try:
            return not self._oracle.follows(machine.scope, machine.goal)
        except LimitError:
            return False
