"""The pretraining data and the two long pools.

Work is cut into chunks, each with its own seed, and merged in order. So the
data depends on the seed alone, and not on the number of cores.
"""

import collections
import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tqdm.auto import tqdm

from natded import workers
from natded.logic.checker import check
from natded.logic.exclusion import Exclusion
from natded.logic.filling import fill
from natded.logic.formula import size
from natded.logic.keys import theorem_key
from natded.logic.leanness import is_lean, vacuous_boxes
from natded.logic.proof import Proof, parse_proof, proof_text, sequent_of
from natded.logic.rules import ASSUMPTION, PREMISE
from natded.logic.skeleton import draw_skeleton
from natded.settings import DataSettings

SPLITS = ("train", "heldout", "rl_targets", "transfer")
VACUOUS_SHARE = 0.15
RESTATED_SHARE = 0.01
MAX_SYMBOLS = 56

_CHUNK = 1_000
_DRY_SHARE = 0.125
_RESTATED = "N1 A : PR ; N2 A : R N1 ; QED"


class _Theorem(NamedTuple):
    key: str
    prompt: str
    proof: str
    lines: int
    vacuous: list[bool]
    restated: bool


def generate(
    data: DataSettings, seed: int, exclusion: Exclusion
) -> dict[str, list[dict[str, Any]]]:
    """The records of each of `SPLITS`. No key occurs twice among them."""
    splits: dict[str, list[_Theorem]] = {name: [] for name in SPLITS}
    short, long = range(2, data.cap + 1), range(data.cap + 1, data.longest + 1)
    seen: set[str] = set()
    with workers.processes() as pool, tqdm(desc="generate", unit=" proofs", disable=None) as bar:

        def take(quota: int, work: Callable[..., list[_Theorem]], jobs: Any) -> list[_Theorem]:
            chunks = workers.in_order(pool, work, ((data, exclusion, *job) for job in jobs))
            return _take(chunks, quota, seen, bar.update)

        draws = ((data, f"{seed} skeletons {i}") for i in range(data.skeleton_draws // _CHUNK))
        found = itertools.chain.from_iterable(workers.in_order(pool, _draw_skeletons, draws))
        skeletons = _Skeletons(found)
        for lines in short:
            jobs = skeletons.jobs(f"{seed} short {lines}", lines, data.unused)
            taken = take(data.per_length, _fill_short, jobs)
            random.Random(f"{seed} split {lines}").shuffle(taken)
            heldout = min(data.heldout, len(taken) // 5)
            splits["heldout"] += taken[:heldout]
            splits["train"] += taken[heldout:]
        nested = _Skeletons(s for s in skeletons.counts.elements() if s.depth >= 2)
        if nested.groups[data.cap]:
            splits["train"] += take(data.nested, _fill_short, nested.jobs(f"{seed} deep", data.cap))
        for lines in long:
            seeds = ((f"{seed} long {lines} {i}", lines) for i in itertools.count())
            taken = take(data.targets + data.transfer, _fill_long, seeds)
            random.Random(f"{seed} split {lines}").shuffle(taken)
            cut = len(taken) * data.transfer // (data.targets + data.transfer)
            splits["transfer"] += taken[:cut]
            splits["rl_targets"] += taken[cut:]
    return {
        name: [
            {"name": f"{name}_{i}", "prompt": t.prompt, "proof": t.proof, "gen_lines": t.lines}
            for i, t in enumerate(theorems)
        ]
        for name, theorems in splits.items()
    }


def _take(
    chunks: Iterator[list[_Theorem]], quota: int, seen: set[str], count: Callable[[], object]
) -> list[_Theorem]:
    """Up to `quota` theorems with new keys. Stops early once few of a chunk's are new."""
    taken: list[_Theorem] = []
    boxes = vacuous = restated = 0
    for chunk in chunks:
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
            count()
        if new <= _DRY_SHARE * len(chunk) or len(taken) == before:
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
            if any(line.rule == "DN" and proof[line.cites[0]].rule == "NEGI" for line in proof):
                features.add("reductio")
            depth = max(line.depth for line in proof)
            found.append(_Skeleton(proof_text(proof), len(proof), depth, tuple(sorted(features))))
    return found


def _fill_short(
    data: DataSettings, exclusion: Exclusion, seed: str, skeletons: list[tuple[str, int]]
) -> list[_Theorem]:
    rng = random.Random(seed)
    filled = (fill(rng, parse_proof(s), data.atoms, data.compound, n) for s, n in skeletons)
    return _theorems(filled, data, exclusion)


def _fill_long(data: DataSettings, exclusion: Exclusion, seed: str, lines: int) -> list[_Theorem]:
    rng = random.Random(seed)
    drawn = (draw_skeleton(rng, lines, reductio=data.reductio) for _ in range(_CHUNK))
    exact = (skeleton for skeleton in drawn if skeleton and len(skeleton) == lines)
    return _theorems((fill(rng, s, data.atoms, data.compound, 0) for s in exact), data, exclusion)


def _theorems(proofs: Iterable[Proof], data: DataSettings, exclusion: Exclusion) -> list[_Theorem]:
    theorems = []
    for proof in proofs:
        sequent = sequent_of(proof)
        if (
            sum(map(size, sequent.formulas)) <= MAX_SYMBOLS
            and is_lean(proof, regoal=data.reductio)
            and not exclusion.matches(sequent)
        ):
            check(sequent, proof)
            texts = theorem_key(sequent), sequent.prompt, proof_text(proof)
            restated = sequent.conclusion in sequent.premises
            theorems.append(_Theorem(*texts, len(proof), vacuous_boxes(proof), restated))
    return theorems
