"""A written proof as a public one, for the checker to judge.

Each row becomes one line, or several if its rule is derived. `5. ~p  MT 1, 2` becomes a box that
assumes p, and then NEGI. A row is never given another rule or citation than its writer named.
"""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from natded.errors import LimitError
from natded.logic.calculus import ASSUMPTION, CLASSICAL, PREMISE, RULES, Calculus, calculus_of
from natded.logic.checker import Verdict, check, judge
from natded.logic.formula import NOT, Formula, match, substitute
from natded.logic.notation.sequents import parse_typed
from natded.logic.notation.written import Row, read_rows
from natded.logic.proof import Line, Proof, ProofError
from natded.logic.sequent import Sequent
from natded.logic.validity import sides
from natded.search.tableau import tableau_proof

# What each derived rule claims, and how many of its premises are boxes. A box stands here as the
# implication or the negation that it proves.
_CLAIMS = {
    "IP": [("~~A |- A", 1)],
    "IFFI": [("A > B, B > A |- A <-> B", 2), ("A > B, B > A |- A <-> B", 0)],
    "IFFE": [
        ("A <-> B, A |- B", 0),
        ("A <-> B, B |- A", 0),
        ("A <-> B |- A > B", 0),
        ("A <-> B |- B > A", 0),
    ],
    "DS": [("A v B, ~A |- B", 0), ("A v B, ~B |- A", 0)],
    "MT": [("A > B, ~B |- ~A", 0)],
    "LEM": [("A > B, ~A > B |- B", 2)],
    "DEM": [
        ("~(A & B) |- ~A v ~B", 0),
        ("~A v ~B |- ~(A & B)", 0),
        ("~(A v B) |- ~A & ~B", 0),
        ("~A & ~B |- ~(A v B)", 0),
    ],
}


class _Form(NamedTuple):
    """One way to use a rule. A derived one has a `proof` from its lines and then its boxes."""

    name: str
    gives: Formula
    lines: Sequence[Formula]
    boxes: Sequence[tuple[Formula, Formula]]
    proof: Proof = ()


def judge_written(sequent: Sequent, text: str, calculus: Calculus = CLASSICAL) -> Verdict:
    """The checker's verdict, with a reason that names the writer's own lines."""
    if (verdict := judge(sequent, text, calculus)).ok:
        return verdict
    try:
        expansion = _Expansion(sequent, read_rows(text, sequent), calculus)
    except ProofError as error:
        return Verdict(kind=error.kind, reason=str(error))
    verdict = judge(sequent, tuple(expansion.lines), calculus)
    return verdict._replace(reason=expansion.in_own_words(verdict.reason))


@functools.cache
def _forms(name: str) -> list[_Form]:
    if name in RULES:
        return [_Form(name, RULES[name].gives, RULES[name].lines, RULES[name].boxes)]
    forms = []
    for text, boxes in _CLAIMS[name]:
        claim = parse_typed(text)
        proof = tableau_proof(claim, 10)
        with contextlib.suppress(LimitError):
            proof = tableau_proof(claim, 10, calculus_of("intuitionistic"))
        count = len(claim.premises) - boxes
        lines, proved = claim.premises[:count], list(map(sides, claim.premises[count:]))
        forms.append(_Form(name, claim.conclusion, lines, proved, check(claim, proof)))
    return forms


class _Expansion:
    """The public lines of some rows. Raises ProofError at a row that its rule does not give."""

    def __init__(self, sequent: Sequent, rows: Sequence[Row], calculus: Calculus) -> None:
        self.lines = [Line(0, premise, PREMISE) for premise in sequent.premises]
        self._calculus = calculus
        self._premises = {premise: at for at, premise in enumerate(sequent.premises)}
        # Each row so far with its last public line, and the number of the row behind each line.
        self._rows: dict[int, tuple[Row, int]] = {}
        self._owners = [0] * len(self.lines)
        for row in rows:
            if row.number in self._rows:
                raise _fault(row, "numbering", "an earlier line has this number")
            self._rows[row.number] = row, self._add(row, is_last=row is rows[-1])
            self._owners += [row.number] * (len(self.lines) - len(self._owners))
        if not rows[-1].depth and rows[-1].formula != sequent.conclusion:
            cause = f"the proof ends on {rows[-1].text}, which is not the conclusion"
            raise _fault(rows[-1], "conclusion", cause)

    def in_own_words(self, reason: str) -> str:
        """The checker's reason, with the writer's numbers for its own."""
        numbered = re.sub(r"N([0-9]+)", lambda n: f"line {self._owners[int(n[1]) - 1]}", reason)
        return re.sub(r"box line (\d+) line (\d+)", r"box \1-\2", numbered.removeprefix("line "))

    def _add(self, row: Row, *, is_last: bool) -> int:
        if row.reason.rules == [PREMISE]:
            if row.formula not in self._premises:
                raise _fault(row, "premises", f"{row.text} is not a premise")
            at = self._premises[row.formula]
            if len(self.lines) == len(self._premises) and (
                not is_last or at + 1 == len(self.lines)
            ):
                self._owners[at] = row.number
                return at
            return self._write(Line(row.depth, row.formula, "R", (at,)))
        if row.reason.rules == [ASSUMPTION]:
            return self._write(Line(row.depth, row.formula, ASSUMPTION))
        for number in itertools.chain(*row.reason.cites):
            if number not in self._rows:
                raise _fault(row, "citation", f"line {number} is not an earlier line")
        forms = [form for name in row.reason.rules for form in _forms(name)]
        for form in forms:
            for numbers in _arrangements(row.reason.cites, len(form.lines), len(form.boxes)):
                cites, values = [self._rows[n][1] for n in numbers], dict[str, Formula]()
                patterns = [*form.lines, *itertools.chain(*form.boxes), form.gives]
                formulas = [*(self.lines[at].formula for at in cites), row.formula]
                if all(match(p, f, values) for p, f in zip(patterns, formulas, strict=True)):
                    return self._apply(row, form, cites, values)
        raise _fault(row, "rule", self._misfit(row, forms))

    def _apply(self, row: Row, form: _Form, cites: list[int], values: dict[str, Formula]) -> int:
        used = {line.rule for line in form.proof} - {PREMISE, ASSUMPTION} or {form.name}
        if not used <= self._calculus.rules.keys():
            raise _fault(row, "rule", f"this use of {row.reason.text} needs classical logic")
        if not form.proof:
            return self._write(Line(row.depth, row.formula, form.name, tuple(cites)))
        places, boxes = cites[: len(form.lines)], iter(cites[len(form.lines) :])
        for depth, pattern, rule, cited in form.proof[len(places) :]:
            line = Line(row.depth + depth, substitute(pattern, values), rule)
            if rule == PREMISE:
                closing = "NEGI" if pattern.op == NOT else "IMPI"
                line = line._replace(rule=closing, cites=(next(boxes), next(boxes)))
            else:
                line = line._replace(cites=tuple(places[at] for at in cited))
            places.append(self._write(line))
        return places[-1]

    def _misfit(self, row: Row, forms: Sequence[_Form]) -> str:
        cites, shapes = row.reason.cites, [(len(form.lines), len(form.boxes)) for form in forms]
        if not any(any(_arrangements(cites, *shape)) for shape in shapes):
            lines, boxes = shapes[0]
            wanted = [f"{lines} line{'s' * (lines > 1)}"] * bool(lines)
            wanted += [f"{boxes} box{'es' * (boxes > 1)}, as in 3-5"] * bool(boxes)
            return f"{row.reason.text} must cite {' and '.join(wanted)}"
        texts = ([self._rows[number][0].text for number in cite] for cite in cites)
        cited = (" ... ".join(ends).join("[]") if ends[1:] else ends[0] for ends in texts)
        return f"{row.reason.text} does not give {row.text} from {' and '.join(cited)}"

    def _write(self, line: Line) -> int:
        self.lines.append(line)
        return len(self.lines) - 1


def _arrangements(cites: Sequence[tuple[int, ...]], lines: int, boxes: int) -> Iterator[list[int]]:
    """Each order of the citations as some lines and then some boxes, in numbers.

    A box may also be cited by two plain numbers, or by one if it has one line.
    """
    numbers = list(itertools.chain(*cites))
    groupings = [list(cites)]
    if len(cites) != lines + boxes and len(numbers) == lines + 2 * boxes:
        singles = [(number,) for number in numbers]
        groupings = [
            [*singles[:lines], *zip(numbers[lines::2], numbers[lines + 1 :: 2], strict=True)],
            [*singles[2 * boxes :], *zip(numbers[:-1:2], numbers[1::2], strict=True)],
        ][: 1 + bool(lines and boxes)]
    for grouping in (grouping for grouping in groupings if len(grouping) == lines + boxes):
        for order in itertools.permutations(grouping):
            if all(len(cite) == 1 for cite in order[:lines]):
                ends = [end for cite in order[lines:] for end in (cite[0], cite[-1])]
                yield [cite[0] for cite in order[:lines]] + ends


def _fault(row: Row, kind: str, cause: str) -> ProofError:
    return ProofError(kind, f"line {row.number}: {cause}")
