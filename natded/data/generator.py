"""The pretraining data and the two long pools.

A short proof is a skeleton, drawn from a pool of them, with random formulas put in. A long one
has a skeleton drawn for it alone. Work is cut into chunks, each with its own seed, and
merged in order. So the data depends on the seed alone, and not on the number of cores.
"""

import collections
import functools
import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

from tqdm.auto import trange

from natded import workers
from natded.data.detours import is_direct, vacuous_boxes
from natded.data.exclusion import Exclusion
from natded.data.keys import theorem_key
from natded.data.random_formulas import instantiate
from natded.data.relatives import Relatives
from natded.data.skeletons import draw_skeleton
from natded.logic.calculus import ASSUMPTION, PREMISE
from natded.logic.checker import check
from natded.logic.formula import size
from natded.logic.patterns import PATTERNS
from natded.logic.proof import Proof, parse_proof, proof_text, sequent_of
from natded.logic.sequent import Sequent, parse_prompt
from natded.settings import DataSettings

VACUOUS_SHARE = 0.15
RESTATED_SHARE = 0.01
MAX_SYMBOLS = 56

_CHUNK = 1_000
_DRY_SHARE = 0.125
_RESTATED = "N1 A : PR ; N2 A : R N1 ; QED"

_Splits = dict[str, list[dict[str, Any]]]
_parse_skeleton = functools.lru_cache(maxsize=1 << 14)(parse_proof)


class _Theorem(NamedTuple):
    key: str
    prompt: str
    proof: str
    lines: int
    vacuous: list[bool]
    restated: bool

    @property
    def sequent(self) -> Sequent:
        return parse_prompt(self.prompt)


# Some theorems, and how many more were excluded.
_Chunk = tuple[list[_Theorem], int]
# A function that makes a chunk, and the arguments of each call.
_Fill = Callable[..., _Chunk]
_Jobs = Iterable[tuple[Any, ...]]
_Test = Callable[[Sequent], bool] | None


class Generator:
    """Makes splits that have no theorem in common.

    Attributes:
      taken: The theorems of every split so far. A new split gets no relative of these.
      counts: How many theorems were `drawn`, and how many of those were `excluded`.
    """

    def __init__(self, pool: Executor, data: DataSettings, seed: int, exclusion: Exclusion) -> None:
        self._pool, self._data, self._seed, self._exclusion = pool, data, seed, exclusion
        self._keys: set[str] = set()
        self.taken = Relatives()
        self.counts: collections.Counter[str] = collections.Counter(drawn=0, excluded=0)

    def reserve(self, sequents: Iterable[Sequent]) -> None:
        """Keeps some theorems out of every later split."""
        for sequent in sequents:
            self.taken.add(sequent)

    def short_splits(self) -> _Splits:
        """The pretraining proofs and the held-out ones."""
        data, seed = self._data, self._seed
        draws = ((data, f"{seed} skeletons {i}") for i in range(data.skeleton_draws // _CHUNK))
        drawn = workers.in_order(self._pool, _draw_skeletons, draws)
        skeletons = _Skeletons(itertools.chain(*drawn))
        by_length = {}
        for lines in trange(2, data.cap + 1, desc="short proofs", disable=None):
            jobs = skeletons.jobs(f"{seed} short {lines}", lines, data.unused)
            by_length[lines] = self._take(_fill_short, jobs, data.per_length)
        deep = _Skeletons(s for s in skeletons.counts.elements() if s.depth >= 2)
        nested = []
        if deep.groups[data.cap]:
            nested = self._take(_fill_short, deep.jobs(f"{seed} deep", data.cap), data.nested)
        self._close(itertools.chain(*by_length.values(), nested))
        train: list[_Theorem] = []
        heldout: list[_Theorem] = []
        for lines, theorems in by_length.items():
            random.Random(f"{seed} split {lines}").shuffle(theorems)
            unrelated = (t for t in theorems if not self.taken.include(t.sequent, itself=False))
            chosen = list(itertools.islice(unrelated, min(data.heldout, len(theorems) // 5)))
            keys = {theorem.key for theorem in chosen}
            heldout += chosen
            train += [theorem for theorem in theorems if theorem.key not in keys]
        return _records(train=train + nested, heldout=heldout)

    def long_splits(self, needs_more: _Test) -> _Splits:
        """By generating length: the targets, and the transfer set of those that `needs_more`."""
        data, transfer, targets = self._data, [], []
        for lines in trange(data.cap + 1, data.longest + 1, desc="transfer", disable=None):
            transfer += self._take_long("transfer", lines, data.transfer, needs_more)
        self._close(transfer)
        for lines in trange(data.cap + 1, data.longest + 1, desc="targets", disable=None):
            targets += self._take_long("long", lines, data.targets, None)
        return _records(rl_targets=targets, transfer=transfer)

    def _take_long(self, name: str, lines: int, quota: int, suits: _Test) -> list[_Theorem]:
        jobs = ((f"{self._seed} {name} {lines} {i}", lines) for i in itertools.count())
        return self._take(_fill_long, jobs, quota, suits)

    def _close(self, theorems: Iterable[_Theorem]) -> None:
        """Ends a split. Study 1 keeps its splits apart by key alone."""
        if not self._data.study_pools:
            self.reserve(theorem.sequent for theorem in theorems)

    def _take(self, fill: _Fill, jobs: _Jobs, quota: int, suits: _Test = None) -> list[_Theorem]:
        """Up to `quota` new theorems. Stops early once few of a chunk's are new."""
        taken: list[_Theorem] = []
        boxes = vacuous = restated = 0
        # With an earlier run's data excluded, the first chunks are nearly all lost, though later
        # ones have plenty that is new. So this many such chunks do not end the search.
        skips_left = 10 + quota // 100
        shared = (self._data, self._exclusion)
        for chunk, excluded in workers.in_order(self._pool, fill, (shared + job for job in jobs)):
            self.counts.update(drawn=len(chunk) + excluded, excluded=excluded)
            before, rejected = len(taken), excluded
            new = sum(key not in self._keys for key in {theorem.key for theorem in chunk})
            for theorem in chunk:
                if len(taken) == quota:
                    return taken
                more_boxes = boxes + len(theorem.vacuous)
                more_vacuous = vacuous + sum(theorem.vacuous)
                if self.taken and self.taken.include(theorem.sequent):
                    rejected += 1
                elif (
                    theorem.key not in self._keys
                    and more_vacuous <= VACUOUS_SHARE * more_boxes
                    and restated + theorem.restated <= RESTATED_SHARE * len(taken)
                    and (suits is None or suits(theorem.sequent))
                ):
                    boxes, vacuous, restated = more_boxes, more_vacuous, restated + theorem.restated
                    self._keys.add(theorem.key)
                    taken.append(theorem)
            if rejected > 0.9 * (excluded + len(chunk)) and skips_left:
                skips_left -= 1
            elif new <= _DRY_SHARE * len(chunk) or len(taken) == before:
                break
        return taken


def long_proofs(rng: random.Random, data: DataSettings, lengths: Iterable[int]) -> Iterator[Proof]:
    """One try at a direct proof of each length."""
    for lines in lengths:
        skeleton = draw_skeleton(rng, lines, reductio=data.reductio, calculus=data.calculus)
        if skeleton and len(skeleton) == lines:
            proof = instantiate(rng, skeleton, data.atoms, data.compound, 0)
            if _suits(proof, data):
                yield proof


def _records(**splits: list[_Theorem]) -> _Splits:
    return {
        name: [{"prompt": t.prompt, "proof": t.proof, "gen_lines": t.lines} for t in theorems]
        for name, theorems in splits.items()
    }


class _Skeleton(NamedTuple):
    text: str
    lines: int
    depth: int
    features: tuple[str, ...]


class _Skeletons:
    """Skeletons by length, drawn by rule so that the rare rules are seen too."""

    def __init__(self, found: Iterable[_Skeleton]) -> None:
        self.counts = collections.Counter(found)
        self.groups: dict[int, dict[str, list[str]]] = collections.defaultdict(dict)
        for skeleton, count in self.counts.items():
            for feature in skeleton.features:
                group = self.groups[skeleton.lines].setdefault(feature, [])
                group += [skeleton.text] * round(count**0.5)

    def jobs(self, seed: str, lines: int, unused: float = 0) -> Iterator[tuple[str, list[Any]]]:
        """Endless chunks of (skeleton, number of unused premises) that total `lines`."""
        for i in itertools.count():
            rng = random.Random(f"{seed} {i}")
            yield f"{seed} fill {i}", [self._draw(rng, lines, unused) for _ in range(_CHUNK)]

    def _draw(self, rng: random.Random, lines: int, unused: float) -> tuple[str, int]:
        extra = 0
        while lines - extra > 2 and rng.random() < unused:
            extra += 1
        groups = list(self.groups[lines - extra].values())
        if not groups or (lines - extra == 2 and rng.random() < RESTATED_SHARE):
            return _RESTATED, lines - 2
        # A rule with very few skeletons would otherwise be all repeats.
        (group,) = rng.choices(groups, [len(group) ** 0.25 for group in groups])
        return rng.choice(group), extra


def _draw_skeletons(data: DataSettings, seed: str) -> list[_Skeleton]:
    rng = random.Random(seed)
    lengths = range(2, data.cap + 1)
    found = []
    for lines in rng.choices(lengths, [2**n for n in lengths], k=_CHUNK):
        proof = draw_skeleton(rng, lines, reductio=data.reductio, calculus=data.calculus)
        if proof and len(proof) <= data.cap and is_direct(proof, reductio=data.reductio):
            features = {line.rule for line in proof} - {PREMISE, ASSUMPTION}
            if PATTERNS["reductio"](proof):
                features.add("reductio")
            depth = max(line.depth for line in proof)
            found.append(_Skeleton(proof_text(proof), len(proof), depth, tuple(sorted(features))))
    return found


def _fill_short(
    data: DataSettings, exclusion: Exclusion, seed: str, skeletons: list[tuple[str, int]]
) -> _Chunk:
    rng = random.Random(seed)
    sizes = data.atoms, data.compound
    filled = (instantiate(rng, _parse_skeleton(text), *sizes, n) for text, n in skeletons)
    return _theorems((proof for proof in filled if _suits(proof, data)), data, exclusion)


def _fill_long(data: DataSettings, exclusion: Exclusion, seed: str, lines: int) -> _Chunk:
    return _theorems(long_proofs(random.Random(seed), data, [lines] * _CHUNK), data, exclusion)


def _suits(proof: Proof, data: DataSettings) -> bool:
    small = sum(map(size, sequent_of(proof).formulas)) <= MAX_SYMBOLS
    return small and is_direct(proof, reductio=data.reductio)


def _theorems(proofs: Iterable[Proof], data: DataSettings, exclusion: Exclusion) -> _Chunk:
    theorems, excluded = [], 0
    for proof in proofs:
        sequent = sequent_of(proof)
        if exclusion.matches(sequent):
            excluded += 1
        else:
            check(sequent, proof, data.calculus)
            texts = theorem_key(sequent), sequent.prompt, proof_text(proof)
            restated = sequent.conclusion in sequent.premises
            theorems.append(_Theorem(*texts, len(proof), vacuous_boxes(proof), restated))
    return theorems, excluded
