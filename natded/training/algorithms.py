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

from natded import hosts
from natded.errors import LimitError
from natded.formats.batching import Example, Tokens
from natded.model.policy import Params, Policy
from natded.settings import RLSettings
from natded.training.corpus import corpus_of
from natded.training.evaluation import Tried
from natded.training.harvest import Harvest
from natded.training.trainer import Loss


class Lesson(NamedTuple):
    """What one round can learn from. The replay-only control gets nothing tried or harvested."""

    policy: Policy
    rl: RLSettings
    round: int
    tried: Sequence[Tried]
    harvest: Harvest
    supervised: Sequence[tuple[str, str]]
    rng: np.random.Generator

    def replayed(self, count: int) -> list[Example]:
        """This host's share of `count` pretraining proofs."""
        chosen = hosts.share(self.rng.integers(len(self.supervised), size=count).tolist())
        return corpus_of(self.policy).examples(self.supervised[at] for at in chosen)

    def own_count(self, available: int) -> int:
        """How many of a batch are the model's own."""
        return round(self.rl.batch * (1 - self.rl.replay)) if available else 0


# A loss, and the examples of each update without end.
Updates = tuple[Loss, Iterator[Sequence[Any]]]


def expert_iteration(lesson: Lesson) -> Updates:
    """Supervised learning on the harvest."""
    rl, corpus = lesson.rl, corpus_of(lesson.policy)
    found, weights = lesson.harvest.weighted(
        rl.keep, lesson.round - rl.memory + 1 if rl.memory else 0
    )
    count, below = lesson.own_count(len(found)), np.cumsum([0, *weights])

    def batch() -> list[Example]:
        chosen = np.searchsorted(below, lesson.rng.random(count) * below[-1], side="right") - 1
        proofs = ((found[at]["prompt"], found[at]["proof"]) for at in hosts.share(chosen.tolist()))
        return corpus.examples(proofs) + lesson.replayed(rl.batch - count)

    return lesson.policy.loss, iter(batch, None)


class Sampled(NamedTuple):
    """An example as it was drawn. A replayed proof has no advantage, and is learnt outright."""

    tokens: Tokens
    answers: Tokens
    advantages: npt.NDArray[np.float32]
    log_probs: npt.NDArray[np.float32]


def grpo(lesson: Lesson) -> Updates:
    """A clipped policy gradient, with each reward standardised among its theorem's attempts."""
    rl, drawn = lesson.rl, []
    for tried in lesson.tried:
        rewards = np.array([verdict.ok for verdict in tried.verdicts], float)
        if rewards.std():
            advantages = (rewards - rewards.mean()) / rewards.std()
            drawn += [(tried, at, advantage) for at, advantage in enumerate(advantages)]
    count = lesson.own_count(len(drawn))
    order = itertools.cycle(lesson.rng.permutation(len(drawn)))

    def batch() -> list[Sampled]:
        chosen = hosts.share([drawn[at] for at in itertools.islice(order, count)])
        own = [example for choice in chosen for example in as_sampled(lesson.policy, *choice)]
        replayed = lesson.replayed(rl.batch - count)
        return own + [Sampled(*e, *np.zeros((2, len(e.answers)), np.float32)) for e in replayed]

    return grpo_loss(lesson.policy, rl.temperature, rl.clip_ratio), iter(batch, None)


def as_sampled(policy: Policy, tried: Tried, at: int, advantage: float) -> list[Sampled]:
    """The examples of one attempt, right or wrong, with the sampler's log-probabilities."""
    attempt, examples = tried.attempts[at], []
    remaining = iter(attempt.log_probs)
    with contextlib.suppress(LimitError):
        for tokens, answers in policy.encode(tried.sequent, attempt.trace):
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


ALGORITHMS: dict[str, Callable[[Lesson], Updates]] = {"expert": expert_iteration, "grpo": grpo}
