"""Checking attempts. Nothing here imports JAX."""

import importlib
import sys
from collections.abc import Iterator

from natded.api.answers import Answer
from natded.data.records import Source, placed_problem, records_of, theorem_and_attempt, to_problem
from natded.errors import LimitError
from natded.files import Record
from natded.logic.checker import judge
from natded.logic.sequent import Sequent

# The compiled checker is slow to load, so it takes over only after this many records.
_BULK, _BULK_CHECKER = 2_000, "natded.logic.bulk.checking"


def verify(attempts: Source) -> Iterator[Record]:
    """Lazily adds `ok`, `reason`, `n_lines` and `pruned_lines` to each record.

    Args:
      attempts: A JSON Lines file, or records.
    """
    check_texts = None
    for count, (place, record) in enumerate(records_of(attempts)):
        if count == _BULK or (count == 0 and _BULK_CHECKER in sys.modules):
            check_texts = importlib.import_module(_BULK_CHECKER).check_texts
        prompt, proof = theorem_and_attempt(record)
        are_texts = isinstance(prompt, str) and isinstance(proof, str)
        found = check_texts and are_texts and check_texts(prompt, proof)
        read, (lines, pruned, reason) = (record, found) if found else _judged(place, record)
        yield read | {
            "ok": not reason,
            "reason": reason,
            "n_lines": lines or None,
            "pruned_lines": pruned or None,
        }


def check(theorem: str | Record, proof: str) -> Answer:
    """Like `verify`, for one proof of a typed sequent, a prompt or a record."""
    return Answer(next(verify([to_problem(theorem).record | {"proof": proof}])))


def parse(theorem: str | Record) -> Sequent:
    """Reads a typed sequent, a prompt or a record as `premises` and a `conclusion`."""
    problem = to_problem(theorem)
    if problem.sequent is None:
        raise LimitError(problem.refusal)
    return problem.sequent


def _judged(place: str, record: Record) -> tuple[Record, tuple[int, int, str]]:
    problem = placed_problem(place, record)
    if problem.sequent is None or not problem.attempt.strip():
        return problem.record, (0, 0, problem.refusal or "the record has no proof")
    verdict = judge(problem.sequent, problem.attempt)
    return problem.record, (len(verdict.proof), len(verdict.pruned), verdict.reason)
