"""The policy of the stepwise track: the machine is stepped from the host, one action per state."""

import bisect
import collections
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from natded.errors import LimitError
from natded.formats import stepwise
from natded.formats.batching import Example, pad
from natded.logic.formula import subformulas
from natded.logic.proof import Proof, ProofError
from natded.logic.sequent import Sequent
from natded.model import devices
from natded.model.blocks import HIDDEN, Probe, unprobed
from natded.model.state_encoder import StateEncoder
from natded.policies.learner import Params
from natded.policies.policy import Attempt, Choice, Policy, Reading, Sampling, Trace, likeliest
from natded.search.dead_ends import DeadEnds
from natded.search.machine import ACTIONS, Action, Machine, played
from natded.search.proof_to_actions import actions_of, steps_of
from natded.settings import ModelSettings

# Most textbook problems fit one shape, and so wait for one compilation.
_SHORTEST = 16
_MARKED_RETURNS = 8


class _Branch(NamedTuple):
    """The attempts at one theorem that have taken the same actions so far."""

    theorem: int
    attempts: list[int]
    machine: Machine
    trace: tuple[Action, ...] = ()
    log_probs: tuple[float, ...] = ()


class _Choices(NamedTuple):
    """A state, and the cumulative probability of its (token, action) pairs."""

    state: stepwise.State
    below: Sequence[float]


class StepwisePolicy(Policy):
    def __init__(self, settings: ModelSettings, logic: str) -> None:
        super().__init__(settings, logic)
        self._logits = devices.compiled(self.apply)

    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        return StateEncoder(self.settings, rngs)

    def trace(self, sequent: Sequent, proof: Proof) -> Trace:
        return tuple(actions_of(steps_of(proof)))

    def written(self, sequent: Sequent, trace: Trace) -> Proof:
        return played(sequent, trace).proof

    def encode(self, sequent: Sequent, trace: Trace) -> list[Example]:
        self._admit(sequent)
        states = stepwise.states(sequent, trace, self.settings.marks)
        return [state.example(action) for _, state, action in states]

    def last_state(self, sequent: Sequent, trace: Trace) -> Sequent:
        machine = played(sequent, trace[:-1])
        return Sequent(tuple(machine.scope), machine.goal)

    def last_mistake(self, sequent: Sequent, trace: Trace) -> list[Example]:
        """A negative answer stands for any action but that one."""
        view = stepwise.view(played(sequent, trace[:-1]), self.settings.marks)
        tokens, answers = stepwise.encode_state(*view).example(trace[-1])
        return [Example(tokens, -answers)]

    def log_probs(self, params: Params, batch: Example, temperature_B: Any = 1.0) -> jax.Array:
        logits = self.apply(params, batch.tokens) / jnp.reshape(temperature_B, (-1, 1))
        chosen_BxLxA = jax.nn.one_hot(abs(batch.answers) - 1, len(ACTIONS))
        log_probs = jax.nn.log_softmax(logits).reshape(chosen_BxLxA.shape)
        others_B = jax.nn.logsumexp(log_probs + HIDDEN * chosen_BxLxA, axis=(1, 2))
        return jnp.where(batch.answers < 0, others_B[:, None], (chosen_BxLxA * log_probs).sum(-1))

    def attempts(
        self, params: Params, sequents: Sequence[Sequent], sampling: Sampling
    ) -> list[list[Attempt]]:
        rollout = _Rollout(self, sequents, sampling)
        branches = []
        for at, sequent in enumerate(sequents):
            branch = _Branch(at, list(range(sampling.k)), Machine(sequent, self.calculus))
            try:
                self._admit(sequent)
                branches += rollout.going_on(branch)
            except LimitError as error:
                rollout.end(branch, "", "limit", str(error))
        known: dict[stepwise.View, _Choices] = {}
        while branches:
            keys = [stepwise.view(branch.machine, self.settings.marks) for branch in branches]
            new = [key for key in dict.fromkeys(keys) if key not in known]
            known.update(self._choices(params, new, sampling.temperature))
            branches = [
                child
                for branch, key in zip(branches, keys, strict=True)
                for child in rollout.split(branch, known[key])
            ]
        return rollout.results

    def read(
        self, params: Params, sequent: Sequent, trace: Trace, probe: Probe = unprobed
    ) -> list[Reading]:
        self._admit(sequent)
        states = stepwise.states(sequent, trace, self.settings.marks)
        steps = [(dict(machine.scope), state, action) for machine, state, action in states]
        rows = [state.tokens for _, state, _ in steps]
        logits = self.apply(params, pad(rows, len(rows), max(map(len, rows))), probe=probe)
        readings = []
        for (scope, state, action), logits_V in zip(steps, logits, strict=True):
            taken = state.choice(action)
            rivals = {" ".join(state.action(at)): p for at, p in likeliest(logits_V, taken).items()}
            words = [(str(f), scope[f] + 1 if f in scope else None) for f in state.formulas]
            choice = Choice(taken // len(ACTIONS), " ".join(action), rivals)
            readings.append(Reading(words, [choice]))
        return readings

    def _admit(self, sequent: Sequent) -> None:
        count, most = len(subformulas(sequent.formulas)), self.settings.max_prompt
        if count > most:
            raise LimitError(f"it has {count} subformulas, and the model takes {most}")

    def _choices(
        self, params: Params, keys: list[stepwise.View], temperature: float
    ) -> Iterator[tuple[stepwise.View, _Choices]]:
        """Runs the network on each state, padded by its own length alone."""
        groups: dict[int, list[tuple[stepwise.View, stepwise.State]]] = collections.defaultdict(
            list
        )
        shapes = devices.shapes(256 if devices.on_cpu() else 8_192)
        running = []

        def run(length: int) -> None:
            batch = groups.pop(length)
            rows = [state.tokens for _, state in batch]
            tokens = devices.shard(pad(rows, shapes.rows(length), length))
            work = devices.threads().submit(lambda: np.asarray(self._logits(params, tokens)))
            running.append((batch, work))

        for key in keys:
            state = stepwise.encode_state(*key)
            length = shapes.length(max(len(state.tokens), _SHORTEST))
            groups[length].append((key, state))
            if len(groups[length]) == shapes.rows(length):
                run(length)
        for length in list(groups):
            run(length)
        for batch, work in running:
            logits = work.result()[: len(batch)]
            if temperature:
                weights = np.exp((logits - logits.max(axis=1, keepdims=True)) / temperature)
            else:
                weights = np.arange(logits.shape[1]) == logits.argmax(axis=1, keepdims=True)
            below = weights.cumsum(axis=1, dtype=float)
            for (key, state), row in zip(batch, below / below[:, -1:], strict=True):
                yield key, _Choices(state, memoryview(row))


class _Rollout:
    """The attempts at a batch of theorems, as they branch and end."""

    def __init__(self, policy: Policy, sequents: Sequence[Sequent], sampling: Sampling) -> None:
        self.results = [[Attempt("")] * sampling.k for _ in sequents]
        self._sampling = sampling
        self._draws = functools.cache(self._draw)
        self._dead_ends = functools.cache(
            lambda theorem: DeadEnds(sequents[theorem], policy.calculus, sampling.seconds_left)
        )
        # A greedy attempt that comes back to a state will do so for ever, unless marks tell it.
        self._returns = (
            math.inf if sampling.temperature else _MARKED_RETURNS * policy.settings.marks
        )
        if sampling.hasty:
            self._returns = 0

    def split(self, branch: _Branch, choices: _Choices) -> Iterator[_Branch]:
        """Takes one action in each attempt, and yields the branches that go on."""
        draws, below = self._draws(branch.theorem), choices.below
        first = len(branch.trace) * self._sampling.k
        chosen = collections.defaultdict(list)
        for attempt in branch.attempts:
            chosen[bisect.bisect(below, draws[first + attempt])].append(attempt)
        for left, (choice, attempts) in zip(range(len(chosen), 0, -1), chosen.items(), strict=True):
            machine = branch.machine.copy() if left > 1 else branch.machine
            action = choices.state.action(choice)
            log_prob = math.log(below[choice] - (below[choice - 1] if choice else 0))
            trace, log_probs = (*branch.trace, action), (*branch.log_probs, log_prob)
            child = _Branch(branch.theorem, attempts, machine, trace, log_probs)
            try:
                machine.apply(action)
            except ProofError as error:
                self.end(child, "", error.kind, str(error))
            else:
                yield from self.going_on(child)

    def going_on(self, branch: _Branch) -> list[_Branch]:
        """The branch, unless it ends here."""
        machine, sampling = branch.machine, self._sampling
        if machine.finished:
            self.end(branch, machine.proof, "", "")
        elif machine.stalled_goals.count(machine.goal) > self._returns:
            self.end(branch, "", "loop", f"it came back to the goal {machine.goal}")
        elif sampling.dead_ends and self._dead_ends(branch.theorem).reached(machine):
            self.end(branch, "", "dead end", f"the goal {machine.goal} does not follow")
        elif len(branch.trace) == sampling.max_steps or sampling.is_late:
            self.end(branch, "", "unfinished", f"no proof after {len(branch.trace)} actions")
        else:
            return [branch]
        return []

    def end(self, branch: _Branch, proof: Proof | str, kind: str, reason: str) -> None:
        attempt = Attempt(proof, kind, reason, branch.trace, branch.log_probs)
        for at in branch.attempts:
            self.results[branch.theorem][at] = attempt

    def _draw(self, theorem: int) -> Sequence[float]:
        sampling = self._sampling
        count = sampling.max_steps * sampling.k
        return memoryview(sampling.draws(count, theorem)) if sampling.temperature else bytes(count)  # type: ignore[arg-type]
