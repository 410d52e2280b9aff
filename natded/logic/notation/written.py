"""Proofs as people write them, read as rows. Nothing here judges the reasoning.

    1 | p -> q    PR                p -> q :PR              1. p -> q  (Premise)
    2 | | ~q      AS                  ~q :AS                2.    ~q   (Assumption)
    3 | | ~p      MT 1, 2             ~p :MT 1,2            3.    ~p   (1, 2 MT)
    4 | ~q -> ~p  ->I 2-3           ~q -> ~p :->I 2-3       4. ~q -> ~p  (CP 2-3)

A row has an optional number, bars or indentation for its depth, a formula and a justification.
"""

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
_MARGIN = rf"(?:[\s{_BARS}─]|_(?=\s))*+"
_ROW = re.compile(
    rf"({_MARGIN})(?:(?i:line |step )?[(\[N]?([0-9]{{1,9}})(?:[.):\]]|(?![\w])))?({_MARGIN})(.*)"
)
_STROKE = re.compile(rf"[\s{_BARS}─━—–_=+:┼┤┬┴-]*|\s*(?i:qed|∎|□)\.?")  # noqa: RUF001
_TABLE_ROW = re.compile(rf"\s*+\|\s*+([0-9]+)\.?\s*+\|({_MARGIN})(.*)\|")
_PUBLIC = re.compile(r";\s*+(?=N[0-9]+ |QED)")
_OPENER = re.compile(r"(?i:assume|suppose):? |∴\s*")
# What may stand around a row in Markdown or in a LaTeX array.
_ORNAMENT = re.compile(r"^\s*+[->] (?=[0-9])|\*|\s[—–-]\s*+(?=\|?$)")  # noqa: RUF001
_ARRAY_ROW = re.compile(r"\s*+[0-9]+\.?\s*+&")
# An announced conclusion, as in `2. p / q`, or an assumption's purpose.
_ASIDE = re.compile(r"\s(?:/|∴)(?!\\)\s.*|\s\(for [^()]*\)$|[\s.]$")
_CITING = re.compile(r"\s:\S+\s[0-9][0-9,\s-]*$")
_SUPPOSED = Justification("", [ASSUMPTION], [])


class Row(NamedTuple):
    """One line of a written proof. `text` is its formula in the writer's own symbols."""

    number: int
    text: str
    formula: Formula
    reason: Justification
    depth: int = 0


class _Line(NamedTuple):
    """A line of the text, with its row or else why it has none.

    It `is_apt` if it has a row with no atom that the sequent lacks. Prose seldom is.
    """

    number: int | None
    bars: int
    column: int
    text: str
    row: Row | None
    fault: str
    is_apt: bool


def read_rows(text: str, sequent: Sequent) -> list[Row]:
    """The rows of the last proof in a text. Raises ProofError if they cannot be read."""
    if len(text) > MAX_CHARACTERS:
        raise ProofError("limit", f"the proof has more than {MAX_CHARACTERS:,} characters")
    # As in a prompt F is falsum, unless the sequent has that letter.
    values = {} if LETTER_F in atoms(sequent.formulas) else {LETTER_F: FALSUM}
    names = {LETTER_F, *atoms(sequent.formulas)}
    runs = [run for run in _runs(text, names) if any(line.row for line in run)]
    if not any(line.row and line.row.reason.text for run in runs for line in run):
        raise ProofError("syntax", "no line has a formula and a rule, as in '3. q  ->E 1, 2'")
    lines = max(runs[::-1], key=_likeness)
    rows = []
    for place, line in enumerate(lines, 1):
        number = place if line.number is None else line.number
        if line.row is None:
            raise ProofError("syntax", f"line {number}: {line.fault}")
        rows.append(line.row._replace(number=number, formula=substitute(line.row.formula, values)))
    indents, slack = _indents(lines)
    outside = min(indents) + slack
    rows = list(_settled(rows, sequent, [indent > outside for indent in indents]))
    depths = _drawn_depths(lines, rows) if max(indents) > outside else _cited_depths(rows)
    return [row._replace(depth=depth) for row, depth in zip(rows, depths, strict=True)]


def _likeness(run: Sequence[_Line]) -> tuple[bool, bool]:
    """How much like a proof some lines are, beside remarks that happen to read as rows."""
    reasons = [line.row.reason for line in run if line.row and line.is_apt]
    return any(reason.cites for reason in reasons), any(reason.text for reason in reasons)


def _runs(text: str, names: set[str]) -> Iterator[list[_Line]]:
    """The lines of each proof. A code fence ends one, and so does a number that starts again."""
    for block in re.split(r"(?m)^[ \t]*+(?:```|~~~(?=\w*$)).*$", _PUBLIC.sub("\n", text)):
        lines = list(filter(None, (_line(line, names) for line in block.splitlines())))
        if not any(line.row and line.number is not None for line in lines):
            read = [at for at, x in enumerate(lines) if x.is_apt or _CITING.search(x.text[-80:])]
            yield lines[read[0] : read[-1] + 1] if read else []
            continue
        run: list[_Line] = []
        first = last = 0
        for line in lines:
            if line.number is None:
                # Prose seldom has a formula and citations, and seldom starts with a short word.
                if run and line.row and line.row.reason.cites and len(line.row.text.split()[0]) < 4:
                    run.append(line._replace(row=None, fault="it has no number", number=last + 1))
                continue
            if run and line.number <= (first if line.is_apt else last):
                yield run
                run = []
            first, last = first if run else line.number, line.number
            run.append(line)
        yield run


def _line(text: str, names: set[str]) -> _Line | None:
    text = _ORNAMENT.sub("", plain(text).expandtabs(4).rstrip())
    if _STROKE.fullmatch(text):
        return None
    if cells := _TABLE_ROW.fullmatch(text):
        text = f"{cells[1]}.{cells[2]}{cells[3].replace(' | ', '  ')}"
    elif _ARRAY_ROW.match(text):
        text = text.replace("&", " ")
    found = _ROW.fullmatch(text)
    assert found, "every part of the pattern may be empty"
    before, number, after, rest = found.groups()
    bars = sum(map((before + after).count, _BARS))
    row, fault = None, ""
    try:
        row = _row(rest.rstrip(" |"))
    except InputError as error:
        fault = str(error)
    is_apt = row is not None and names.issuperset(atoms([row.formula]))
    return _Line(int(number) if number else None, bars, found.start(4), rest, row, fault, is_apt)


def _row(text: str) -> Row:
    """A formula with no justification is a premise or an assumption."""
    if found := _OPENER.match(text):
        text = text[found.end() :]
    faults = []
    for written, reason in [(_ASIDE.sub("", text), _SUPPOSED), *endings(text)]:
        try:
            return Row(0, written.strip(), parse_typed_formula(written), reason)
        except LimitError:
            raise
        except InputError as error:
            faults.append(f"in {written[:60]!r}, {error}")
    unknown = f"{text[-60:]!r} does not end in a known rule and its citations, as in '->E 1, 2'"
    raise InputError(faults[-1] if faults[1:] else unknown)


def _settled(rows: Sequence[Row], sequent: Sequent, indented: Sequence[bool]) -> Iterator[Row]:
    """Many call a premise an assumption, or nothing. It is one if it comes first, in no box."""
    opening = {start for row in rows for start, _ in row.reason.boxes}
    left = set(sequent.premises)
    for row, is_inside in zip(rows, indented, strict=True):
        reason, is_box = row.reason, is_inside or row.number in opening
        if reason.rules == [ASSUMPTION] and row.formula in left and not is_box:
            reason = reason._replace(rules=[PREMISE])
        elif not reason.text and row.number not in opening:
            raise ProofError("syntax", f"line {row.number}: {row.text} has no rule")
        if reason.cites and reason.rules in ([PREMISE], [ASSUMPTION]):
            raise ProofError("citation", f"line {row.number}: {reason.text} cites nothing")
        left.difference_update([row.formula] if reason.rules == [PREMISE] else list(left))
        yield row._replace(reason=reason)


def _indents(lines: Sequence[_Line]) -> tuple[list[int], int]:
    """Each line's bars or else its column, and by how much two in one box may differ."""
    if len(set(bars := [line.bars for line in lines])) > 1:
        return bars, 0
    # A number with one digit more may push its formula along by one.
    return [line.column for line in lines], len({len(str(line.number)) for line in lines}) - 1


def _drawn_depths(lines: Sequence[_Line], rows: Sequence[Row]) -> list[int]:
    """The depths that bars or indentation show."""
    indents, slack = _indents(lines)
    outside = min(indents) + slack
    opens = [row.reason.rules == [ASSUMPTION] for row in rows]
    pairs = list(zip(opens, indents, strict=True))
    # Some indent only what follows an assumption.
    hanging = len({line.bars for line in lines}) == 1 and any(o and i <= outside for o, i in pairs)
    depths, boxes = [], list[int]()
    for is_box, indent in pairs:
        edge = indent + (slack + 1) * (is_box and hanging)
        while boxes and (boxes[-1] >= edge - slack if is_box else boxes[-1] > edge + slack):
            boxes.pop()
        boxes += [edge] * (is_box and edge > outside)
        depths.append(len(boxes))
    return depths


def _cited_depths(rows: Sequence[Row]) -> list[int]:
    """With no boxes drawn, each assumption's box ends where a citation says that it does."""
    ends = dict(box for row in rows for box in row.reason.boxes)
    depths, boxes = [], list[float]()
    for row in rows:
        while boxes and boxes[-1] < row.number:
            boxes.pop()
        if row.reason.rules == [ASSUMPTION]:
            boxes.append(ends.get(row.number, float("inf")))
        depths.append(len(boxes))
    return depths
