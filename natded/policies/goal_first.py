"""The one-pass policy for the goal-first format."""

import functools
from collections.abc import Sequence

import numpy as np
from flax import nnx

from natded.errors import LimitError
from natded.formats.batching import Example, Tokens
from natded.formats.goal_first import FIRST_DEFINITION, MAX_NAMES, GoalFirstFormat, named_formulas
from natded.logic.proof import ProofError
from natded.logic.sequent import Sequent
from natded.model.goal_first_decoder import TRAINING_NAMES, GoalFirstDecoder
from natded.policies.one_pass import FormatMaker, OnePassPolicy
from natded.policies.policy import Sampling, Trace
from natded.policies.sampler import Sampler
from natded.search.dead_ends import DeadEnds
from natded.settings import ModelSettings


class GoalFirstPolicy(OnePassPolicy):
    format: GoalFirstFormat

    def __init__(self, settings: ModelSettings, logic: str, make_format: FormatMaker) -> None:
        super().__init__(settings, logic, make_format)
        # The output grows with the number of names, so larger theorems get samplers of their own.
        self._samplers = {TRAINING_NAMES: self.sampler} | {
            names: Sampler(functools.partial(self.apply, names=names)) for names in (64, MAX_NAMES)
        }

    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        return GoalFirstDecoder(self.settings, rngs)

    def encode(self, sequent: Sequent, trace: Trace) -> list[Example]:
        if len(named_formulas(sequent)) > TRAINING_NAMES:
            raise LimitError(f"training takes {TRAINING_NAMES} subformulas")
        return super().encode(sequent, trace)

    def _is_lost(self, sequent: Sequent, written: Sequence[int], sampling: Sampling) -> bool:
        try:
            machine = self.format.replay(sequent, written)
        except ProofError:
            return True
        if machine.finished:
            return False
        circles = sampling.hasty and machine.is_looping
        if circles or not sampling.dead_ends:
            return circles
        return DeadEnds(sequent, self.calculus, sampling.seconds_left).reached(machine)

    def _sampler(self, prompt: Tokens) -> Sampler:
        defined = np.count_nonzero(prompt >= FIRST_DEFINITION)
        return next(sampler for names, sampler in self._samplers.items() if defined <= names)
