# ruff: noqa: RUF001
"""The calculus: one table of rules, which everything that knows a rule reads.

A rule is written as its result and what it cites, in patterns over the letters A to D. A box is
its assumption and its last line, with `...` between. To add modus tollens, add this to the table:

    "MT": rule("( ~ A )", "( A > B )", "( ~ B )", use=FORWARD, order=7, weight=1,
               lean="fun a => {1} ({0} a)"),

The checker, the generator, the formats, the machine, the search and the exports then take it.
"""

import enum
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from natded.errors import InputError
from natded.logic.formula import (
    FALSUM,
    IMPLIES,
    NOT,
    Formula,
    atoms,
    compound,
    parse_formula,
    subformulas,
)
from natded.logic.sequent import Sequent
from natded.logic.validity import countermodel, kripke_countermodel


class Direction(enum.Enum):
    """How a prover uses a rule."""

    BACKWARD = "on the goal, which leaves what the rule cites to be proved"
    FORWARD = "on a line in scope, which adds the result to the scope"
    CASES = "on a line in scope, which leaves the goal to be proved in each box"
    COPY = "only where a box or the proof must end on an earlier line"


BACKWARD, FORWARD, CASES, COPY = Direction
PREMISE, ASSUMPTION = "PR", "AS"
# Not a rule, but one step for a prover: NEGI on the negated goal, and then DN.
REDUCTIO = "reductio"
LETTERS = "ABCD"
MOST_CITED = 3
LOGICS = ("classical", "intuitionistic")

# Provers build on these, so every calculus has them.
_ESSENTIAL = ("R", "IMPE", "NEGI", "NEGE")
_KEYWORDS = (PREMISE, ASSUMPTION, "THM", "SEQ", "PRF", "QED", "REIT")

_Item = TypeVar("_Item")


class Rule(NamedTuple):
    """A rule cites its lines first, and then each box by two numbers.

    Attributes:
      gives: The result.
      lines: The formulas of the cited lines.
      boxes: The assumption and the last formula of each cited box.
      direction: How a prover uses it. The table calls this `use`.
      major: For an elimination, the index in `lines` of the formula that it takes apart.
      order: Its place among the machine's actions. Trained weights depend on this.
      weight: How often the generator tries it.
      lean: Its term in Lean, from the cited lines and then the boxes as functions. `{root}` goes
        before Lean's own names, in case an atom hides one.
      printed: Its name in a drawing, if that is not its name in the table.
    """

    gives: Formula
    lines: tuple[Formula, ...]
    boxes: tuple[tuple[Formula, Formula], ...]
    direction: Direction
    major: int | None
    order: int = 0
    weight: float = 0
    lean: str = ""
    printed: str = ""

    @property
    def cited(self) -> tuple[Formula, ...]:
        """The pattern behind each citation, in order."""
        return self.lines + sum(self.boxes, ())

    @property
    def claim(self) -> Sequent:
        """The sequent that is valid if the rule is sound."""
        return Sequent((*self.lines, *(compound(IMPLIES, *box) for box in self.boxes)), self.gives)

    @property
    def acted_on(self) -> int | None:
        """The index in `lines` of the line that a prover acts on, or None for the goal."""
        return None if self.direction is BACKWARD else self.major

    def split(self, cites: Sequence[_Item]) -> tuple[Sequence[_Item], list[tuple[_Item, _Item]]]:
        """Citations as the lines, and the first and last line of each box."""
        count = len(self.lines)
        return cites[:count], list(zip(cites[count::2], cites[count + 1 :: 2], strict=False))


def rule(gives: str, *cites: str, use: Direction, major: int | None = None, **columns: Any) -> Rule:
    """One row of the table. A rule that acts on a line takes apart the first, unless told."""
    read = [[parse_formula(end) for end in cite.split("...")] for cite in cites]
    lines = tuple(cite[0] for cite in read if len(cite) == 1)
    boxes = tuple((cite[0], cite[1]) for cite in read if len(cite) == 2)
    major = 0 if major is None and use in (FORWARD, CASES) else major
    return Rule(parse_formula(gives), lines, boxes, use, major, **columns)


class Calculus:
    """Some rules, and how to decide validity in the logic that they make.

    Attributes:
      rules: Each rule by its name in the public text.
      countermodel: Given a sequent and some seconds, what refutes it, or None if it is valid.
      is_classical: Whether it has `DN`, and so reductio.
      actions: What the machine may do: first to the goal, and then to a line.
    """

    def __init__(self, rules: dict[str, Rule], countermodel: Callable[..., Any]) -> None:
        """Raises ValueError for a rule that some part of natded could not take."""
        self.rules, self.countermodel = rules, countermodel
        self.is_classical = "DN" in rules
        if missing := [name for name in _ESSENTIAL if name not in rules]:
            raise ValueError(f"the calculus lacks {missing[0]}")
        for name, row in rules.items():
            for fault in self._faults(name, row):
                raise ValueError(f"the rule {name} {fault}")
        ordered = sorted(rules, key=lambda name: rules[name].order)
        self.actions = (
            *(name for name in ordered if rules[name].direction is BACKWARD),
            *([REDUCTIO] if self.is_classical else []),
            *(name for name in ordered if rules[name].direction in (FORWARD, CASES)),
        )

    def _faults(self, name: str, row: Rule) -> Iterator[str]:
        letters = set(atoms([row.gives, *row.cited]))
        cited = row.claim.premises
        if not re.fullmatch("[A-Z]{2}[A-Z0-9]{0,5}|R", name) or name in _KEYWORDS:
            yield "needs a name of two to seven capitals that is no keyword"
        if not letters <= set(LETTERS) or not 1 <= len(cited) <= MOST_CITED:
            yield f"must cite 1 to {MOST_CITED} lines or boxes, over the letters {LETTERS}"
        if self.countermodel(row.claim, 10) is not None:
            yield "is not sound"
        if (row.direction is COPY) != (name == "R") or (row.weight > 0) == (name == "R"):
            yield "needs a direction and a weight, or no prover or generator would use it"
        if row.major is not None and letters.issuperset(row.lines[row.major : row.major + 1]):
            yield "has no formula to take apart"
        ends = {end for _, end in row.boxes}
        if row.direction is CASES and (ends != {row.gives} or row.gives not in letters):
            yield "must end each of its boxes on its result, to argue by cases"
        # A prover chooses a rule and one formula. All that the rule cites must follow from those.
        known = [row.gives] if row.acted_on is None else [row.lines[row.acted_on]]
        known += [row.gives] if row.direction is CASES else []
        if not letters <= set(atoms(known)):
            yield "cites a formula that a prover would have to guess"
        parts = subformulas([FALSUM, *known])
        negations = [compound(NOT, compound(NOT, part)) for part in parts]
        if not {row.gives, *row.cited} <= set(subformulas(negations)):
            yield "builds a formula that the shortest search does not try"
        if set(re.findall(r"{(\d)}", row.lean)) != set(map(str, range(len(cited)))):
            yield "needs a Lean term with {0}, {1} and so on for what it cites"
        if RULES.get(name) != row:
            yield "is not in the table `RULES`, where the parsers and provers look it up"


# The order of the rows gives the rules their token ids, so a new rule goes last.
# fmt: off
RULES = {
    "R": rule("A", "A", use=COPY, lean="{0}"),
    "ANDI": rule("( A & B )", "A", "B", use=BACKWARD, order=2, weight=2,
                 printed="∧I", lean="{root}And.intro {0} {1}"),
    "ANDE1": rule("A", "( A & B )", use=FORWARD, order=1, weight=1,
                  printed="∧E", lean="{root}And.left {0}"),
    "ANDE2": rule("B", "( A & B )", use=FORWARD, order=2, weight=1,
                  printed="∧E", lean="{root}And.right {0}"),
    "ORI1": rule("( A v B )", "A", use=BACKWARD, order=3, weight=1,
                 printed="∨I", lean="{root}Or.inl {0}"),
    "ORI2": rule("( A v B )", "B", use=BACKWARD, order=4, weight=1,
                 printed="∨I", lean="{root}Or.inr {0}"),
    "ORE": rule("C", "( A v B )", "A ... C", "B ... C", use=CASES, order=6, weight=2.5,
                printed="∨E", lean="{root}Or.elim {0} {1} {2}"),
    "IMPI": rule("( A > B )", "A ... B", use=BACKWARD, order=1, weight=4,
                 printed="→I", lean="{0}"),
    "IMPE": rule("B", "( A > B )", "A", use=FORWARD, order=4, weight=3,
                 printed="→E", lean="{0} {1}"),
    "NEGI": rule("( ~ A )", "A ... F", use=BACKWARD, order=5, weight=3,
                 printed="¬I", lean="{0}"),
    "NEGE": rule("F", "A", "( ~ A )", use=FORWARD, major=1, order=5, weight=8,
                 printed="¬E", lean="{1} {0}"),
    "BOTE": rule("A", "F", use=BACKWARD, major=0, order=6, weight=0.8,
                 printed="X", lean="{root}False.elim {0}"),
    "DN": rule("A", "( ~ ( ~ A ) )", use=FORWARD, order=3, weight=0.6,
               printed="DNE", lean="{root}Classical.byContradiction {0}"),
}
# fmt: on
RULE_NAMES = (PREMISE, ASSUMPTION, *RULES)

# Any other calculus has some of these rules. So what only reads a proof can look in `RULES`, and
# what judges or writes one is given a calculus.
CLASSICAL = Calculus(RULES, countermodel)


@functools.cache
def calculus_of(logic: str) -> Calculus:
    """The calculus for one of `LOGICS`. Intuitionistic logic has the rules that are sound in it."""
    if logic not in LOGICS:
        raise InputError(f"logic: {logic!r} is not one of {', '.join(LOGICS)}")
    if logic == "classical":
        return CLASSICAL
    sound = {name: row for name, row in RULES.items() if not kripke_countermodel(row.claim, 10)}
    return Calculus(sound, kripke_countermodel)
