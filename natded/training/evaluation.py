"""Attempts, judged by the checker."""

from collections.abc import Sequence
from typing import NamedTuple

from natded import hosts
from natded.logic.checker import Verdict, judge
from natded.logic.sequent import Sequent, parse_prompt
from natded.model.policy import Attempt, Prover, Sampling
from natded.records import Record


class Tried(NamedTuple):
    """The attempts at one theorem, and the verdict on each."""

    sequent: Sequent
    attempts: list[Attempt]
    verdicts: list[Verdict]

    @property
    def solved(self) -> int:
        return sum(verdict.ok for verdict in self.verdicts)


def try_all(model: Prover, sequents: Sequence[Sequent], sampling: Sampling) -> list[Tried]:
    """Attempts each theorem, on every host. Equal attempts are checked once."""
    (index, count), ours = hosts.place(), hosts.share(sequents)
    first, stride = sampling.first + index * sampling.stride, count * sampling.stride
    results = []
    made = model.attempts(ours, sampling._replace(first=first, stride=stride))
    for sequent, attempts in zip(ours, made, strict=True):
        judged = {key: _judge(sequent, *key) for key in {attempt[:3] for attempt in attempts}}
        results.append(Tried(sequent, attempts, [judged[attempt[:3]] for attempt in attempts]))
    return hosts.merged(results)


def sequents_of(records: Sequence[Record]) -> list[Sequent]:
    return [parse_prompt(record["prompt"]) for record in records]


def greedy(model: Prover, records: Sequence[Record], seed: int = 0) -> list[Verdict]:
    """The verdict on one attempt at each theorem. Only the random-legal control uses `seed`."""
    sampling = Sampling(model.max_steps, seed=(seed,))
    return [tried.verdicts[0] for tried in try_all(model, sequents_of(records), sampling)]


def solve_rate(model: Prover, records: Sequence[Record]) -> float:
    """The share of `records` proved greedily."""
    return sum(verdict.ok for verdict in greedy(model, records)) / max(len(records), 1)


def _judge(sequent: Sequent, text: str, kind: str, reason: str) -> Verdict:
    return Verdict(kind=kind, reason=reason) if kind else judge(sequent, text)
