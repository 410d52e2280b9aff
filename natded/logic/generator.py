"""The pretraining data and the two long pools.

Work is cut into chunks, each with its own seed, and merged in order. So the
data depends on the seed alone, and not on the number of cores.
"""

import collections
import functools
import itertools
import random
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

from tqdm.auto import trange

from natded import workers
from natded.logic.checker import check
from natded.logic.exclusion import Exclusion
from natded.logic.filling import fill
from natded.logic.formula import size
from natded.logic.keys import theorem_key
from natded.logic.leanness import is_lean, vacuous_boxes
from natded.logic.patterns import PATTERNS
from natded.logic.proof import Proof, parse_proof, proof_text, sequent_of
from natded.logic.rules import ASSUMPTION, PREMISE
from natded.logic.skeleton import draw_skeleton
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


# Some theorems, and how many more were excluded.
_Chunk = tuple[list[_Theorem], int]


def short_splits(
    pool: Executor, data: DataSettings, seed: int, exclusion: Exclusion, seen: set[str]
) -> _Splits:
    """The pretraining proofs and the held-out ones. Their keys are new to `seen`, and join it."""
    train: list[_Theorem] = []
    heldout: list[_Theorem] = []
    reserved = frozenset(seen)

    def take(quota: int, jobs: Iterable[tuple[Any, ...]]) -> list[_Theorem]:
        chunks = workers.shared(pool, _fill_short, ((data, exclusion, *job) for job in jobs))
        return _take(chunks, quota, seen, reserved)

    draws = ((data, f"{seed} skeletons {i}") for i in range(data.skeleton_draws // _CHUNK))
    skeletons = _Skeletons(itertools.chain(*workers.shared(pool, _draw_skeletons, draws)))
    for lines in trange(2, data.cap + 1, desc="short proofs", disable=None):
        taken = take(data.per_length, skeletons.jobs(f"{seed} short {lines}", lines, data.unused))
        random.Random(f"{seed} split {lines}").shuffle(taken)
        count = min(data.heldout, len(taken) // 5)
        heldout += taken[:count]
        train += taken[count:]
    nested = _Skeletons(s for s in skeletons.counts.elements() if s.depth >= 2)
    if nested.groups[data.cap]:
        train += take(data.nested, nested.jobs(f"{seed} deep", data.cap))
    return _records(train=train, heldout=heldout)


def long_splits(
    pool: Executor, data: DataSettings, seed: int, exclusion: Exclusion, seen: set[str]
) -> _Splits:
    """The targets and the transfer set, by generating length. See `short_splits`."""
    targets: list[_Theorem] = []
    transfer: list[_Theorem] = []
    reserved = frozenset(seen)
    for lines in trange(data.cap + 1, data.longest + 1, desc="long proofs", disable=None):
        jobs = ((data, exclusion, f"{seed} long {lines} {i}", lines) for i in itertools.count())
        chunks = workers.shared(pool, _fill_long, jobs)
        taken = _take(chunks, data.targets + data.transfer, seen, reserved)
        random.Random(f"{seed} split {lines}").shuffle(taken)
        count = len(taken) * data.transfer // (data.targets + data.transfer)
        transfer += taken[:count]
        targets += taken[count:]
    return _records(rl_targets=targets, transfer=transfer)


def long_proofs(rng: random.Random, data: DataSettings, lengths: Iterable[int]) -> Iterator[Proof]:
    """One try at a lean proof of each length."""
    for lines in lengths:
        skeleton = draw_skeleton(rng, lines, reductio=data.reductio)
        if skeleton and len(skeleton) == lines:
            proof = fill(rng, skeleton, data.atoms, data.compound, 0)
            if _suits(proof, data):
                yield proof


def _records(**splits: list[_Theorem]) -> _Splits:
    return {
        name: [{"prompt": t.prompt, "proof": t.proof, "gen_lines": t.lines} for t in theorems]
        for name, theorems in splits.items()
    }


def _take(
    chunks: Iterator[_Chunk], quota: int, seen: set[str], reserved: frozenset[str]
) -> list[_Theorem]:
    """Up to `quota` theorems with new keys. Stops early once few of a chunk's are new."""
    taken: list[_Theorem] = []
    boxes = vacuous = restated = 0
    # An earlier run's data, excluded or reserved, empties the first chunks. That is not dryness.
    patience = 10 + quota // 100
    for chunk, excluded in chunks:
        before, new = len(taken), sum(key not in seen for key in {theorem.key for theorem in chunk})
        for theorem in chunk:
            if len(taken) == quota:
                return taken
            more_boxes, more_vacuous = boxes + len(theorem.vacuous), vacuous + sum(theorem.vacuous)
            if (
                theorem.key in seen
                or more_vacuous > VACUOUS_SHARE * more_boxes
                or restated + theorem.restated > RESTATED_SHARE * len(taken)
            ):
                continue
            boxes, vacuous, restated = more_boxes, more_vacuous, restated + theorem.restated
            seen.add(theorem.key)
            taken.append(theorem)
        barred = excluded + sum(theorem.key in reserved for theorem in chunk)
        if barred > 0.9 * (excluded + len(chunk)) and patience:
            patience -= 1
        elif new <= _DRY_SHARE * len(chunk) or len(taken) == before:
            break
    return taken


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
        proof = draw_skeleton(rng, lines, reductio=data.reductio)
        if proof and len(proof) <= data.cap and is_lean(proof, regoal=data.reductio):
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
    filled = (fill(rng, _parse_skeleton(s), data.atoms, data.compound, n) for s, n in skeletons)
    return _theorems((proof for proof in filled if _suits(proof, data)), exclusion)


def _fill_long(data: DataSettings, exclusion: Exclusion, seed: str, lines: int) -> _Chunk:
    return _theorems(long_proofs(random.Random(seed), data, [lines] * _CHUNK), exclusion)


def _suits(proof: Proof, data: DataSettings) -> bool:
    small = sum(map(size, sequent_of(proof).formulas)) <= MAX_SYMBOLS
    return small and is_lean(proof, regoal=data.reductio)


def _theorems(proofs: Iterable[Proof], exclusion: Exclusion) -> _Chunk:
    theorems, excluded = [], 0
    for proof in proofs:
        sequent = sequent_of(proof)
        if exclusion.matches(sequent):
            excluded += 1
        else:
            check(sequent, proof)
            texts = theorem_key(sequent), sequent.prompt, proof_text(proof)
            restated = sequent.conclusion in sequent.premises
            theorems.append(_Theorem(*texts, len(proof), vacuous_boxes(proof), restated))
    return theorems, excluded
