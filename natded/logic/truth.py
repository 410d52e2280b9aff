"""Truth tables. A formula's table is an integer with one bit per valuation."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from natded.errors import LimitError
from natded.logic.formula import FALSUM, MEANINGS, Formula, atoms
from natded.logic.sequent import Sequent

MAX_TABLE_ATOMS = 16


class TruthTable:
    """The tables of formulas over fixed atoms. In row r, atom i has the value of bit i of r."""

    def __init__(self, names: Sequence[str]) -> None:
        if len(names) > MAX_TABLE_ATOMS:
            raise LimitError(f"a truth table takes at most {MAX_TABLE_ATOMS} atoms")
        self.everywhere = (1 << (1 << len(names))) - 1
        self._rows = {FALSUM: 0, **dict(zip(names, _columns(len(names)), strict=True))}

    def rows(self, formula: Formula) -> int:
        """The rows in which `formula` is true."""
        rows = self._rows.get(formula)
        if rows is None:
            left, right = self.rows(formula.parts[0]), self.rows(formula.parts[-1])
            rows = self._rows[formula] = combine(formula.op, left, right, self.everywhere)
        return rows

    def counterexamples(self, premises: Iterable[Formula], conclusion: Formula) -> int:
        """The rows in which the premises are true and the conclusion is false."""
        rows = self.everywhere ^ self.rows(conclusion)
        for premise in premises:
            rows &= self.rows(premise)
        return rows

    def follows(self, premises: Iterable[Formula], conclusion: Formula) -> bool:
        return not self.counterexamples(premises, conclusion)


def combine(op: str, left: Any, right: Any, everywhere: Any) -> Any:
    """Where a compound is true, from where its parts are. It takes bits or NumPy flags."""
    whole_is, left_is, right_is = MEANINGS[op]
    either = (left if left_is else left ^ everywhere) | (right if right_is else right ^ everywhere)
    return either if whole_is else either ^ everywhere


@functools.cache
def _columns(count: int) -> tuple[int, ...]:
    everywhere = (1 << (1 << count)) - 1
    # Atom i is false in 2**i rows, then true in as many, and so on.
    return tuple(everywhere // ((1 << (1 << i)) + 1) << (1 << i) for i in range(count))


def value(formula: Formula, valuation: Mapping[str, bool]) -> bool:
    table = TruthTable([])
    table._rows |= {Formula(name): int(truth) for name, truth in valuation.items()}
    return bool(table.rows(formula))


def refuting_row(sequent: Sequent) -> dict[str, bool] | None:
    """A valuation that refutes `sequent`, or None if it is valid."""
    names = atoms(sequent.formulas)
    rows = TruthTable(names).counterexamples(*sequent)
    if not rows:
        return None
    row = rows.bit_length() - 1
    return {name: bool(row >> i & 1) for i, name in enumerate(names)}
