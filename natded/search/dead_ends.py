"""Telling early that an attempt on the machine is lost."""

from natded.logic.formula import atoms
from natded.logic.sequent import Sequent
from natded.logic.truth import TruthTable
from natded.search.machine import Machine

_MOST_ATOMS = 10


class DeadEnds:
    """The machine is sound, so a goal that does not follow from its scope never closes."""

    def __init__(self, sequent: Sequent) -> None:
        names = atoms(sequent.formulas)
        self._table = TruthTable(names) if len(names) <= _MOST_ATOMS else None

    def reached(self, machine: Machine) -> bool:
        return bool(self._table and self._table.counterexamples(machine.scope, machine.goal))
