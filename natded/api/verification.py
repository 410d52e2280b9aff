"""Checking attempts. Nothing here imports JAX."""

from collections.abc import Iterator

from natded.api.answers import Answer
from natded.errors import LimitError
from natded.logic.checker import check_plain, judge
from natded.logic.sequent import Sequent
from natded.records import (
    Record,
    Source,
    placed_problem,
    records_of,
    theorem_and_attempt,
    to_problem,
)


def verify(attempts: Source) -> Iterator[Record]:
    """Lazily adds `ok`, `reason`, `n_lines` and `pruned_lines` to each record.

    Args:
      attempts: A JSON Lines file, or records.
    """
    for place, record in records_of(attempts):
        prompt, proof = theorem_and_attempt(record)
        found = isinstance(prompt, str) and isinstance(proof, str) and check_plain(prompt, proof)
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
