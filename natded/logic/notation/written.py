"""Proofs as people write them, read as rows. Nothing here judges the reasoning.

    1 | p -> q    PR                p -> q :PR              1. p -> q  (Premise)
    2 | | ~q      AS                  ~q :AS                2.    ~q   (Assumption)
    3 | | ~p      MT 1, 2             ~p :MT 1,2            3.    ~p   (1, 2 MT)
    4 | ~q -> ~p  ->I 2-3           ~q -> ~p :->I 2-3       4. ~q -> ~p  (CP 2-3)

A row has an optional number, bars or indentation for its depth, a formula and a justification.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from natded.errors import InputError, LimitError
from natded.logic.calculus import ASSUMPTION, PREMISE
from natded.logic.formula import FALSUM, LETTER_F, Formula, atoms, substitute
from natded.logic.notation.justifications import Justification, endings
from natded.logic.notation.markup import plain
from natded.logic.notation.sequents import parse_typed_formula
from natded.logic.proof import ProofError
from natded.logic.sequent import Sequent

MAX_CHARACTERS = 1_000_000

_BARS = "|│┃┆║├┌└╎"
_MARGIN = rf"[\s{_BARS}]*+"
_ROW = re.compile(
    rf"({_MARGIN})(?:(?i:line |step )?[(\[N]?([0-9]{{1,9}})(?:[.):\]]|(?![\w])))?({_MARGIN})(.*)"
)
_STROKE = re.compile(rf"[\s{_BARS}─━—–_=+:┼┤┬┴-]*|\s*(?i:qed|∎|□)\.?")  # noqa: RUF001
_TABLE_ROW = re.compile(rf"\s*+\|\s*+([0-9]+)\.?\s*+\|({_MARGIN})(.*)\|")
_PUBLIC = re.compile(r";\s*+(?=N[0-9]+ |QED)")
_OPENER = re.compile(r"(?i:assume|suppose):? ")
_SUPPOSED = Justification("", [ASSUMPTION], [])


class Row(NamedTuple):
    """One line of a written proof. `text` is its formula in the writer's own symbols."""

    number: int
    text: str
    formula: Formula
    reason: Justification
    depth: int = 0


class _Line(NamedTuple):
    """A line of the text, with its row or else why it has none."""

    number: int | None
    bars: int
    column: int
    row: Row | None
    fault: str


def read_rows(text: str, sequent: Sequent) -> list[Row]:
    """The rows of the last proof in a text. Raises ProofError if they cannot be read."""
    if len(text) > MAX_CHARACTERS:
        raise ProofError("limit", f"the proof has more than {MAX_CHARACTERS:,} characters")
    # As in a prompt F is falsum, unless the sequent has that letter.
    values = {} if LETTER_F in atoms(sequent.formulas) else {LETTER_F: FALSUM}
    runs = [run for run in _runs(text) if any(line.row and line.row.reason.text for line in run)]
    if not runs:
        raise ProofError("syntax", "no line has a formula and a rule, as in '3. q  ->E 1, 2'")
    # A list of remarks may follow the proof, and few of those read as rows.
    lines = max(runs[::-1], key=lambda run: 2 * sum(bool(line.row) for line in run) > len(run))
    rows = []
    for place, line in enumerate(lines, 1):
        number = place if line.number is None else line.number
        if line.row is None:
            raise ProofError("syntax", f"line {number}: {line.fault}")
        rows.append(line.row._replace(number=number, formula=substitute(line.row.formula, values)))
    rows = list(_with_premises(rows, sequent))
    depths = _drawn_depths(lines, rows) or _cited_depths(rows)
    return [row._replace(depth=depth) for row, depth in zip(rows, depths, strict=True)]


def _runs(text: str) -> Iterator[list[_Line]]:
    """The lines of each proof. A code fence ends one, and so does a number that starts again."""
    for block in re.split(r"(?m)^[ \t]*+(?:```|~~~(?=\w*$)).*$", _PUBLIC.sub("\n", text)):
        lines = list(filter(None, map(_line, block.splitlines())))
        numbered = [line for line in lines if line.number is not None]
        if not any(line.row for line in numbered):
            read = [at for at, line in enumerate(lines) if line.row and line.row.reason.text]
            yield lines[read[0] : read[-1] + 1] if read else []
            continue
        run = numbered[:1]
        for line in numbered[1:]:
            if (line.number or 0) <= (run[0].number or 0):
                yield run
                run = []
            run.append(line)
        yield run


def _line(text: str) -> _Line | None:
    text = plain(text).expandtabs(4).rstrip()
    if _STROKE.fullmatch(text):
        return None
    if cells := _TABLE_ROW.fullmatch(text):
        text = f"{cells[1]}.{cells[2]}{cells[3].replace(' | ', '  ')}"
    found = _ROW.fullmatch(text)
    assert found, "every part of the pattern may be empty"
    before, number, after, rest = found.groups()
    bars = sum(map((before + after).count, _BARS))
    row, fault = None, ""
    try:
        row = _row(rest)
    except InputError as error:
        fault = str(error)
    return _Line(int(number) if number else None, bars, found.start(4), row, fault)


def _row(text: str) -> Row:
    """A formula with no justification is a premise or an assumption."""
    text, faults = _OPENER.sub("", text, count=1) if _OPENER.match(text) else text, []
    for written, reason in itertools.chain(endings(text), [(text.rstrip(" ."), _SUPPOSED)]):
        try:
            return Row(0, written, parse_typed_formula(written), reason)
        except LimitError:
            raise
        except InputError as error:
            faults.append(f"in {written[:60]!r}, {error}")
    unknown = f"{text[-60:]!r} does not end in a known rule and its citations, as in '->E 1, 2'"
    raise InputError(faults[-2] if len(faults) > 1 else unknown)


def _with_premises(rows: Sequence[Row], sequent: Sequent) -> Iterator[Row]:
    """Many call a premise an assumption. It is a premise if it comes first and opens no box."""
    opening = {cite[0] for row in rows for cite in row.reason.cites if len(cite) == 2}
    left = set(sequent.premises)
    for row in rows:
        if row.reason.rules == [ASSUMPTION] and row.formula in left and row.number not in opening:
            row = row._replace(reason=row.reason._replace(rules=[PREMISE]))  # noqa: PLW2901
        if row.reason.rules == [PREMISE]:
            left.discard(row.formula)
        else:
            left.clear()
        yield row


def _drawn_depths(lines: Sequence[_Line], rows: Sequence[Row]) -> list[int] | None:
    """The depths that bars or indentation show, if they show any."""
    indents, slack = [line.bars for line in lines], 0
    if len(set(indents)) == 1:
        # A number with one digit more may push its formula along by one.
        indents, slack = (
            [line.column for line in lines],
            int(len(rows) > 9 and bool(lines[0].number)),
        )
    opens = [row.reason.rules == [ASSUMPTION] for row in rows]
    outside = min(indents) if not all(opens) else -2
    if any(
        is_box and indent <= outside + slack for is_box, indent in zip(opens, indents, strict=True)
    ):
        return None
    depths, boxes = [], list[int]()
    for is_box, indent in zip(opens, indents, strict=True):
        while boxes and (boxes[-1] >= indent - slack if is_box else boxes[-1] > indent + slack):
            boxes.pop()
        boxes += [indent] * is_box
        depths.append(len(boxes))
    return depths


def _cited_depths(rows: Sequence[Row]) -> list[int]:
    """With no boxes drawn, each assumption's box ends where a citation says that it does."""
    ends = {cite[0]: cite[1] for row in rows for cite in row.reason.cites if len(cite) == 2}
    depths, boxes = [], list[float]()
    for row in rows:
        while boxes and boxes[-1] < row.number:
            boxes.pop()
        if row.reason.rules == [ASSUMPTION]:
            boxes.append(ends.get(row.number, float("inf")))
        depths.append(len(boxes))
    return depths
