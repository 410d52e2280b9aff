"""The policy of the stepwise track: the machine is stepped from the host, one action per state."""

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np
import numpy.typing as npt
from flax import nnx

from natded.errors import LimitError
from natded.formats import stepwise
from natded.formats.batching import Example, bucket, pad
from natded.logic.dead_ends import DeadEnds
from natded.logic.formula import Formula, subformulas
from natded.logic.machine import ACTIONS, Machine
from natded.logic.proof import Proof, ProofError, proof_text
from natded.logic.sequent import Sequent
from natded.model import devices
from natded.model.policy import Attempt, Params, Policy, Sampling
from natded.model.state_encoder import StateEncoder
from natded.settings import ModelSettings

# Most textbook problems fit one shape, and so wait for one compilation.
_SHORTEST = 16

_Key = tuple[Formula, frozenset[Formula]]


class _Branch(NamedTuple):
    """The attempts at one theorem that have taken the same actions so far."""

    theorem: int
    attempts: list[int]
    machine: Machine


class _Choices(NamedTuple):
    """A state, and the cumulative probability of its (token, action) pairs."""

    state: stepwise.State
    below: npt.NDArray[np.float64]


class StepwisePolicy(Policy):
    track = "stepwise"
    drives_machine = True

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._logits = jax.jit(self.apply)

    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        return StateEncoder(self.settings, rngs)

    def examples(self, sequent: Sequent, proof: Proof) -> list[Example]:
        self._admit(sequent)
        return stepwise.encode_proof(sequent, proof)

    def log_probs(self, params: Params, batch: Example) -> jax.Array:
        log_probs = jax.nn.log_softmax(self.apply(params, batch.tokens))
        chosen = jax.nn.one_hot(batch.answers - 1, len(ACTIONS)).reshape(log_probs.shape)
        return (chosen * log_probs).sum(axis=1)

    def attempts(
        self, params: Params, sequents: Sequence[Sequent], sampling: Sampling
    ) -> list[list[Attempt]]:
        rollout = _Rollout(sequents, sampling)
        branches = []
        for at, sequent in enumerate(sequents):
            branch = _Branch(at, list(range(sampling.k)), Machine(sequent))
            try:
                self._admit(sequent)
                branches += rollout.going_on(branch)
            except LimitError as error:
                rollout.end(branch, Attempt("", "limit", str(error)))
        known: dict[_Key, _Choices] = {}
        for step in range(sampling.max_steps):
            if not branches:
                break
            keys = [(b.machine.goal, frozenset(b.machine.scope)) for b in branches]
            new = [key for key in dict.fromkeys(keys) if key not in known]
            known.update(self._choices(params, new, sampling.temperature))
            branches = [
                child
                for branch, key in zip(branches, keys, strict=True)
                for child in rollout.split(branch, known[key], step)
            ]
        return rollout.results

    def _admit(self, sequent: Sequent) -> None:
        count, most = len(subformulas(sequent.formulas)), self.settings.max_prompt
        if count > most:
            raise LimitError(f"it has {count} subformulas, and the model takes {most}")

    def _choices(
        self, params: Params, keys: list[_Key], temperature: float
    ) -> Iterator[tuple[_Key, _Choices]]:
        """Runs the network on each state, padded by its own length alone."""
        groups = collections.defaultdict(list)
        for key in keys:
            state = stepwise.encode_state(key[1], key[0])
            groups[bucket(max(len(state.tokens), _SHORTEST))].append((key, state))
        batches = []
        for length, group in groups.items():
            rows = max(devices.micro_tokens() // 2 // length, 1)
            for start in range(0, len(group), rows):
                batch = group[start : start + rows]
                batches.append((batch, pad([state.tokens for _, state in batch], rows, length)))
        outputs = devices.threads().map(lambda b: np.asarray(self._logits(params, b[1])), batches)
        for (batch, _), logits in zip(batches, outputs, strict=True):
            if temperature:
                below = np.exp((logits - logits.max(axis=1)[:, None]) / temperature).cumsum(
                    1, float
                )
                below /= below[:, -1:]
            else:
                below = (np.arange(logits.shape[1]) >= logits.argmax(axis=1)[:, None]).astype(float)
            for (key, state), row in zip(batch, below, strict=False):
                yield key, _Choices(state, row)


class _Rollout:
    """The attempts at a batch of theorems, as they branch and end."""

    def __init__(self, sequents: Sequence[Sequent], sampling: Sampling) -> None:
        unfinished = Attempt("", "unfinished", f"no proof after {sampling.max_steps} actions")
        self.results = [[unfinished] * sampling.k for _ in sequents]
        self._sampling = sampling
        self._draws = functools.cache(self._draw)
        self._dead_ends = functools.cache(lambda theorem: DeadEnds(sequents[theorem]))

    def split(self, branch: _Branch, choices: _Choices, step: int) -> Iterator[_Branch]:
        """Takes one action in each attempt, and yields the branches that go on."""
        draws = self._draws(branch.theorem)[step, branch.attempts]
        chosen = collections.defaultdict(list)
        for attempt, choice in zip(
            branch.attempts, choices.below.searchsorted(draws, "right").tolist(), strict=True
        ):
            chosen[choice].append(attempt)
        for choice, attempts in chosen.items():
            machine = branch.machine.copy() if len(chosen) > 1 else branch.machine
            child = _Branch(branch.theorem, attempts, machine)
            try:
                machine.apply(choices.state.action(choice))
            except ProofError as error:
                self.end(child, Attempt("", error.kind, str(error)))
            else:
                yield from self.going_on(child)

    def going_on(self, branch: _Branch) -> list[_Branch]:
        """The branch, unless it ends here."""
        machine = branch.machine
        if machine.finished:
            self.end(branch, Attempt(proof_text(machine.proof)))
        elif machine.is_looping:
            self.end(branch, Attempt("", "loop", f"it came back to the goal {machine.goal}"))
        elif self._sampling.give_up and self._dead_ends(branch.theorem).reached(machine):
            self.end(branch, Attempt("", "dead end", f"the goal {machine.goal} does not follow"))
        else:
            return [branch]
        return []

    def end(self, branch: _Branch, attempt: Attempt) -> None:
        for at in branch.attempts:
            self.results[branch.theorem][at] = attempt

    def _draw(self, theorem: int) -> npt.NDArray[np.float32]:
        steps, k = self._sampling.max_steps, self._sampling.k
        return self._sampling.draws(steps * k, theorem).reshape(steps, k)
