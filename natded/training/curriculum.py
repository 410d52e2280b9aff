"""Which theorems each round of expert iteration poses."""

import dataclasses
import functools
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from natded.data import variants
from natded.data.keys import theorem_key
from natded.data.random_sequents import valid_sequents
from natded.data.records import sequents_of
from natded.data.relatives import Relatives
from natded.files import Record
from natded.logic.formula import atoms, size
from natded.logic.sequent import Sequent
from natded.policies.policy import Policy
from natded.training.evaluation import Judged
from natded.training.run import Run

_POOL_ORDER = 3
_SMALLEST = 5
_MOST_TRIES = 3
_DRAWS_PER_TARGET = 20
# How often a target is varied if no attempt proved it, if some did, and if all did.
_FAILED, _HALF_SOLVED, _EASY = 1.0, 3.0, 0.7


@dataclasses.dataclass
class CurriculumState:
    """What the curriculum remembers.

    Attributes:
      keys: The key of every fresh target, stumble and variant so far.
      unsolved: Targets to pose again, each with its number of `tries`.
      stumbles: The states in which the last round's attempts went wrong, as targets.
      variants: Edits of the last round's targets.
      excluded: How many fresh targets, stumbles and variants were excluded.
    """

    keys: dict[str, None] = dataclasses.field(default_factory=dict)
    unsolved: list[Record] = dataclasses.field(default_factory=list)
    stumbles: list[Record] = dataclasses.field(default_factory=list)
    variants: list[Record] = dataclasses.field(default_factory=list)
    excluded: int = 0


class Curriculum:
    """Poses the pool in turn, fresh sequents from easy to hard, and what the model failed at."""

    def __init__(self, run: Run, state: CurriculumState) -> None:
        self._run, self._rl = run, run.settings.rl
        self._data = run.settings.data
        self.state = state

    def pose(self, round_number: int) -> list[Record]:
        rng = random.Random(f"{self._run.settings.seed} targets {round_number}")
        unsolved = self.state.unsolved
        rng.shuffle(unsolved)
        again = [unsolved.pop() for _ in range(min(self._rl.retry, len(unsolved)))]
        fresh = itertools.islice(self._fresh(rng, round_number), self._rl.fresh)
        return [
            *self.pool(round_number),
            *fresh,
            *again,
            *self.state.stumbles,
            *self.state.variants,
        ]

    def pool(self, round_number: int) -> list[Record]:
        """This round's share of data/rl_targets.jsonl, in one shuffled order."""
        pool = self._run.records("rl_targets")
        count = min(self._rl.targets or len(pool), len(pool))
        order = np.random.default_rng([self._run.settings.seed, _POOL_ORDER]).permutation(len(pool))
        return [pool[order[((round_number - 1) * count + at) % len(pool)]] for at in range(count)]

    def note_failure(self, target: Record) -> None:
        tries = target.get("tries", 0) + 1
        if self._rl.retry and tries < _MOST_TRIES:
            again = {"name": target["name"], "prompt": target["prompt"], "tries": tries}
            self.state.unsolved.append(again)

    def note_stumbles(self, policy: Policy, results: Sequence[Judged]) -> None:
        """Keeps the states whose wrong action was likeliest, since greedy would take it too."""
        if not self._rl.stumbles:
            return
        wrong = {
            (attempt.log_probs[-1], judged.sequent, attempt.trace)
            for judged in results
            for attempt in judged.attempts
            if attempt.stumbled
        }
        states = (policy.last_state(sequent, trace) for _, sequent, trace in sorted(wrong)[::-1])
        new = self._new("stumble", filter(None, states))
        self.state.stumbles = list(itertools.islice(new, self._rl.stumbles))

    def note_results(self, results: Sequence[Judged], round_number: int) -> None:
        """Edits this round's targets, to stay near what the model proves about half the time."""
        rng = random.Random(f"{self._run.settings.seed} variants {round_number}")
        weights = [
            _FAILED if not j.solved else _EASY if j.solved == len(j.verdicts) else _HALF_SOLVED
            for j in results
        ]
        parents = rng.choices(results, weights, k=3 * self._rl.variants)
        proved = [judged.sequent for judged in results if judged.solved]
        edits = (self._variant(rng, parent, proved) for parent in parents)
        new = self._new("variant", edits)
        self.state.variants = list(itertools.islice(new, self._rl.variants))

    def _variant(self, rng: random.Random, parent: Judged, proved: list[Sequent]) -> Sequent:
        if rng.random() >= (parent.solved / len(parent.verdicts)) ** 0.5:
            return self._edited(parent.sequent, functools.partial(variants.smaller, rng))
        sequent = parent.sequent
        for _ in range(rng.randint(1, self._rl.edits)):
            edit = functools.partial(variants.larger, rng, rng.choice(proved))
            if self._rl.rephrase and rng.random() < self._rl.rephrase:
                edit = functools.partial(variants.rephrased, rng)
            sequent = self._edited(sequent, edit)
        return sequent

    def _edited(self, sequent: Sequent, edit: Callable[[Sequent], Sequent]) -> Sequent:
        """The first of some edits that makes another target, or else the sequent itself."""
        tries = (edit(sequent) for _ in range(_DRAWS_PER_TARGET))
        return next((new for new in tries if new != sequent and self._suits(new)), sequent)

    def _suits(self, sequent: Sequent) -> bool:
        return (
            sequent.conclusion not in sequent.premises
            and sum(map(size, sequent.formulas)) <= self._rl.symbols
            and len(atoms(sequent.formulas)) <= self._data.atoms
            and self._data.calculus.countermodel(sequent, math.inf) is None
        )

    def _fresh(self, rng: random.Random, round_number: int) -> Iterator[Record]:
        rl = self._rl
        grown = min(round_number / rl.growth_rounds, 1)
        largest = round(_SMALLEST + grown * (rl.largest - _SMALLEST))
        sequents = valid_sequents(rng, self._data.atoms, largest, self._data.calculus)
        if rl.deepen:
            sequents = (variants.deepened(rng, sequent, rl.deepen) for sequent in sequents)
        return self._new("fresh", itertools.islice(sequents, _DRAWS_PER_TARGET * rl.fresh))

    def _new(self, source: str, sequents: Iterable[Sequent]) -> Iterator[Record]:
        """Targets for the sequents that have not been posed, and leak nothing."""
        for sequent in sequents:
            if (key := theorem_key(sequent)) in self.state.keys or key in self._pooled:
                continue
            if self._run.exclusion.matches(sequent):
                self.state.excluded += 1
            elif not self._tested.include(sequent):
                self.state.keys[key] = None
                yield {"name": f"{source}_{len(self.state.keys)}", "prompt": sequent.prompt}

    @functools.cached_property
    def _pooled(self) -> set[str]:
        return set(map(theorem_key, sequents_of(self._run.records("rl_targets"))))

    @functools.cached_property
    def _tested(self) -> Relatives:
        splits = ("heldout", "transfer", *self._run.evaluations)
        return Relatives(s for split in splits for s in sequents_of(self._run.records(split)))
