"""Checking attempts. Nothing here imports JAX."""

import contextlib
import importlib
import sys
from collections.abc import Iterator

from natded.api.answers import Answer
from natded.data.records import Source, placed_problem, records_of, theorem_and_attempt, to_problem
from natded.errors import InputError, LimitError
from natded.files import Record
from natded.logic.calculus import RULES, Calculus, calculus_of
from natded.logic.checker import judge
from natded.logic.proof import ProofError, parse_proof, proof_text
from natded.logic.sequent import Sequent
from natded.search.expansion import judge_written

# The compiled checker is slow to load, so it takes over only after this many records.
_BULK, _BULK_CHECKER = 2_000, "natded.logic.bulk.checking"


def verify(attempts: Source, *, logic: str = "classical") -> Iterator[Record]:
    """Lazily adds `ok`, `reason`, `n_lines` and `pruned_lines` to each record.

    Args:
      attempts: A file, or records. A record's `written` proof gives it a new public `proof`.
      logic: "classical", or "intuitionistic", which has no `DN`.
    """
    calculus, check_texts = calculus_of(logic), None
    # The compiled checker knows every rule, so it gets no proof that names one of these.
    lacking = [f" {name} " for name in RULES if name not in calculus.rules]
    for count, (place, record) in enumerate(records_of(attempts)):
        if count == _BULK or (count == 0 and _BULK_CHECKER in sys.modules):
            check_texts = importlib.import_module(_BULK_CHECKER).check_texts
        prompt, proof = theorem_and_attempt(record)
        are_texts = isinstance(prompt, str) and isinstance(proof, str) and "written" not in record
        suits = are_texts and not (lacking and any(name in proof for name in lacking))
        found = check_texts and suits and check_texts(prompt, proof)
        read, (lines, pruned, reason) = (
            (record, found) if found else _judged(place, record, calculus)
        )
        yield read | {
            "ok": not reason,
            "reason": reason,
            "n_lines": lines or None,
            "pruned_lines": pruned or None,
        }


def check(theorem: str | Record, proof: str, *, logic: str = "classical") -> Answer:
    """Like `verify`, for one proof of a typed sequent, a prompt or a record.

    A proof in the public format is held to that format. Any other is read as people write them.
    """
    if not isinstance(proof, str):
        raise InputError(f"the proof must be text, and not {type(proof).__name__}")
    field = "written"
    with contextlib.suppress(ProofError):
        parse_proof(proof)
        field = "proof"
    record = to_problem(theorem).without_attempt() | {field: proof}
    return Answer(next(verify([record], logic=logic)))


def parse(theorem: str | Record) -> Sequent:
    """Reads a typed sequent, a prompt or a record as `premises` and a `conclusion`."""
    problem = to_problem(theorem)
    if problem.sequent is None:
        raise LimitError(problem.refusal)
    return problem.sequent


def _judged(place: str, record: Record, calculus: Calculus) -> tuple[Record, tuple[int, int, str]]:
    problem = placed_problem(place, record)
    record, written = problem.record, problem.record.get("written")
    if problem.sequent and isinstance(written, str) and written.strip():
        verdict = judge_written(problem.sequent, written, calculus)
        record = record | {"proof": proof_text(verdict.proof) if verdict.proof else ""}
    elif problem.sequent and problem.attempt.strip():
        verdict = judge(problem.sequent, problem.attempt, calculus)
    else:
        return record, (0, 0, problem.refusal or "the record has no proof")
    return record, (len(verdict.proof), len(verdict.pruned), verdict.reason)
