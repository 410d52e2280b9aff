"""Attempts, judged by the checker."""

from collections.abc import Sequence

from natded.logic.checker import Verdict, judge
from natded.logic.sequent import Sequent, parse_prompt
from natded.model.policy import Attempt, Prover, Sampling
from natded.records import Record


def judged_attempts(
    model: Prover, sequents: Sequence[Sequent], sampling: Sampling
) -> list[list[Verdict]]:
    """The verdict on each attempt at each theorem. Equal attempts are checked once."""
    verdicts = []
    attempts = model.attempts(sequents, sampling)
    for sequent, tried in zip(sequents, attempts, strict=True):
        judged = {attempt: _judge(sequent, attempt) for attempt in set(tried)}
        verdicts.append([judged[attempt] for attempt in tried])
    return verdicts


def greedy(model: Prover, records: Sequence[Record]) -> list[Verdict]:
    sequents = [parse_prompt(record["prompt"]) for record in records]
    sampling = Sampling(model.max_steps)
    return [verdicts[0] for verdicts in judged_attempts(model, sequents, sampling)]


def solve_rate(model: Prover, records: Sequence[Record]) -> float:
    """The share of `records` proved greedily."""
    return sum(verdict.ok for verdict in greedy(model, records)) / max(len(records), 1)


def _judge(sequent: Sequent, attempt: Attempt) -> Verdict:
    if attempt.kind:
        return Verdict(kind=attempt.kind, reason=attempt.reason)
    return judge(sequent, attempt.text)
