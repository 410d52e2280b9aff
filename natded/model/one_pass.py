"""The policy of the strict track: read the theorem, then write one sequence."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from natded.errors import LimitError
from natded.formats.base import END, PAD, Format
from natded.formats.batching import Example, Tokens
from natded.logic.proof import Proof, ProofError
from natded.logic.sequent import Sequent
from natded.model.decoder import Decoder
from natded.model.policy import Attempt, Params, Policy, Sampling
from natded.model.sampler import Sampler
from natded.settings import ModelSettings


class OnePassPolicy(Policy):
    def __init__(self, settings: ModelSettings, format: Format) -> None:
        super().__init__(settings)
        self.format = format
        self.sampler = Sampler(self.apply)

    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        return Decoder(self.settings, self.format.vocabulary_size, rngs)

    def examples(self, sequent: Sequent, proof: Proof) -> list[Example]:
        prompt, written = self._prompt(sequent), self.format.encode_proof(sequent, proof)
        tokens = np.array([*prompt, *written[:-1]], np.int32)
        return [Example(tokens, np.array([PAD] * (len(prompt) - 1) + written, np.int32))]

    def log_probs(self, params: Params, batch: Example) -> jax.Array:
        log_probs_BxLxV = jax.nn.log_softmax(self.apply(params, batch.tokens)[0])
        chosen_BxL = jnp.take_along_axis(log_probs_BxLxV, batch.answers[..., None], axis=-1)[..., 0]
        return jnp.where(batch.answers != PAD, chosen_BxL, 0).sum(axis=1)

    def attempts(
        self, params: Params, sequents: Sequence[Sequent], sampling: Sampling
    ) -> list[list[Attempt]]:
        attempts: list[list[Attempt]] = [[] for _ in sequents]
        prompts: dict[Sampler, dict[int, Tokens]] = {}
        for at, sequent in enumerate(sequents):
            try:
                prompt = self._prompt(sequent)
                prompts.setdefault(self._sampler(prompt), {})[at] = prompt
            except LimitError as error:
                attempts[at] = [Attempt("", "limit", str(error))] * sampling.k

        def is_lost(at: int, written: list[int]) -> bool:
            return sampling.give_up and self._is_lost(sequents[at], written)

        for sampler, group in prompts.items():
            for at, samples in sampler.sample(params, group, sampling, is_lost).items():
                decoded = {s: self._decode(sequents[at], s) for s in set(map(tuple, samples))}
                attempts[at] = [decoded[tuple(sample)] for sample in samples]
        return attempts

    def _is_lost(self, sequent: Sequent, written: Sequence[int]) -> bool:
        """Whether an unfinished attempt is not worth finishing."""
        return False

    def _sampler(self, prompt: Tokens) -> Sampler:
        return self.sampler

    def _prompt(self, sequent: Sequent) -> Tokens:
        prompt, most = self.format.encode_prompt(sequent), self.settings.max_prompt
        if len(prompt) > most:
            raise LimitError(f"it has {len(prompt)} tokens, and the model takes {most}")
        return np.array(prompt, np.int32)

    def _decode(self, sequent: Sequent, tokens: Sequence[int]) -> Attempt:
        if tokens[-1] != END:
            return Attempt("", "unfinished", f"no end after {len(tokens)} tokens")
        try:
            return Attempt(self.format.decode(sequent, tokens))
        except ProofError as error:
            return Attempt("", error.kind, str(error))
