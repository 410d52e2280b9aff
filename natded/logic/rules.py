"""The rules of the calculus, as one table of patterns over A, B and C."""

from typing import NamedTuple

from natded.logic.formula import Formula, parse_formula

PREMISE, ASSUMPTION = "PR", "AS"


class Rule(NamedTuple):
    """A rule cites its lines first, and then each box by two numbers.

    Attributes:
      gives: The result.
      lines: The formulas of the cited lines.
      boxes: The assumption and the last formula of each cited box.
      major: For an elimination, the index in `lines` of what it takes apart.
    """

    gives: Formula
    lines: tuple[Formula, ...]
    boxes: tuple[tuple[Formula, Formula], ...]
    major: int | None

    @property
    def cited(self) -> tuple[Formula, ...]:
        """The pattern behind each citation, in order."""
        return self.lines + sum(self.boxes, ())


def _rule(gives: str, *cites: str, major: int | None = None) -> Rule:
    read = [[parse_formula(end) for end in cite.split("...")] for cite in cites]
    lines = tuple(cite[0] for cite in read if len(cite) == 1)
    boxes = tuple((cite[0], cite[1]) for cite in read if len(cite) == 2)
    return Rule(parse_formula(gives), lines, boxes, major)


RULES = {
    "R": _rule("A", "A"),
    "ANDI": _rule("( A & B )", "A", "B"),
    "ANDE1": _rule("A", "( A & B )", major=0),
    "ANDE2": _rule("B", "( A & B )", major=0),
    "ORI1": _rule("( A v B )", "A"),
    "ORI2": _rule("( A v B )", "B"),
    "ORE": _rule("C", "( A v B )", "A ... C", "B ... C", major=0),
    "IMPI": _rule("( A > B )", "A ... B"),
    "IMPE": _rule("B", "( A > B )", "A", major=0),
    "NEGI": _rule("( ~ A )", "A ... F"),
    "NEGE": _rule("F", "A", "( ~ A )", major=1),
    "BOTE": _rule("A", "F", major=0),
    "DN": _rule("A", "( ~ ( ~ A ) )", major=0),
}
RULE_NAMES = (PREMISE, ASSUMPTION, *RULES)
