"""Proofs as training examples."""

import functools
import itertools
from collections.abc import Iterable, Sequence

from natded import workers
from natded.errors import LimitError
from natded.formats.batching import Example
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.model.policy import Policy
from natded.model.registry import make_policy
from natded.settings import ModelSettings

_CHUNK = 2_000

# A prompt and a proof.
_Texts = tuple[str, str]


class Corpus:
    """Encodes each proof when it is first drawn, unless it was prepared."""

    def __init__(self, policy: Policy) -> None:
        self._settings = policy.settings
        self._prepared: dict[_Texts, list[Example]] = {}
        self._cached = functools.lru_cache(maxsize=250_000)(functools.partial(_encode, policy))

    def examples(self, proofs: Iterable[_Texts]) -> list[Example]:
        """The examples of each proof that the model can take."""
        prepared = self._prepared
        return [e for texts in proofs for e in prepared.get(texts) or self._cached(texts)]

    def prepare(self, proofs: Sequence[_Texts]) -> None:
        """Encodes on every core, so that an accelerator need not wait for the host later."""
        jobs = ((self._settings, proofs[at : at + _CHUNK]) for at in range(0, len(proofs), _CHUNK))
        with workers.processes(min(workers.cores(), 8), JAX_PLATFORMS="cpu") as pool:
            encoded = itertools.chain(*workers.in_order(pool, _encode_all, jobs))
        self._prepared = dict(zip(proofs, encoded, strict=True))


@functools.lru_cache(maxsize=1)
def corpus_of(policy: Policy) -> Corpus:
    """Pretraining and RL share one corpus, and so what it has encoded."""
    return Corpus(policy)


def _encode(policy: Policy, texts: _Texts) -> list[Example]:
    try:
        return policy.examples(parse_prompt(texts[0]), parse_proof(texts[1]))
    except LimitError:
        return []


def _encode_all(settings: ModelSettings, proofs: Sequence[_Texts]) -> list[list[Example]]:
    return [_encode(make_policy(settings), texts) for texts in proofs]
