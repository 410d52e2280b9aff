"""Proofs to draw training examples from."""

from collections.abc import Sequence

import numpy as np

from natded.errors import LimitError
from natded.formats.batching import Example
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.model.policy import Policy


class Corpus:
    """Encodes each (prompt, proof) when it is first drawn."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._encoded: dict[tuple[str, str], list[Example]] = {}

    def draw(
        self, rng: np.random.Generator, proofs: Sequence[tuple[str, str]], chosen: Sequence[int]
    ) -> list[Example]:
        """One example from each chosen proof that the model can take."""
        examples = []
        for at, draw in zip(chosen, rng.random(len(chosen)), strict=True):
            if options := self._examples(proofs[at]):
                examples.append(options[int(draw * len(options))])
        return examples

    def _examples(self, texts: tuple[str, str]) -> list[Example]:
        if texts not in self._encoded:
            try:
                examples = self._policy.examples(parse_prompt(texts[0]), parse_proof(texts[1]))
            except LimitError:
                examples = []
            self._encoded[texts] = examples
        return self._encoded[texts]
