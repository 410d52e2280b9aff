"""Checking attempts. Nothing here imports JAX."""

from collections.abc import Iterator

from natded.logic.checker import Verdict, judge
from natded.records import Record, Source, problems_of


def verify(attempts: Source) -> Iterator[Record]:
    """Lazily adds `ok`, `reason`, `n_lines` and `pruned_lines` to each record.

    Args:
      attempts: A JSON Lines file, or records.
    """
    for problem in problems_of(attempts):
        if problem.sequent is None:
            verdict = Verdict(kind="limit", reason=problem.refusal)
        elif not problem.attempt.strip():
            verdict = Verdict(kind="syntax", reason="the record has no proof")
        else:
            verdict = judge(problem.sequent, problem.attempt)
        yield problem.record | {
            "ok": verdict.ok,
            "reason": verdict.reason,
            "n_lines": len(verdict.proof) or None,
            "pruned_lines": len(verdict.pruned) or None,
        }
