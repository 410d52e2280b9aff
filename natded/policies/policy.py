"""All that training and analysis see of a model."""

import abc
import gc
import math
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import jax
import numpy as np
import numpy.typing as npt

from natded.formats.base import Word
from natded.formats.batching import Example, micro_batches
from natded.logic.calculus import calculus_of
from natded.logic.proof import Proof, proof_text
from natded.logic.sequent import Sequent
from natded.model import devices
from natded.model.blocks import Probe, unprobed
from natded.policies.learner import Learner, Params
from natded.settings import ModelSettings

# What a model chooses in one attempt: tokens, or actions.
Trace = tuple[Any, ...]

_Item = TypeVar("_Item")


class Sampling(NamedTuple):
    """How to attempt theorems.

    Attributes:
      max_steps: The most tokens or actions in one attempt.
      k: The attempts at each theorem.
      temperature: 0 is greedy.
      seed: With a theorem's number, it decides every draw.
      give_up: End an attempt that the checker is sure to reject.
      dead_ends: Also end one whose goal does not follow. This is an oracle.
      hasty: Also end one that circles or writes what nothing calls for. This is an oracle too.
      first, stride: The theorems are numbered from `first` in steps of `stride`. With a stride
        of 0, a theorem gets the same attempts wherever it stands.
      deadline: When to end all attempts, by `time.monotonic`.
    """

    max_steps: int
    k: int = 1
    temperature: float = 0.0
    seed: tuple[int, ...] = (0,)
    give_up: bool = False
    dead_ends: bool = False
    hasty: bool = False
    first: int = 0
    stride: int = 1
    deadline: float = math.inf

    @property
    def is_late(self) -> bool:
        return self.seconds_left < 0

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def draws(self, count: int, theorem: int, *place: int) -> npt.NDArray[np.float32]:
        """Uniform numbers that depend on the seed, the theorem's number and `place` alone."""
        seed = [*self.seed, self.first + theorem * self.stride, *place]
        return np.random.default_rng(seed).random(count, np.float32)

    def chunks(self, theorems: Sequence[_Item]) -> Iterator[tuple[Sequence[_Item], "Sampling"]]:
        """Parts of `theorems` whose attempts fit in memory, each with its own numbers."""
        size = max((2_048 if devices.on_cpu() else 16_384) // self.k, 1)
        for at in range(0, len(theorems), size):
            yield theorems[at : at + size], self._replace(first=self.first + at * self.stride)


class Attempt(NamedTuple):
    """An unchecked proof, as lines or as text, or the kind of failure and why there is none.

    `log_probs` holds the log-probability with which each choice in `trace` was drawn.
    """

    proof: Proof | str
    kind: str = ""
    reason: str = ""
    trace: Trace = ()
    log_probs: tuple[float, ...] = ()

    @property
    def stumbled(self) -> bool:
        """Whether it is known that the last choice was a wrong one."""
        return self.kind in ("illegal", "loop", "dead end")

    @property
    def text(self) -> str:
        return self.proof if isinstance(self.proof, str) else proof_text(self.proof)


class Policy(Learner):
    """A format and a network that writes it."""

    def __init__(self, settings: ModelSettings, logic: str) -> None:
        self.settings, self.logic, self.calculus = settings, logic, calculus_of(logic)
        self._log_probs = devices.compiled(self.log_probs, few_rows=self.few_rows)

    @abc.abstractmethod
    def trace(self, sequent: Sequent, proof: Proof) -> Trace:
        """The choices that write a proof. Raises LimitError if there are none."""

    @abc.abstractmethod
    def written(self, sequent: Sequent, trace: Trace) -> Proof | str:
        """The proof that the choices write, unchecked. Raises ProofError if there is none."""

    @abc.abstractmethod
    def encode(self, sequent: Sequent, trace: Trace) -> list[Example]:
        """Examples whose answers are the choices. Raises LimitError past the model's limits."""

    @abc.abstractmethod
    def log_probs(self, params: Params, batch: Example, temperature_B: Any = 1.0) -> jax.Array:
        """The log-probability of the answer at each token, and 0 where there is none."""

    @abc.abstractmethod
    def attempts(
        self, params: Params, sequents: Sequence[Sequent], sampling: Sampling
    ) -> list[list[Attempt]]:
        """`sampling.k` attempts at each theorem, made with no checker."""

    @abc.abstractmethod
    def read(
        self, params: Params, sequent: Sequent, trace: Trace, probe: Probe = unprobed
    ) -> list["Reading"]:
        """The passes of the network that lie behind `trace`, as one probed batch."""

    def last_state(self, sequent: Sequent, trace: Trace) -> Sequent | None:
        """A theorem that puts the last choice of `trace` to the model again, if there is one."""
        return None

    def last_mistake(self, sequent: Sequent, trace: Trace) -> list[Example]:
        """Examples whose loss falls as the last choice of `trace` gets less likely, if any."""
        return []

    def examples(self, sequent: Sequent, proof: Proof) -> list[Example]:
        return self.encode(sequent, self.trace(sequent, proof))

    def loss(self, params: Params, batch: Example) -> jax.Array:
        return -self.log_probs(params, batch).sum()

    def score(self, params: Params, examples: Sequence[Example]) -> npt.NDArray[np.float64]:
        """The log-probability of each example's answers."""
        scores = np.zeros(len(examples))
        for indices, batch in micro_batches(examples, devices.shapes()):
            log_probs = np.asarray(self._log_probs(params, devices.shard(batch)))
            scores[indices] = log_probs[: len(indices)].sum(axis=1)
        return scores


class Choice(NamedTuple):
    """A choice made at a token, and the probability of it and of its likeliest rivals."""

    token: int
    taken: str
    probabilities: dict[str, float]


class Reading(NamedTuple):
    """One row of a batch: its tokens, and the choices made in it."""

    words: list[Word]
    choices: list[Choice]


class Prover(Protocol):
    """Anything that can be evaluated."""

    @property
    def max_steps(self) -> int:
        """The most tokens or actions in one attempt."""

    @property
    def logic(self) -> str:
        """The logic in which its attempts are judged."""

    def attempts(self, sequents: Sequence[Sequent], sampling: Sampling) -> list[list[Attempt]]:
        """`sampling.k` unchecked attempts at each theorem."""


class Model(NamedTuple):
    policy: Policy
    params: Params

    @property
    def max_steps(self) -> int:
        return self.policy.settings.max_steps

    @property
    def logic(self) -> str:
        return self.policy.logic

    def attempts(self, sequents: Sequence[Sequent], sampling: Sampling) -> list[list[Attempt]]:
        # Attempts make many objects and few cycles. Searching them for garbage would take a fifth
        # of the time, and more in a large batch.
        collects = gc.isenabled()
        gc.disable()
        try:
            return self.policy.attempts(self.params, sequents, sampling)
        finally:
            if collects:
                gc.enable()


def likeliest(logits_V: jax.Array, taken: int) -> dict[int, float]:
    """The probability of the five likeliest choices and of the one `taken`."""
    probabilities = np.asarray(jax.nn.softmax(logits_V))
    shown = [*np.argsort(-probabilities)[:5].tolist(), taken]
    return {at: float(probabilities[at]) for at in shown}
