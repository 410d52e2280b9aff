"""Fitch proofs and their public text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from natded.errors import InputError, LimitError
from natded.logic.calculus import ASSUMPTION, PREMISE, RULE_NAMES
from natded.logic.formula import Formula, parse_formula
from natded.logic.sequent import Sequent

# Proofs are many small objects with no cycles, so our own processes seldom search for garbage.
GARBAGE_THRESHOLD = 100_000

_LINE = re.compile(r"N([0-9]{1,18}) ((?:\| )*+)([^:]*) : (\S+)((?: N[0-9]{1,18})*)")


class Line(NamedTuple):
    """One line. `cites` holds indices into the proof, from 0."""

    depth: int
    formula: Formula
    rule: str
    cites: tuple[int, ...] = ()


Proof = tuple[Line, ...]
# The boxes around a line, outermost first. Each is given by the index of its assumption.
Boxes = tuple[int, ...]


class ProofError(Exception):
    """Why an attempt is not a proof. `kind` sorts the causes for statistics."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


def parse_proof(text: str) -> Proof:
    """Reads lines from `N1` through `QED`, without judging them."""
    return parse_numbered(text)[0]


def parse_numbered(text: str) -> tuple[Proof, int]:
    """Like `parse_proof`, with the number of the first line."""
    *pieces, ending = f" {' '.join(text.split())} ".split(" ; ")
    lines: list[Line] = []
    first = 1
    for index, piece in enumerate(pieces):
        found = _LINE.fullmatch(piece.strip())
        if not found:
            shape = "a line reads 'N<i> <bars> <formula> : <rule> <citations> ;'"
            raise ProofError("syntax", f"line N{first + index}: {shape}")
        number, bars, formula, rule, cites = found.groups()
        if index == 0:
            first = max(int(number), 1)
        if int(number) != first + index:
            raise ProofError("numbering", f"line N{number}: its number should be N{first + index}")
        if rule not in RULE_NAMES:
            raise ProofError("syntax", f"line N{number}: {rule[:40]!r} is not a rule")
        cited = tuple([int(cite[1:]) - first for cite in cites.split()])
        try:
            lines.append(Line(len(bars) // 2, parse_formula(formula), rule, cited))
        except InputError as error:
            kind = "limit" if isinstance(error, LimitError) else "syntax"
            raise ProofError(kind, f"line N{number}: {error}") from None
    if ending.strip() != "QED":
        expected = "expected a line ending in ';', or a final QED"
        raise ProofError("syntax", f"line N{first + len(lines)}: {expected}")
    return tuple(lines), first


def proof_text(proof: Proof) -> str:
    lines = [
        f"N{number} {'| ' * depth}{formula} : {rule}{''.join([f' N{i + 1}' for i in cites])} ; "
        for number, (depth, formula, rule, cites) in enumerate(proof, 1)
    ]
    return "".join(lines) + "QED"


def next_boxes(above: Boxes, index: int, depth: int, rule: str) -> Boxes:
    """The boxes around a line, given those around the line above it.

    A line ends the boxes deeper than itself. An assumption also ends the one at its own depth,
    and opens another.
    """
    if rule == ASSUMPTION:
        return (*above[: max(depth - 1, 0)], index)
    return above[:depth]


def boxes_of(lines: Iterable[tuple[int, Formula, str, Any]]) -> Iterator[Boxes]:
    """The boxes around each line."""
    boxes: Boxes = ()
    for index, (depth, _, rule, _) in enumerate(lines):
        yield (boxes := next_boxes(boxes, index, depth, rule))


def are_open(boxes: Boxes, now: Boxes) -> bool:
    """Whether all of `boxes` are still open at a line inside `now`."""
    return not boxes or now[len(boxes) - 1 : len(boxes)] == boxes[-1:]


def sequent_of(proof: Proof) -> Sequent:
    """The sequent from a proof's premises to its last line."""
    return Sequent(tuple(line.formula for line in proof if line.rule == PREMISE), proof[-1].formula)


def select_lines(proof: Proof, order: Iterable[int]) -> Proof:
    """The lines at `order`, with their citations renumbered."""
    moved = {old: new for new, old in enumerate(order)}
    return tuple(
        Line(depth, formula, rule, tuple([moved[cite] for cite in cites]))
        for depth, formula, rule, cites in map(proof.__getitem__, moved)
    )


def source_line(proof: Proof, index: int) -> int:
    """The line that a line reiterates, or else the line itself."""
    while proof[index].rule == "R":
        (index,) = proof[index].cites
    return index
