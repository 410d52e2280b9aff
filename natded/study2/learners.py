"""Study 2's models: their losses, and their greedy outputs."""

import abc
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from natded.files import Record
from natded.formats.base import END, PAD
from natded.formats.batching import Example, Tokens, pad
from natded.model import devices
from natded.model.decoder import Decoder, answer_log_probs
from natded.policies.learner import Learner, Params
from natded.policies.policy import Sampling
from natded.policies.sampler import Sampler
from natded.settings import DerivationSettings, ModelSettings
from natded.study2.data import MAX_TOKENS
from natded.study2.networks import LSTM, FeedForward, Transformer
from natded.study2.tokens import WORDS, Pair, encode, filled, pair

_NETWORKS = {"feed-forward": FeedForward, "lstm": LSTM, "transformer": Transformer}


class Deriver(Learner):
    @abc.abstractmethod
    def example(self, problem: Record) -> Any:
        """What to learn from a problem."""

    @abc.abstractmethod
    def derive(self, params: Params, problems: Sequence[Record]) -> Tokens:
        """The greedy output for each problem, filled out with `END`."""


def make_deriver(name: str, settings: DerivationSettings, model: ModelSettings) -> Deriver:
    if name == "decoder":
        return _DecoderOnly.shared(model)
    return _EncoderDecoder.shared(name, settings)


def derivation_loss(logits_BxLxV: jax.Array, targets_BxLxK: Tokens, kind: str) -> jax.Array:
    """Each row's cross-entropy against one of its K derivations.

    `nearest` takes the one whose one-hot form is nearest to the output's
    probabilities by Euclidean distance, `smallest` the one with the smallest
    cross-entropy, and `fixed` the first.
    """
    log_probs_BxLxV = jax.nn.log_softmax(logits_BxLxV)
    hot_BxLxKxV = jax.nn.one_hot(targets_BxLxK, logits_BxLxV.shape[-1])
    entropies_BxK = -(hot_BxLxKxV * log_probs_BxLxV[:, :, None]).sum(axis=(1, 3))
    distances_BxK = ((hot_BxLxKxV - jnp.exp(log_probs_BxLxV)[:, :, None]) ** 2).sum(axis=(1, 3))
    ranks = {"nearest": distances_BxK, "smallest": entropies_BxK, "fixed": 0 * entropies_BxK}
    return jnp.take_along_axis(entropies_BxK, ranks[kind].argmin(axis=1)[:, None], axis=1)[:, 0]


class _EncoderDecoder(Deriver):
    def __init__(self, name: str, settings: DerivationSettings) -> None:
        self._settings, self._kind = settings, name.removesuffix("-autoregressive")
        self._autoregressive = self._kind != name
        self._likeliest = devices.compiled(lambda *inputs: self._logits(*inputs).argmax(axis=-1))

    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        return _NETWORKS[self._kind](self._settings, rngs)

    def example(self, problem: Record) -> Pair:
        return pair(problem["prompt"], problem["derivations"])

    def loss(self, params: Params, batch: Pair) -> jax.Array:
        # An autoregressive model's outputs depend on the target that it is fed.
        kind = "fixed" if self._autoregressive else self._settings.loss
        losses_B = derivation_loss(self._logits(params, *batch[:2]), batch.targets, kind)
        return jnp.sum(losses_B * (batch.answers[:, 0] != PAD))

    def derive(self, params: Params, problems: Sequence[Record]) -> Tokens:
        """An autoregressive output is refed until it stops changing.

        Each pass settles at least one more place, so whatever it starts from,
        it ends as the greedy output. A good first guess only saves passes.
        """
        pairs = [self.example(problem) for problem in problems]
        tokens, outputs = (np.stack([each[at] for each in pairs]) for at in (0, 1))
        unsettled = np.arange(len(pairs))
        while len(unsettled):
            new = self._pass(params, tokens[unsettled], outputs[unsettled])
            if self._autoregressive:
                new[np.maximum.accumulate(new == END, axis=1)] = END
            changed = (new != outputs[unsettled]).any(axis=1) & self._autoregressive
            outputs[unsettled] = new
            unsettled = unsettled[changed]
        return outputs

    def _pass(self, params: Params, *columns: Tokens) -> Tokens:
        count, rows = len(columns[0]), devices.shapes().rows(MAX_TOKENS // 4)

        def run(start: int) -> Tokens:
            batch = [pad(list(c[start : start + rows]), rows, MAX_TOKENS) for c in columns]
            return np.asarray(self._likeliest(params, *devices.shard(batch)), np.int32)

        return np.concatenate(list(devices.threads().map(run, range(0, count, rows))))[:count]

    def _logits(self, params: Params, tokens_BxL: Any, outputs_BxL: Any) -> jax.Array:
        previous = jnp.pad(outputs_BxL, ((0, 0), (1, 0)))[:, :-1] if self._autoregressive else None
        return self.apply(params, tokens_BxL, previous)  # type: ignore[no-any-return]


class _DecoderOnly(Deriver):
    """The provers' decoder. It reads the problem and `END`, then writes the first derivation."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._sampler = Sampler(self.apply)

    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        return Decoder(self._settings, len(WORDS), rngs)

    def example(self, problem: Record) -> Example:
        return Example.of(self._prompt(problem), [*encode(problem["derivations"][0]), END])

    def loss(self, params: Params, batch: Example) -> jax.Array:
        logits_BxLxV = self.apply(params, batch.tokens, training=True)[0]
        return -answer_log_probs(logits_BxLxV, batch.answers).sum()

    def derive(self, params: Params, problems: Sequence[Record]) -> Tokens:
        prompts = {at: np.array(self._prompt(p), np.int32) for at, p in enumerate(problems)}
        samples = self._sampler.sample(params, prompts, Sampling(MAX_TOKENS))
        return np.stack([filled(sample.tokens) for (sample,) in samples.values()])

    def _prompt(self, problem: Record) -> list[int]:
        return [*encode(problem["prompt"]), END]
