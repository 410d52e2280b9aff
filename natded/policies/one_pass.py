"""The policy of the one-pass formats: read the theorem, then write one sequence."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from natded.errors import LimitError
from natded.formats.base import END, Format
from natded.formats.batching import Example, Tokens
from natded.logic.proof import Proof, ProofError
from natded.logic.sequent import Sequent
from natded.model.blocks import Probe, unprobed
from natded.model.decoder import Decoder, answer_log_probs
from natded.policies.learner import Params
from natded.policies.policy import Attempt, Choice, Policy, Reading, Sampling, Trace, likeliest
from natded.policies.sampler import Sample, Sampler
from natded.settings import ModelSettings

FormatMaker = Callable[[ModelSettings], Format]


class OnePassPolicy(Policy):
    few_rows = True

    def __init__(self, settings: ModelSettings, logic: str, make_format: FormatMaker) -> None:
        super().__init__(settings, logic)
        self.format = make_format(settings)
        self.sampler = Sampler(self.apply)

    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        return Decoder(self.settings, self.format.vocabulary_size, rngs)

    def trace(self, sequent: Sequent, proof: Proof) -> Trace:
        return tuple(self.format.encode_proof(sequent, proof))

    def written(self, sequent: Sequent, trace: Trace) -> Proof | str:
        return self.format.decode(sequent, trace)

    def encode(self, sequent: Sequent, trace: Trace) -> list[Example]:
        return [Example.of(self._prompt(sequent), trace)]

    def log_probs(self, params: Params, batch: Example, temperature_B: Any = 1.0) -> jax.Array:
        logits_BxLxV = self.apply(params, batch.tokens, training=True)[0]
        scaled_BxLxV = logits_BxLxV / jnp.reshape(temperature_B, (-1, 1, 1))
        return answer_log_probs(scaled_BxLxV, batch.answers)

    def attempts(
        self, params: Params, sequents: Sequence[Sequent], sampling: Sampling
    ) -> list[list[Attempt]]:
        attempts: list[list[Attempt]] = [[] for _ in sequents]
        prompts: dict[Sampler, dict[int, Tokens]] = {}
        for at, sequent in enumerate(sequents):
            try:
                prompt = np.array(self._prompt(sequent), np.int32)
                prompts.setdefault(self._sampler(prompt), {})[at] = prompt
            except LimitError as error:
                attempts[at] = [Attempt("", "limit", str(error))] * sampling.k

        def is_lost(at: int, written: Trace) -> bool:
            hopeless = sampling.give_up and self._is_lost(sequents[at], written, sampling)
            return hopeless or sampling.is_late

        for sampler, group in prompts.items():
            for at, samples in sampler.sample(params, group, sampling, is_lost).items():
                distinct = {sample.tokens: sample for sample in samples}
                decoded = {key: self._decode(sequents[at], s) for key, s in distinct.items()}
                attempts[at] = [decoded[sample.tokens] for sample in samples]
        return attempts

    def read(
        self, params: Params, sequent: Sequent, trace: Trace, probe: Probe = unprobed
    ) -> list[Reading]:
        prompt = self._prompt(sequent)
        tokens = np.array([*prompt, *trace], np.int32)
        logits_LxV = self._sampler(tokens).apply(params, tokens[None], probe=probe)[0][0]
        choices = []
        for at, token in enumerate(trace, len(prompt) - 1):
            rivals = likeliest(logits_LxV[at], token)
            spelt = {self.format.spell(sequent, rival): p for rival, p in rivals.items()}
            choices.append(Choice(at, self.format.spell(sequent, token), spelt))
        lines = [None] * len(prompt) + self.format.lines(sequent, trace)
        words = (self.format.spell(sequent, token) for token in tokens.tolist())
        return [Reading(list(zip(words, lines, strict=True)), choices)]

    def _is_lost(self, sequent: Sequent, written: Sequence[int], sampling: Sampling) -> bool:
        """Whether an unfinished attempt is not worth finishing."""
        return False

    def _sampler(self, prompt: Tokens) -> Sampler:
        return self.sampler

    def _prompt(self, sequent: Sequent) -> list[int]:
        prompt, most = self.format.encode_prompt(sequent), self.settings.max_prompt
        if len(prompt) > most:
            raise LimitError(f"it has {len(prompt)} tokens, and the model takes {most}")
        return prompt

    def _decode(self, sequent: Sequent, sample: Sample) -> Attempt:
        if sample.tokens[-1] != END:
            return Attempt("", "unfinished", f"no end after {len(sample.tokens)} tokens", *sample)
        try:
            return Attempt(self.written(sequent, sample.tokens), "", "", *sample)
        except ProofError as error:
            return Attempt("", error.kind, str(error), *sample)
