"""Which theorems each round of expert iteration poses."""

import dataclasses
import functools
import itertools
import random
from collections.abc import Iterator

import numpy as np

from natded.logic.keys import theorem_key
from natded.logic.sequent import parse_prompt
from natded.logic.targets import valid_sequents
from natded.records import Record
from natded.training.run import Run

_POOL_ORDER = 3
_SMALLEST = 5
_MOST_TRIES = 3
_DRAWS_PER_TARGET = 20


@dataclasses.dataclass
class Posed:
    """What the curriculum remembers.

    Attributes:
      keys: The key of every fresh target so far.
      unsolved: Targets to pose again, each with its number of `tries`.
    """

    keys: dict[str, None] = dataclasses.field(default_factory=dict)
    unsolved: list[Record] = dataclasses.field(default_factory=list)


class Curriculum:
    """Poses the pool in turn, fresh sequents from easy to hard, and unsolved targets again."""

    def __init__(self, run: Run, posed: Posed) -> None:
        self._run, self._rl = run, run.settings.rl
        self.posed = posed

    def pose(self, round_number: int) -> list[Record]:
        rng = random.Random(f"{self._run.settings.seed} targets {round_number}")
        unsolved = self.posed.unsolved
        rng.shuffle(unsolved)
        again = [unsolved.pop() for _ in range(min(self._rl.retry, len(unsolved)))]
        fresh = itertools.islice(self._fresh(rng, round_number), self._rl.fresh)
        return [*self.pool(round_number), *fresh, *again]

    def pool(self, round_number: int) -> list[Record]:
        """This round's share of data/rl_targets.jsonl, in one shuffled order."""
        pool = self._run.records("rl_targets")
        count = min(self._rl.targets or len(pool), len(pool))
        order = np.random.default_rng([self._run.settings.seed, _POOL_ORDER]).permutation(len(pool))
        return [pool[order[((round_number - 1) * count + at) % len(pool)]] for at in range(count)]

    def note_failure(self, target: Record) -> None:
        tries = target.get("tries", 0) + 1
        if self._rl.retry and tries < _MOST_TRIES:
            self.posed.unsolved.append(
                {k: target[k] for k in ("name", "prompt")} | {"tries": tries}
            )

    def _fresh(self, rng: random.Random, round_number: int) -> Iterator[Record]:
        rl, exclusion = self._rl, self._run.exclusion
        grown = min(round_number / rl.growth_rounds, 1)
        largest = round(_SMALLEST + grown * (rl.largest - _SMALLEST))
        sequents = valid_sequents(rng, self._run.settings.data.atoms, largest)
        for sequent in itertools.islice(sequents, _DRAWS_PER_TARGET * rl.fresh):
            key = theorem_key(sequent)
            if not (key in self.posed.keys or key in self._reserved or exclusion.matches(sequent)):
                self.posed.keys[key] = None
                yield {"name": f"fresh_{len(self.posed.keys)}", "prompt": sequent.prompt}

    @functools.cached_property
    def _reserved(self) -> set[str]:
        splits = ("heldout", "transfer", "rl_targets")
        records = (record for split in splits for record in self._run.records(split))
        return {theorem_key(parse_prompt(record["prompt"])) for record in records}
