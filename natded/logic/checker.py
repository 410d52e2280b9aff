"""The proof checker. With the table in calculus.py, it is all that must be trusted.

A proof of a sequent is a list of lines such that:

1. It opens with the sequent's premises, in order, and has no others.
2. Only an assumption goes deeper, and it opens one box.
3. Each line cites earlier lines that are in scope, and boxes that have ended and are in scope.
4. The cited formulas and the line's own are an instance of its rule.
5. It ends on the conclusion, outside every box.
"""

import enum
from typing import NamedTuple

from natded.logic.calculus import ASSUMPTION, CLASSICAL, PREMISE, Calculus, Rule
from natded.logic.formula import Formula, match, substitute
from natded.logic.proof import (
    Boxes,
    Line,
    Proof,
    ProofError,
    are_open,
    boxes_of,
    parse_numbered,
    select_lines,
)
from natded.logic.sequent import Sequent


class Fault(enum.Enum):
    """Each way in which lines can fail to be a proof: its kind, and its message."""

    EXTRA_PREMISE = "premises", "the prompt declares no further premise"
    OTHER_PREMISE = "premises", "expected the premise {formula}"
    NO_BOX = "depth", "an assumption must open a box"
    TOO_DEEP = "depth", "no assumption has opened a box at depth {depth}"
    NO_SUCH_RULE = "rule", "{rule} is not a rule of this logic"
    MISCOUNTED = "citation", "{rule} takes {takes} citations, not {count}"
    NOT_EARLIER = "citation", "N{cited} is not an earlier line"
    OUT_OF_SCOPE = "citation", "N{cited} is in a box that has ended"
    NOT_A_BOX = "citation", "the box N{cited} N{end} does not start with an assumption"
    STILL_OPEN = "citation", "the box N{cited} N{end} has not ended"
    BOX_OUT_OF_SCOPE = "citation", "the box N{cited} N{end} is inside a box that has ended"
    NOT_ITS_END = "citation", "the box N{cited} N{end} is not cited by a last line at its own depth"
    MISFIT = "rule", "{rule} cites {patterns}, and N{cited} does not fit"
    OTHER_RESULT = "rule", "{rule} gives {formula} here"
    EMPTY = "conclusion", "the proof has no lines"
    FEW_PREMISES = "premises", "the proof ends before its premises do"
    IN_A_BOX = "conclusion", "the proof ends inside a box"
    OTHER_CONCLUSION = "conclusion", "the last line is not {formula}"

    def error(self, number: int, **details: object) -> ProofError:
        kind, message = self.value
        return ProofError(kind, f"line N{number}: {message.format(**details)}")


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


def judge(sequent: Sequent, attempt: Proof | str, calculus: Calculus = CLASSICAL) -> Verdict:
    """Checks and prunes an attempt, given as lines or in the public text."""
    proof: Proof = ()
    try:
        proof, first = parse_numbered(attempt) if isinstance(attempt, str) else (attempt, 1)
        return Verdict(proof, check(sequent, proof, calculus, first))
    except ProofError as error:
        return Verdict(proof, kind=error.kind, reason=str(error))


def check(sequent: Sequent, proof: Proof, calculus: Calculus = CLASSICAL, first: int = 1) -> Proof:
    """Raises ProofError unless `proof` proves `sequent`, and gives it pruned.

    Messages number the lines from `first`.
    """
    boxes = list(boxes_of(proof))
    for at, line in enumerate(proof):
        _check_premise(line, sequent.premises[at : at + 1], first + at)
        _check_depth(line, proof[at - 1].depth if at else 0, first + at)
        if line.rule in calculus.rules:
            rule = calculus.rules[line.rule]
            _check_count(line, len(rule.cited), first + at)
            _check_scope(rule, proof, boxes, at, first)
            _check_instance(rule, proof, at, first)
        elif line.rule in (PREMISE, ASSUMPTION):
            _check_count(line, 0, first + at)
        else:
            raise Fault.NO_SUCH_RULE.error(first + at, rule=line.rule)
    _check_ending(sequent, proof, first)
    return prune(proof)


def prune(proof: Proof) -> Proof:
    """A checked proof with only its premises and the lines that its last line depends on."""
    needed = {len(proof) - 1}
    for at in reversed(range(len(proof))):
        if at in needed or proof[at].rule == PREMISE:
            needed.update((at, *proof[at].cites))
    return proof if len(needed) == len(proof) else select_lines(proof, sorted(needed))


def _check_premise(line: Line, due: tuple[Formula, ...], number: int) -> None:
    """`due` holds the premise that must stand here, if one must."""
    if due and (line.rule != PREMISE or line.formula != due[0]):
        raise Fault.OTHER_PREMISE.error(number, formula=due[0])
    if not due and line.rule == PREMISE:
        raise Fault.EXTRA_PREMISE.error(number)


def _check_depth(line: Line, depth_above: int, number: int) -> None:
    outside = line.depth - 1 if line.rule == ASSUMPTION else line.depth
    if outside < 0:
        raise Fault.NO_BOX.error(number)
    if outside > depth_above:
        raise Fault.TOO_DEEP.error(number, depth=outside)


def _check_count(line: Line, takes: int, number: int) -> None:
    if len(line.cites) != takes:
        raise Fault.MISCOUNTED.error(number, rule=line.rule, takes=takes, count=len(line.cites))


def _check_scope(rule: Rule, proof: Proof, boxes: list[Boxes], at: int, first: int) -> None:
    for cited in proof[at].cites:
        if not 0 <= cited < at:
            raise Fault.NOT_EARLIER.error(first + at, cited=first + cited)
    cited_lines, cited_boxes = rule.split(proof[at].cites)
    for cited in cited_lines:
        if not are_open(boxes[cited], boxes[at]):
            raise Fault.OUT_OF_SCOPE.error(first + at, cited=first + cited)
    for start, end in cited_boxes:
        box = boxes[start]
        if proof[start].rule != ASSUMPTION:
            fault = Fault.NOT_A_BOX
        elif are_open(box, boxes[at]):
            fault = Fault.STILL_OPEN
        elif not are_open(box[:-1], boxes[at]):
            fault = Fault.BOX_OUT_OF_SCOPE
        elif boxes[end] != box or are_open(box, boxes[end + 1]):
            fault = Fault.NOT_ITS_END
        else:
            continue
        raise fault.error(first + at, cited=first + start, end=first + end)


def _check_instance(rule: Rule, proof: Proof, at: int, first: int) -> None:
    line = proof[at]
    letters: dict[str, Formula] = {}
    for pattern, cited in zip(rule.cited, line.cites, strict=True):
        if not match(pattern, proof[cited].formula, letters):
            details = {"rule": line.rule, "patterns": " , ".join(rule.cited)}
            raise Fault.MISFIT.error(first + at, cited=first + cited, **details)
    if not match(rule.gives, line.formula, dict(letters)):
        result = substitute(rule.gives, letters)
        raise Fault.OTHER_RESULT.error(first + at, rule=line.rule, formula=result)


def _check_ending(sequent: Sequent, proof: Proof, first: int) -> None:
    if not proof:
        raise Fault.EMPTY.error(first)
    number = first + len(proof) - 1
    if len(proof) < len(sequent.premises):
        raise Fault.FEW_PREMISES.error(number)
    if proof[-1].depth:
        raise Fault.IN_A_BOX.error(number)
    if proof[-1].formula != sequent.conclusion:
        raise Fault.OTHER_CONCLUSION.error(number, formula=sequent.conclusion)
