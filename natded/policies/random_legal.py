"""The random-legal control: what the machine proves with no model at all."""

from collections.abc import Sequence
from typing import NamedTuple

from natded.logic.sequent import Sequent
from natded.policies.policy import Attempt, Sampling
from natded.search.machine import Machine


class RandomLegal(NamedTuple):
    """Takes a uniformly random legal action each time, whatever the temperature."""

    max_steps: int = 160

    def attempts(self, sequents: Sequence[Sequent], sampling: Sampling) -> list[list[Attempt]]:
        return [
            [_walk(sequent, sampling, at, attempt) for attempt in range(sampling.k)]
            for at, sequent in enumerate(sequents)
        ]


def _walk(sequent: Sequent, sampling: Sampling, *place: int) -> Attempt:
    machine = Machine(sequent)
    for draw in sampling.draws(sampling.max_steps, *place).tolist():
        if machine.finished:
            break
        actions = machine.legal_actions()
        machine.apply(actions[int(draw * len(actions))])
    if machine.finished:
        return Attempt(machine.proof)
    return Attempt("", "unfinished", f"no proof after {sampling.max_steps} actions")
