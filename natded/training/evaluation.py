"""Attempts, judged by the checker."""

from collections.abc import Sequence
from typing import NamedTuple

from natded import hosts
from natded.data.records import sequents_of
from natded.files import Record
from natded.logic.calculus import calculus_of
from natded.logic.checker import Verdict, judge
from natded.logic.sequent import Sequent
from natded.policies.policy import Attempt, Prover, Sampling


class Judged(NamedTuple):
    """The attempts at one theorem, and the verdict on each."""

    sequent: Sequent
    attempts: list[Attempt]
    verdicts: list[Verdict]

    @property
    def solved(self) -> int:
        return sum(verdict.ok for verdict in self.verdicts)


def try_all(model: Prover, sequents: Sequence[Sequent], sampling: Sampling) -> list[Judged]:
    """Attempts each theorem and judges the attempts. Several hosts share the theorems."""
    shares = hosts.spread(_try_share, model, sequents, sampling)
    return [shares[at % len(shares)][at // len(shares)] for at in range(len(sequents))]


def _try_share(
    host: int, count: int, model: Prover, sequents: Sequence[Sequent], sampling: Sampling
) -> list[Judged]:
    ours, results = sequents[host::count], []
    # Each theorem keeps its number, and so its draws, on any number of hosts.
    first, stride = sampling.first + host * sampling.stride, count * sampling.stride
    made = model.attempts(ours, sampling._replace(first=first, stride=stride))
    for sequent, attempts in zip(ours, made, strict=True):
        # Attempts that took the same steps are one object, and are checked once.
        distinct = {id(attempt): attempt for attempt in attempts}
        verdicts = {key: _judge(model, sequent, attempt) for key, attempt in distinct.items()}
        results.append(Judged(sequent, attempts, [verdicts[id(attempt)] for attempt in attempts]))
    return results


def greedy(model: Prover, records: Sequence[Record], seed: int = 0) -> list[Verdict]:
    """The verdict on one attempt at each theorem. Only the controls use `seed`."""
    sampling = Sampling(model.max_steps, seed=(seed,))
    return [judged.verdicts[0] for judged in try_all(model, sequents_of(records), sampling)]


def solve_rate(model: Prover, records: Sequence[Record]) -> float:
    """The share of `records` proved greedily."""
    return sum(verdict.ok for verdict in greedy(model, records)) / max(len(records), 1)


def _judge(model: Prover, sequent: Sequent, attempt: Attempt) -> Verdict:
    if attempt.kind:
        return Verdict(kind=attempt.kind, reason=attempt.reason)
    return judge(sequent, attempt.proof, calculus_of(model.logic))
