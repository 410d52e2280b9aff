"""The proof checker, and pruning. kernel.py does the work, by the rule table."""

import functools
import inspect
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from natded.logic import kernel
from natded.logic.formula import (
    FALSUM,
    MAX_NESTING,
    MAX_TOKENS,
    Formula,
    match,
    parse_formula,
    substitute,
)
from natded.logic.proof import Proof, ProofError, parse_proof, proof_text, select_lines
from natded.logic.rules import RULE_NAMES, RULES
from natded.logic.sequent import Sequent

# Loading Numba takes about as long as checking this many bytes without it.
_COMPILE_AFTER = 400_000

_FAULTS = {
    kernel.EXTRA_PREMISE: ("premises", "the prompt declares no further premise"),
    kernel.OTHER_PREMISE: ("premises", "expected the premise {premise}"),
    kernel.NO_BOX: ("depth", "an assumption must open a box"),
    kernel.TOO_DEEP: ("depth", "no assumption has opened a box at depth {around}"),
    kernel.MISCOUNTED: ("citation", "{rule} takes {takes} citations, not {count}"),
    kernel.NOT_EARLIER: ("citation", "N{cited} is not an earlier line"),
    kernel.OUT_OF_SCOPE: ("citation", "N{cited} is in a box that has ended"),
    kernel.NOT_A_BOX: ("citation", "the box N{cited} N{end} does not start with an assumption"),
    kernel.STILL_OPEN: ("citation", "the box N{cited} N{end} has not ended"),
    kernel.BOX_OUT_OF_SCOPE: ("citation", "the box N{cited} N{end} is inside a box that has ended"),
    kernel.NOT_ITS_END: (
        "citation",
        "the box N{cited} N{end} is not cited by a last line at its own depth",
    ),
    kernel.MISFIT: ("rule", "{rule} cites {patterns}, and N{cited} does not fit"),
    kernel.OTHER_RESULT: ("rule", "{rule} gives {result} here"),
    kernel.EMPTY: ("conclusion", "the proof has no lines"),
    kernel.FEW_PREMISES: ("premises", "the proof ends before its premises do"),
    kernel.IN_A_BOX: ("conclusion", "the proof ends inside a box"),
    kernel.OTHER_CONCLUSION: ("conclusion", "the last line is not {conclusion}"),
}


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
    try:
        proof = parse_proof(text)
    except ProofError as error:
        return Verdict(kind=error.kind, reason=str(error))
    try:
        return Verdict(proof, _pruned(sequent, proof, " ".join(text.split())))
    except ProofError as error:
        return Verdict(proof, kind=error.kind, reason=str(error))


def check(sequent: Sequent, proof: Proof) -> Proof:
    """The proof without the lines that its last does not depend on. Raises ProofError if wrong."""
    return _pruned(sequent, proof, proof_text(proof))


def check_plain(prompt: str, proof: str) -> tuple[int, int, str] | None:
    """The length, the pruned length and the reason of `judge`, with no objects built.

    Gives None unless both texts are well formed, in ASCII, singly spaced and within the limits.
    """
    if not (prompt.isascii() and proof.isascii()) or len(prompt) + len(proof) > 2 * MAX_TOKENS:
        return None
    found = _examine(prompt, proof)
    if found.fault == kernel.UNREADABLE:
        return None
    count = len(found.rows) - found.premises - 1
    return (count, 0, str(_error(*found))) if found.fault else (count, found.detail, "")


def _pruned(sequent: Sequent, proof: Proof, written: str) -> Proof:
    found = _examine(sequent.prompt, written)
    if found.fault == kernel.UNREADABLE:
        raise ProofError("limit", f"a formula is nested more than {MAX_NESTING} deep")
    if found.fault:
        raise _error(*found)
    if found.detail == len(proof):
        return proof
    return select_lines(proof, found.rows[-len(proof) :, kernel.LIVE].nonzero()[0].tolist())


def _error(
    text: bytes, fault: int, at: int, place: int, first: int, premises: int, rows: kernel.Numbers
) -> ProofError:
    def formula(row: int) -> str:
        return text[rows[row, kernel.START] : rows[row, kernel.END]].decode()

    own = min(premises + 1 + at, len(rows) - 1)
    line = rows[own].tolist()
    name, cites = RULE_NAMES[line[kernel.RULE]], [*line[kernel.CITES :], 0, 0]
    patterns = RULES[name].cited if name in RULES else ()
    result = ""
    if fault == kernel.OTHER_RESULT:
        values: dict[str, Formula] = {}
        for pattern, cited in zip(patterns, cites, strict=False):
            match(pattern, parse_formula(formula(premises + 1 + cited)), values)
        result = substitute(RULES[name].gives, values)
    kind, message = _FAULTS[fault]
    cause = message.format(
        rule=name,
        takes=len(patterns),
        count=line[kernel.COUNT],
        cited=first + cites[place],
        end=first + cites[place + 1],
        patterns=" , ".join(patterns),
        result=result,
        around=line[kernel.DEPTH] - (line[kernel.RULE] == kernel.ASSUMPTION),
        premise=formula(min(at, premises)),
        conclusion=formula(premises),
    )
    return ProofError(kind, f"line N{first + at}: {cause}")


class _Found(NamedTuple):
    """A text, and what `kernel.examine` returns for it."""

    text: bytes
    fault: int
    at: int
    detail: int
    first: int
    premises: int
    rows: kernel.Numbers


class _Seen:
    size = 0


def _examine(prompt: str, proof: str) -> _Found:
    text = f"{prompt} {proof} \0".encode()
    _Seen.size += len(text)
    examine = _compiled_kernel() if _Seen.size > _COMPILE_AFTER else kernel.examine
    return _Found._make((text, *examine(text, len(prompt.encode()) + 1, _TABLE, MAX_NESTING)))


@functools.cache
def _compiled_kernel() -> Callable[..., Any]:
    """Copies of the kernel's functions that call one another compiled."""
    from natded.compiling import jit  # noqa: PLC0415

    scope = dict(vars(kernel))
    for name, function in inspect.getmembers(kernel, inspect.isfunction):
        # Only `examine` allocates, and the others are faster with no reference counts.
        options: dict[str, Any] = {} if name == "examine" else {"_nrt": False}
        scope[name] = jit(types.FunctionType(function.__code__, scope), **options)
    return scope["examine"]  # type: ignore[no-any-return]


def _tests(place: int, pattern: Formula, *turns: int) -> Iterator[int]:
    """A pattern as the kernel's tests, wholes before parts."""
    expected = (
        ord(pattern.op or pattern) if pattern.op or pattern == FALSUM else "ABC".index(pattern)
    )
    yield from (place, *(*turns, kernel.STAY, kernel.STAY)[:2], expected)
    for part, turn in zip(pattern.parts[::-1], (kernel.RIGHT, kernel.LEFT), strict=False):
        yield from _tests(place, part, *turns, turn)


def _table() -> kernel.Numbers:
    rows = [[int.from_bytes(name.encode()), 0, 0] for name in RULE_NAMES]
    for name, rule in RULES.items():
        row = rows[RULE_NAMES.index(name)]
        row[kernel.LINES], row[kernel.CITED] = len(rule.lines), len(rule.cited)
        row += [n for found in enumerate([*rule.cited, rule.gives]) for n in _tests(*found)]
    return np.array([row + [-1] * (max(map(len, rows)) - len(row)) for row in rows])


_TABLE = _table()
