"""All that the trainer sees of a model."""

import abc
import functools
import operator
from typing import Any, Self

import jax
import jax.numpy as jnp
from flax import nnx

from natded.model import devices
from natded.model.blocks import Readout

Params = dict[str, Any]


class Learner(abc.ABC):
    """A network and its loss. The weights are passed in, so one learner serves many models.

    Attributes:
      few_rows: Whether to compile for products of few rows, as sampling one token at a time has.
    """

    few_rows = False
    _arguments: tuple[Any, ...]

    @classmethod
    @functools.lru_cache(maxsize=16)
    def shared(cls, *arguments: Any) -> Self:
        """Equal arguments share one learner, and so its compiled code."""
        devices.cache_compilations()
        learner = cls(*arguments)
        learner._arguments = arguments
        return learner

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled code cannot be pickled, so another process builds the learner for itself."""
        return operator.methodcaller("shared", *self._arguments), (type(self),)

    @abc.abstractmethod
    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        """A freshly initialised network."""

    @abc.abstractmethod
    def loss(self, params: Params, batch: Any) -> jax.Array:
        """The loss, summed over the `answers` of a batch."""

    def init(self, seed: int) -> Params:
        """The first weights. They are drawn on the CPU, so that every device starts alike."""
        with jax.default_device(jax.local_devices(backend="cpu")[0]):
            drawn = nnx.to_pure_dict(nnx.state(self.network(nnx.Rngs(seed))))
        return jax.tree.map(jnp.asarray, jax.device_get(drawn))  # type: ignore[no-any-return]

    def shapes(self) -> Params:
        """The shape and type of each weight."""
        return nnx.to_pure_dict(self._abstract[1])

    def hidden_matrices(self) -> set[tuple[Any, ...]]:
        """The paths of the matrices that are neither embeddings nor a `Readout`."""
        nodes = nnx.iter_graph(nnx.merge(*self._abstract))
        layers = [(path, node) for path, node in nodes if isinstance(node, nnx.Linear)]
        return {(*path, "kernel") for path, layer in layers if not isinstance(layer, Readout)}

    def apply(self, params: Params, *inputs: Any, **options: Any) -> Any:
        return nnx.merge(self._abstract[0], params)(*inputs, **options)

    @functools.cached_property
    def _abstract(self) -> tuple[Any, Any]:
        return nnx.split(nnx.eval_shape(lambda: self.network(nnx.Rngs(0))))
