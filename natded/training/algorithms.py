"""How a round's attempts become updates. To add an algorithm, add it to `ALGORITHMS`."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt

from natded.errors import LimitError
from natded.formats.batching import Example, Tokens
from natded.policies.learner import Params
from natded.policies.policy import Policy
from natded.settings import RLSettings
from natded.training.corpus import corpus_of
from natded.training.evaluation import Judged
from natded.training.harvest import Harvest
from natded.training.trainer import Loss


class RoundData(NamedTuple):
    """What one round can learn from. The replay-only control gets no attempts and no harvest."""

    policy: Policy
    rl: RLSettings
    round: int
    judged: Sequence[Judged]
    harvest: Harvest
    supervised: Sequence[str]
    rng: np.random.Generator

    def replayed(self, count: int) -> list[Example]:
        """The examples of `count` random pretraining proofs."""
        chosen = self.rng.integers(len(self.supervised), size=count).tolist()
        return corpus_of(self.policy).examples(self.supervised[at] for at in chosen)

    def own_count(self, available: int) -> int:
        """How many of a batch are the model's own."""
        return round(self.rl.batch * (1 - self.rl.replay)) if available else 0


# A loss, and the examples of each update without end.
Updates = tuple[Loss, Iterator[Sequence[Any]]]


def expert_iteration(data: RoundData) -> Updates:
    """Supervised learning on the harvest and, if asked, against the round's mistakes."""
    rl, corpus = data.rl, corpus_of(data.policy)
    found, weights = data.harvest.weighted(rl.keep, data.round - rl.memory + 1 if rl.memory else 0)
    count, below = data.own_count(len(found)), np.cumsum([0, *weights])
    mistakes = _mistakes(data) if rl.mistakes else []

    def batch() -> list[Example]:
        chosen = np.searchsorted(below, data.rng.random(count) * below[-1], side="right") - 1
        own = [example for at in chosen for example in corpus.encoded(found[at].proof)]
        if mistakes:
            own += [mistakes[at] for at in data.rng.integers(len(mistakes), size=rl.mistakes)]
        return own + data.replayed(rl.batch - count)

    return data.policy.loss, iter(batch, None)


def _mistakes(data: RoundData) -> list[Example]:
    """One example for each attempt that stumbled, so that a likely mistake is drawn more often."""
    example_of = functools.cache(data.policy.last_mistake)
    wrong = ((j.sequent, a.trace) for j in data.judged for a in j.attempts if a.stumbled)
    return [example for attempt in wrong for example in example_of(*attempt)]


class Sampled(NamedTuple):
    """An example as it was drawn. A replayed proof has no advantage, and is learnt outright."""

    tokens: Tokens
    answers: Tokens
    advantages: npt.NDArray[np.float32]
    log_probs: npt.NDArray[np.float32]


def grpo(data: RoundData) -> Updates:
    """A clipped policy gradient, with each reward standardised among its theorem's attempts."""
    rl, drawn = data.rl, []
    for judged in data.judged:
        rewards = np.array([verdict.ok for verdict in judged.verdicts], float)
        if rewards.std():
            advantages = (rewards - rewards.mean()) / rewards.std()
            drawn += [(judged, at, advantage) for at, advantage in enumerate(advantages)]
    count = data.own_count(len(drawn))
    order = itertools.cycle(data.rng.permutation(len(drawn)))

    def batch() -> list[Sampled]:
        chosen = [drawn[at] for at in itertools.islice(order, count)]
        own = [example for choice in chosen for example in as_sampled(data.policy, *choice)]
        replayed = data.replayed(rl.batch - count)
        return own + [Sampled(*e, *np.zeros((2, len(e.answers)), np.float32)) for e in replayed]

    return grpo_loss(data.policy, rl.temperature, rl.clip_ratio), iter(batch, None)


def as_sampled(policy: Policy, judged: Judged, at: int, advantage: float) -> list[Sampled]:
    """The examples of one attempt, right or wrong, with the sampler's log-probabilities."""
    attempt, examples = judged.attempts[at], []
    remaining = iter(attempt.log_probs)
    with contextlib.suppress(LimitError):
        for tokens, answers in policy.encode(judged.sequent, attempt.trace):
            log_probs = np.zeros(len(answers), np.float32)
            log_probs[answers != 0] = [next(remaining) for _ in answers.nonzero()[0]]
            examples.append(Sampled(tokens, answers, np.full_like(log_probs, advantage), log_probs))
    return examples


@functools.lru_cache(maxsize=8)
def grpo_loss(policy: Policy, temperature: float, clip: float) -> Loss:
    def loss(params: Params, batch: Sampled) -> jax.Array:
        own_B = batch.advantages[:, 0] != 0
        example = Example(batch.tokens, batch.answers)
        log_probs = policy.log_probs(params, example, jnp.where(own_B, temperature or 1, 1))
        ratios, advantages = jnp.exp(log_probs - batch.log_probs), batch.advantages
        gains = jnp.minimum(ratios * advantages, ratios.clip(1 - clip, 1 + clip) * advantages)
        return -jnp.sum(jnp.where(own_B[:, None], gains, log_probs) * (batch.answers != 0))

    return loss


ALGORITHMS: dict[str, Callable[[RoundData], Updates]] = {"expert": expert_iteration, "grpo": grpo}
