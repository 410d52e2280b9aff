"""Proofs as training examples."""

import functools
from collections.abc import Iterable

from natded.errors import LimitError
from natded.formats.batching import Example
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.model.policy import Policy


class Corpus:
    """Encodes each proof when it is first drawn."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._cached = functools.lru_cache(maxsize=250_000)(self._encode)

    def examples(self, proofs: Iterable[tuple[str, str]]) -> list[Example]:
        """The examples of each (prompt, proof) that the model can take."""
        return [example for texts in proofs for example in self._cached(*texts)]

    def _encode(self, prompt: str, proof: str) -> list[Example]:
        try:
            return self._policy.examples(parse_prompt(prompt), parse_proof(proof))
        except LimitError:
            return []


@functools.lru_cache(maxsize=1)
def corpus_of(policy: Policy) -> Corpus:
    """Pretraining and RL share one corpus, and so what it has encoded."""
    return Corpus(policy)
