"""Study 2's problems: two premises over five atoms, and a conclusion a few steps away."""

import collections
import itertools
import random
from collections.abc import Iterator
from typing import Any

from natded import workers
from natded.data.exclusion import Exclusion
from natded.data.keys import theorem_key
from natded.data.random_formulas import instantiate
from natded.data.skeletons import draw_skeleton
from natded.data.user_files import UserData
from natded.logic.calculus import PREMISE
from natded.logic.formula import FALSUM, Formula
from natded.logic.proof import Proof, sequent_of
from natded.logic.sequent import Sequent
from natded.settings import Settings
from natded.study2.logic import BOXLESS, derivations, needed_rules

ATOM_COUNT, PREMISE_COUNT, PREMISE_DEPTH = 5, 2, 2
MAX_TOKENS = 64
MAX_TARGETS = 4
# The share of problems by their number of steps. The longer ones are extra, and only tested.
_SHARES = {1: 0.4, 2: 0.6, 3: 0.015, 4: 0.015}
_TRAINED_STEPS, _TEST_SHARE = 2, 0.2
_CHUNK, _SKELETON_DRAWS, _COMPOUND = 500, 4_000, 0.4

_Record = dict[str, Any]


def make_splits(run: Settings, own: UserData) -> tuple[dict[str, list[_Record]], dict[str, int]]:
    """`train`, the test set `heldout` and the longer problems in `transfer`, and the counts."""
    settings, seed, exclusion = run.derivations, run.seed, own.exclusion
    counts: collections.Counter[str] = collections.Counter()
    problems: dict[int, list[_Record]] = {}
    with workers.processes() as pool:
        shapes = workers.in_order(pool, _skeletons, [(steps,) for steps in _SHARES])
        for (steps, share), skeletons in zip(_SHARES.items(), list(shapes), strict=True):
            jobs = ((f"{seed} {steps} {i}", steps, skeletons, exclusion) for i in itertools.count())
            count = max(round(share * settings.problems), 1)
            problems[steps] = _distinct(workers.in_order(pool, _problems, jobs), count, counts)
    short = [r for steps in problems if steps <= _TRAINED_STEPS for r in problems[steps]]
    long = [r for steps in problems if steps > _TRAINED_STEPS for r in problems[steps]]
    groups = collections.defaultdict(list)
    for record in short:
        groups[record["key" if settings.split == "key" else "prompt"]].append(record)
    splits: dict[str, list[_Record]] = {"train": [], "heldout": [], "transfer": long}
    for group in random.Random(f"{seed} split").sample(list(groups.values()), len(groups)):
        splits["heldout" if len(splits["heldout"]) < _TEST_SHARE * len(short) else "train"] += group
    return {s: [{"name": f"{s}_{i}"} | r for i, r in enumerate(splits[s])] for s in splits}, counts


def _distinct(
    chunks: Iterator[tuple[list[_Record], int]], count: int, counts: collections.Counter[str]
) -> list[_Record]:
    found: dict[str, _Record] = {}
    while len(found) < count:
        records, excluded = next(chunks)
        counts.update(drawn=len(records) + excluded, excluded=excluded)
        found |= {record["prompt"]: record for record in records}
    return list(found.values())[:count]


def _skeletons(steps: int) -> list[Proof]:
    rng = random.Random(f"derivation skeletons {steps}")
    sizes = (steps + rng.randint(1, PREMISE_COUNT) for _ in range(_SKELETON_DRAWS * steps))
    found = []
    for proof in filter(None, (draw_skeleton(rng, size, reductio=False) for size in sizes)):
        rules = [line.rule for line in proof if line.rule != PREMISE]
        if len(rules) == steps >= len(proof) - PREMISE_COUNT and set(rules) <= set(BOXLESS):
            found.append(proof)
    return list(dict.fromkeys(found))


def _problems(
    seed: str, steps: int, skeletons: list[Proof], exclusion: Exclusion
) -> tuple[list[_Record], int]:
    """Some problems, and how many more were excluded."""
    rng, records, excluded = random.Random(seed), [], 0
    for skeleton in rng.choices(skeletons, k=_CHUNK):
        unused = PREMISE_COUNT - len(sequent_of(skeleton).premises)
        sequent = sequent_of(instantiate(rng, skeleton, ATOM_COUNT, _COMPOUND, unused))
        if not _suits(sequent):
            continue
        if exclusion.matches(sequent):
            excluded += 1
            continue
        found = derivations(sequent, max(steps, _TRAINED_STEPS))
        texts = [" , ".join([*sequent.premises, *derived]) for derived in found]
        fits = all(text.count(" ") + 1 < MAX_TOKENS for text in texts)
        few = steps > _TRAINED_STEPS or len(found) <= MAX_TARGETS
        if fits and few and len(found[0]) == steps:
            record = {"prompt": sequent.prompt, "key": theorem_key(sequent), "derivations": texts}
            records.append(record | {"steps": steps, "rules": needed_rules(sequent, found)})
    return records, excluded


def _suits(sequent: Sequent) -> bool:
    plain = all(_depth(p) <= PREMISE_DEPTH and FALSUM not in p.split() for p in sequent.premises)
    return plain and len(set(sequent.formulas)) == len(sequent.formulas)


def _depth(formula: Formula) -> int:
    return 1 + max(map(_depth, formula.parts), default=-1)
