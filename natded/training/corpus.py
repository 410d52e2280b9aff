"""Proofs as training examples."""

import functools
import itertools
from collections.abc import Iterable, Sequence

from natded import workers
from natded.errors import LimitError
from natded.formats.batching import Example
from natded.logic.proof import Proof, parse_proof, sequent_of
from natded.policies.policy import Policy

_CHUNK = 2_000


class Corpus:
    """Encodes each proof when it is first drawn, unless it was prepared.

    Attributes:
      encoded: Gives the examples of a checked proof, or none if the model cannot take it.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._prepared: dict[str, list[Example]] = {}
        self._cached = functools.lru_cache(maxsize=250_000)(functools.partial(_read, policy))
        self.encoded = functools.lru_cache(maxsize=50_000)(functools.partial(_encode, policy))

    def examples(self, proofs: Iterable[str]) -> list[Example]:
        """The examples of each proof, in the public text, that the model can take."""
        prepared = self._prepared
        return [e for text in proofs for e in prepared.get(text) or self._cached(text)]

    def prepare(self, proofs: Sequence[str]) -> None:
        """Encodes on every core, so that an accelerator need not wait for the host later."""
        jobs = ((self._policy, proofs[at : at + _CHUNK]) for at in range(0, len(proofs), _CHUNK))
        with workers.processes(min(workers.cores(), 8), JAX_PLATFORMS="cpu") as pool:
            encoded = itertools.chain(*workers.in_order(pool, _read_all, jobs))
        self._prepared = dict(zip(proofs, encoded, strict=True))


@functools.lru_cache(maxsize=1)
def corpus_of(policy: Policy) -> Corpus:
    """Pretraining and RL share one corpus, and so what it has encoded."""
    return Corpus(policy)


def _encode(policy: Policy, proof: Proof) -> list[Example]:
    try:
        return policy.examples(sequent_of(proof), proof)
    except LimitError:
        return []


def _read(policy: Policy, text: str) -> list[Example]:
    return _encode(policy, parse_proof(text))


def _read_all(policy: Policy, texts: Sequence[str]) -> list[list[Example]]:
    return [_read(policy, text) for text in texts]
