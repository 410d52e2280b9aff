"""Provers with no network, to stand beside a model on the machine. None heeds a temperature."""

from collections.abc import Sequence
from typing import NamedTuple

from natded.errors import LimitError
from natded.logic.calculus import calculus_of
from natded.logic.sequent import Sequent
from natded.policies.policy import Attempt, Sampling
from natded.search.machine import Machine
from natded.search.rule_list import best_actions
from natded.search.tableau import MAX_ACTIONS, tableau_proof

# The most actions that each may take. A random walk that has not ended soon seldom ends.
CONTROLS = {"random-legal": 160, "rule-list": 2_000, "tableau": MAX_ACTIONS}

_CHOICES = {"random-legal": Machine.legal_actions, "rule-list": best_actions}
_TABLEAU_SECONDS = 10.0


class Control(NamedTuple):
    """One of `CONTROLS`, in a logic."""

    name: str
    logic: str = "classical"

    @property
    def max_steps(self) -> int:
        return CONTROLS[self.name]

    def attempts(self, sequents: Sequence[Sequent], sampling: Sampling) -> list[list[Attempt]]:
        if self.name not in _CHOICES:
            return [[self._search(sequent)] * sampling.k for sequent in sequents]
        return [
            [self._walk(sequent, sampling, at, attempt) for attempt in range(sampling.k)]
            for at, sequent in enumerate(sequents)
        ]

    def _search(self, sequent: Sequent) -> Attempt:
        try:
            return Attempt(tableau_proof(sequent, _TABLEAU_SECONDS, calculus_of(self.logic)))
        except LimitError as error:
            return Attempt("", "limit", str(error))

    def _walk(self, sequent: Sequent, sampling: Sampling, *place: int) -> Attempt:
        machine, steps = Machine(sequent, calculus_of(self.logic)), 0
        for draw in sampling.draws(sampling.max_steps, *place):
            if machine.finished or not (actions := _CHOICES[self.name](machine)):
                break
            machine.apply(actions[int(float(draw) * len(actions))])
            steps += 1
        if machine.finished:
            return Attempt(machine.proof)
        return Attempt("", "unfinished", f"no proof after {steps} actions")
