"""All that training and analysis see of a model."""

import abc
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
from flax import nnx

from natded.formats.batching import Example
from natded.logic.proof import Proof
from natded.logic.sequent import Sequent
from natded.settings import ModelSettings

Params = dict[str, Any]


class Sampling(NamedTuple):
    """How to attempt theorems.

    A temperature of 0 is greedy. With `give_up`, a policy may drop an attempt
    that is lost or going round in circles, to save time.
    Without `by_place`, a theorem gets the same attempts wherever it stands.
    """

    max_steps: int
    k: int = 1
    temperature: float = 0.0
    seed: tuple[int, ...] = (0,)
    give_up: bool = False
    by_place: bool = True

    def draws(self, count: int, theorem: int, *place: int) -> npt.NDArray[np.float32]:
        """Uniform numbers that depend on the seed, the theorem's number and `place` alone."""
        seed = [*self.seed, theorem * self.by_place, *place]
        return np.random.default_rng(seed).random(count, np.float32)


class Attempt(NamedTuple):
    """An unchecked proof in the public text, or the kind of failure and why there is none."""

    text: str
    kind: str = ""
    reason: str = ""


class Policy(abc.ABC):
    """A format and a network. The weights are passed in, so one policy serves many models.

    Attributes:
      track: The track whose rules the policy keeps.
      drives_machine: Whether the machine writes its formulas, so that the
        random-legal control belongs beside its figures.
    """

    track = "strict"
    drives_machine = False

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings

    @abc.abstractmethod
    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        """A freshly initialised network."""

    @abc.abstractmethod
    def examples(self, sequent: Sequent, proof: Proof) -> list[Example]:
        """What to learn from a proof. Raises LimitError if the model cannot take it."""

    @abc.abstractmethod
    def log_probs(self, params: Params, batch: Example) -> jax.Array:
        """The log-probability of each row's answers."""

    @abc.abstractmethod
    def attempts(
        self, params: Params, sequents: Sequence[Sequent], sampling: Sampling
    ) -> list[list[Attempt]]:
        """`sampling.k` attempts at each theorem, made with no checker."""

    def loss(self, params: Params, batch: Example) -> jax.Array:
        """The cross-entropy, summed over the answers of a batch."""
        return -self.log_probs(params, batch).sum()

    def init(self, seed: int) -> Params:
        return nnx.to_pure_dict(nnx.state(self.network(nnx.Rngs(seed))))

    def shapes(self) -> Params:
        """The shape and type of each weight."""
        return nnx.to_pure_dict(self._abstract[1])

    def apply(self, params: Params, *inputs: Any, **options: Any) -> Any:
        return nnx.merge(self._abstract[0], params)(*inputs, **options)

    @functools.cached_property
    def _abstract(self) -> tuple[Any, Any]:
        return nnx.split(nnx.eval_shape(lambda: self.network(nnx.Rngs(0))))


class Prover(Protocol):
    """Anything that can be evaluated."""

    @property
    def max_steps(self) -> int:
        """The most tokens or actions in one attempt."""

    def attempts(self, sequents: Sequence[Sequent], sampling: Sampling) -> list[list[Attempt]]:
        """`sampling.k` unchecked attempts at each theorem."""


class Model(NamedTuple):
    policy: Policy
    params: Params

    @property
    def max_steps(self) -> int:
        return self.policy.settings.max_steps

    def attempts(self, sequents: Sequence[Sequent], sampling: Sampling) -> list[list[Attempt]]:
        return self.policy.attempts(self.params, sequents, sampling)


def pick(logits_BxV: jax.Array, draws_B: jax.Array, temperature: jax.Array) -> jax.Array:
    """One index per row: the likeliest at temperature 0, and otherwise the one drawn."""
    below_BxV = jnp.cumsum(jax.nn.softmax(logits_BxV / jnp.maximum(temperature, 1e-6)), axis=-1)
    drawn_B = jnp.argmax(below_BxV > draws_B[:, None] * below_BxV[:, -1:], axis=-1)
    return jnp.where(temperature > 0, drawn_B, logits_BxV.argmax(axis=-1))
