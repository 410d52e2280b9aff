"""Lines without citations, and what they must cite."""

from collections.abc import Iterator

from natded.logic.calculus import ASSUMPTION, PREMISE, RULES
from natded.logic.formula import Formula, atoms, match, substitute
from natded.logic.proof import Boxes, Line, are_open, next_boxes
from natded.logic.sequent import Sequent

# The rules whose result leaves the major premise open, and which therefore name it.
NAMED = {
    name: rule.major
    for name, rule in RULES.items()
    if rule.major is not None and not set(atoms(rule.lines)) <= set(atoms([rule.gives]))
}

# A line's depth, formula and rule, and the major premise that it names.
Uncited = tuple[int, Formula, str, Formula | None]


class Citer:
    """Restores each citation as the latest line or box in scope that the rule needs.

    Where there is none, the line cites itself, and the checker rejects it.
    """

    def __init__(self, sequent: Sequent) -> None:
        self.lines: list[Line] = []
        self._boxes: Boxes = ()
        # By a line's formula, or a box's first and last: the boxes around it, and its numbers.
        self._citable: dict[tuple[Formula, ...], list[tuple[Boxes, tuple[int, ...]]]] = {}
        for premise in sequent.premises:
            self.add(0, premise, PREMISE, None)

    def add(self, depth: int, formula: Formula, rule: str, major: Formula | None) -> None:
        index, above = len(self.lines), self._boxes
        self._boxes = next_boxes(above, index, depth, rule)
        while not are_open(above, self._boxes):
            start, above = above[-1], above[:-1]
            if self.lines[-1].depth == self.lines[start].depth:
                ends = self.lines[start].formula, self.lines[-1].formula
                self._citable.setdefault(ends, []).append((above, (start, index - 1)))
        cites = self._cite(formula, rule, major) if rule in RULES else ()
        self._citable.setdefault((formula,), []).append((self._boxes, (index,)))
        self.lines.append(Line(depth, formula, rule, cites))

    def _cite(self, formula: Formula, name: str, major: Formula | None) -> tuple[int, ...]:
        rule, itself = RULES[name], (len(self.lines),)
        if (values := _fit(formula, name, major)) is None:
            return itself * len(rule.cited)
        cites: tuple[int, ...] = ()
        for patterns in (*zip(rule.lines), *rule.boxes):
            needed = tuple([substitute(pattern, values) for pattern in patterns])
            latest_first = reversed(self._citable.get(needed, ()))
            found = (numbers for boxes, numbers in latest_first if are_open(boxes, self._boxes))
            cites += next(found, itself * len(patterns))
        return cites


def _fit(formula: Formula, name: str, major: Formula | None) -> dict[str, Formula] | None:
    """What the letters of a rule stand for in a line, if the line has the rule's shape."""
    rule = RULES[name]
    values: dict[str, Formula] = {}
    fits = major is None or match(rule.lines[NAMED[name]], major, values)
    return values if fits and match(rule.gives, formula, values) else None


def lacks_citation(sequent: Sequent, lines: Iterator[Uncited]) -> Iterator[bool]:
    """For each line, whether it cites itself in place of what is not there."""
    writer = Citer(sequent)
    for line in lines:
        writer.add(*line)
        yield len(writer.lines) - 1 in writer.lines[-1].cites


def breaks_its_rule(sequent: Sequent, lines: Iterator[Uncited], hasty: bool) -> Iterator[bool]:
    """For each top-down line, whether it breaks its rule's shape or, if `hasty`, is not wanted."""
    wanted = {sequent.conclusion}
    for _, formula, rule, major in lines:
        yield hasty and formula not in wanted
        if rule != ASSUMPTION:
            values = _fit(formula, rule, major)
            yield values is None
            wanted.update(substitute(pattern, values or {}) for pattern in RULES[rule].cited)
