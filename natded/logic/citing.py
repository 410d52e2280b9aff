"""Lines without citations, and what they must cite."""

from collections.abc import Iterator

from natded.logic.formula import Formula, atoms, match, substitute
from natded.logic.proof import Line
from natded.logic.rules import ASSUMPTION, PREMISE, RULES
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
    """Restores each citation as the latest line or box in scope that the rule needs."""

    def __init__(self, sequent: Sequent) -> None:
        self.lines = [Line(0, premise, PREMISE) for premise in sequent.premises]
        # For the top level and each open box: its assumption, and its lines and ended boxes.
        self.starts = [-1]
        self.scopes: list[dict[tuple[Formula, ...], tuple[int, ...]]] = [
            {(premise,): (i,) for i, premise in enumerate(sequent.premises)}
        ]

    def add(self, depth: int, formula: Formula, rule: str, major: Formula | None) -> None:
        index, opens = len(self.lines), rule == ASSUMPTION
        while len(self.scopes) > max(depth + 1 - opens, 1):
            start = self.starts.pop()
            self.scopes.pop()
            if self.lines[-1].depth == self.lines[start].depth:
                ends = self.lines[start].formula, self.lines[-1].formula
                self.scopes[-1][ends] = (start, index - 1)
        if opens:
            self.starts.append(index)
            self.scopes.append({})
        cites = () if opens else self._cite(formula, rule, major)
        self.scopes[-1][formula,] = (index,)
        self.lines.append(Line(depth, formula, rule, cites))

    def _cite(self, formula: Formula, name: str, major: Formula | None) -> tuple[int, ...]:
        rule, itself = RULES[name], (len(self.lines),)
        if (values := _fit(formula, name, major)) is None:
            return itself * len(rule.cited)
        cites: tuple[int, ...] = ()
        for patterns in (*zip(rule.lines), *rule.boxes):
            needed = tuple([substitute(pattern, values) for pattern in patterns])
            found = (scope[needed] for scope in reversed(self.scopes) if needed in scope)
            cites += next(found, itself * len(patterns))
        return cites


def _fit(formula: Formula, name: str, major: Formula | None) -> dict[str, Formula] | None:
    """What the letters of a rule stand for in a line, if the line has the rule's shape."""
    rule = RULES[name]
    values: dict[str, Formula] = {}
    fits = major is None or match(rule.lines[NAMED[name]], major, values)
    return values if fits and match(rule.gives, formula, values) else None


def gaps(sequent: Sequent, lines: Iterator[Uncited]) -> Iterator[bool]:
    """For each line, whether it cites itself in place of what is not there."""
    writer = Citer(sequent)
    for line in lines:
        writer.add(*line)
        yield len(writer.lines) - 1 in writer.lines[-1].cites


def misfits(sequent: Sequent, lines: Iterator[Uncited], hasty: bool) -> Iterator[bool]:
    """For each top-down line, whether it breaks its rule's shape or, if `hasty`, is not wanted."""
    wanted = {sequent.conclusion}
    for _, formula, rule, major in lines:
        yield hasty and formula not in wanted
        if rule != ASSUMPTION:
            values = _fit(formula, rule, major)
            yield values is None
            wanted.update(substitute(pattern, values or {}) for pattern in RULES[rule].cited)
