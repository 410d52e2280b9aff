"""The proof checker, and pruning."""

from typing import NamedTuple

from natded.logic.formula import Formula, match, substitute
from natded.logic.proof import Line, Proof, ProofError, parse_numbered, select_lines
from natded.logic.rules import ASSUMPTION, PREMISE, RULES
from natded.logic.sequent import Sequent

_TOP = -1
_CITED = {name: rule.cited for name, rule in RULES.items()}


class Verdict(NamedTuple):
    """What the checker says of one attempt.

    Attributes:
      proof: The lines as written, if they could be read.
      pruned: The proof without its dead lines. Empty if it was rejected.
      kind: The kind of error, or "".
      reason: The line and the cause, or "".
    """

    proof: Proof = ()
    pruned: Proof = ()
    kind: str = ""
    reason: str = ""

    @property
    def ok(self) -> bool:
        return not self.kind


def judge(sequent: Sequent, text: str) -> Verdict:
    """Reads, checks and prunes an attempt in the public text."""
    proof: Proof = ()
    try:
        proof, first = parse_numbered(text)
        check(sequent, proof, first)
    except ProofError as error:
        return Verdict(proof, kind=error.kind, reason=str(error))
    return Verdict(proof, prune(proof))


def check(sequent: Sequent, proof: Proof, first: int = 1) -> None:
    """Raises ProofError unless `proof` proves `sequent`. Messages count from `first`."""
    boxes = _Boxes(first)
    index = 0
    try:
        for index, line in enumerate(proof):
            _check_premise(sequent, line, index)
            boxes.enter(line, index)
            _check_rule(proof, line, index, boxes)
        if not proof:
            raise ProofError("conclusion", "the proof has no lines")
        if len(proof) < len(sequent.premises):
            raise ProofError("premises", "the proof ends before its premises do")
        if proof[-1].depth:
            raise ProofError("conclusion", "the proof ends inside a box")
        if proof[-1].formula != sequent.conclusion:
            raise ProofError("conclusion", f"the last line is not {sequent.conclusion}")
    except ProofError as error:
        raise ProofError(error.kind, f"line N{first + index}: {error}") from None


def prune(proof: Proof) -> Proof:
    """Drops each non-premise line of a checked proof that the last does not depend on."""
    live = {len(proof) - 1}
    for index in reversed(range(len(proof))):
        if index in live or proof[index].rule == PREMISE:
            live.add(index)
            live.update(proof[index].cites)
    return proof if len(live) == len(proof) else select_lines(proof, sorted(live))


class _Boxes:
    """The boxes seen so far, each known by the index of its assumption."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.open = [_TOP]
        self.innermost: list[int] = []
        self.parent: dict[int, int] = {}
        self.last_line: dict[int, int] = {}

    def enter(self, line: Line, index: int) -> None:
        opens = line.rule == ASSUMPTION
        around = line.depth - opens
        if around < 0:
            raise ProofError("depth", "an assumption must open a box")
        if around >= len(self.open):
            raise ProofError("depth", f"no assumption has opened a box at depth {around}")
        while len(self.open) > around + 1:
            self.last_line[self.open.pop()] = index - 1
        if opens:
            self.parent[index] = self.open[-1]
            self.open.append(index)
        self.innermost.append(self.open[-1])

    def cite_line(self, cited: int) -> None:
        if self.innermost[cited] in self.last_line:
            raise ProofError("citation", f"N{self.first + cited} is in a box that has ended")

    def cite_box(self, start: int, end: int) -> None:
        if start not in self.parent:
            cause = "does not start with an assumption"
        elif start not in self.last_line:
            cause = "has not ended"
        elif self.parent[start] in self.last_line:
            cause = "is inside a box that has ended"
        elif self.last_line[start] != end or self.innermost[end] != start:
            cause = "is not cited by a last line at its own depth"
        else:
            return
        raise ProofError("citation", f"the box N{self.first + start} N{self.first + end} {cause}")


def _check_premise(sequent: Sequent, line: Line, index: int) -> None:
    if index >= len(sequent.premises):
        if line.rule == PREMISE:
            raise ProofError("premises", "the prompt declares no further premise")
    elif line.rule != PREMISE or line.formula != sequent.premises[index]:
        raise ProofError("premises", f"expected the premise {sequent.premises[index]}")


def _check_rule(proof: Proof, line: Line, index: int, boxes: _Boxes) -> None:
    patterns, cites = _CITED.get(line.rule, ()), line.cites
    if len(cites) != len(patterns):
        cause = f"{line.rule} takes {len(patterns)} citations, not {len(cites)}"
        raise ProofError("citation", cause)
    if not patterns:
        return
    for cited in cites:
        if not 0 <= cited < index:
            raise ProofError("citation", f"N{boxes.first + cited} is not an earlier line")
    rule = RULES[line.rule]
    for cited in cites[: len(rule.lines)]:
        boxes.cite_line(cited)
    for at in range(len(rule.lines), len(cites), 2):
        boxes.cite_box(cites[at], cites[at + 1])
    values: dict[str, Formula] = {}
    for pattern, cited in zip(patterns, cites, strict=True):
        if not match(pattern, proof[cited].formula, values):
            needs = " , ".join(patterns)
            cause = f"{line.rule} cites {needs}, and N{boxes.first + cited} does not fit"
            raise ProofError("rule", cause)
    if not match(rule.gives, line.formula, dict(values)):
        raise ProofError("rule", f"{line.rule} gives {substitute(rule.gives, values)} here")
