"""Pools of theorems by certified length. They are the same for every seed."""

import collections
import itertools
import math
import random
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import Any

from tqdm.auto import tqdm

from natded import workers
from natded.data.exclusion import Exclusion
from natded.data.generator import long_proofs
from natded.data.keys import theorem_key
from natded.data.random_sequents import valid_sequents
from natded.data.records import sequents_of
from natded.data.relatives import Relatives
from natded.logic.proof import sequent_of
from natded.logic.sequent import Sequent, parse_prompt
from natded.search.shortest.bounds import shortest
from natded.settings import DataSettings

# A budget of partial proofs, and not of seconds, makes a label the same on every machine.
WORK = 3_000
_EXHAUSTIVE_WORK = 100_000

_CHUNK = 100
_CHUNKS_PER_THEOREM = 3
_LARGEST, _LONGEST_SKELETON = 13, 16


def certify(sequents: Iterable[Sequent], data: DataSettings, most: float = math.inf) -> list[int]:
    """For each valid sequent, a number of lines that it is proved to need."""
    return [
        shortest(sequent, work=WORK, most=most, calculus=data.calculus).lower
        for sequent in sequents
    ]


def passes_cap(data: DataSettings, sequent: Sequent) -> bool:
    """Whether a search of every proof within the cap finds none."""
    bounds = shortest(sequent, work=_EXHAUSTIVE_WORK, most=data.cap, calculus=data.calculus)
    return bounds.lower > data.cap


def certified_pools(
    pool: Executor, data: DataSettings, exclusion: Exclusion, counts: collections.Counter[str]
) -> dict[str, list[dict[str, Any]]]:
    """The transfer set and the targets. A length that is rare may stop short of its quota."""
    quota, lengths = data.transfer + data.targets, range(data.cap + 1, data.longest + 1)
    found: dict[int, dict[str, str]] = collections.defaultdict(dict)
    chunks = range(_CHUNKS_PER_THEOREM * data.transfer + quota // 3)
    labelled = workers.in_order(pool, _labelled, ((data, exclusion, chunk) for chunk in chunks))
    for chunk, chunk_excluded in tqdm(labelled, "certify", len(chunks), disable=None):
        counts.update(drawn=len(chunk) + chunk_excluded, excluded=chunk_excluded)
        for key, prompt, lower in chunk:
            found[lower].setdefault(key, prompt)
        if all(len(found[length]) >= quota for length in lengths):
            break
    # Reordering a theorem's premises can change its bound, and so file one key twice.
    twice = collections.Counter(key for length in lengths for key in found[length])
    prompts = {n: [p for key, p in found[n].items() if twice[key] == 1] for n in lengths}
    transfer = [{"prompt": p, "lower": n} for n in lengths for p in prompts[n][: data.transfer]]
    tested = Relatives(sequents_of(transfer))
    targets = [
        {"prompt": prompt, "lower": n}
        for n in lengths
        for prompt in prompts[n][data.transfer : quota]
        if not tested.include(parse_prompt(prompt))
    ]
    return {"transfer": transfer, "rl_targets": targets}


def candidates(rng: random.Random, data: DataSettings, lengths: range) -> list[Sequent]:
    """Valid sequents: half like pretraining's but of some `lengths`, and half by truth table."""
    drawable = range(lengths[0], max(min(lengths[-1], _LONGEST_SKELETON), lengths[0]) + 1)
    generated = map(sequent_of, long_proofs(rng, data, rng.choices(drawable, k=4 * _CHUNK)))
    sources = generated, valid_sequents(rng, data.atoms, _LARGEST, data.calculus)
    return [sequent for source in sources for sequent in itertools.islice(source, _CHUNK // 2)]


def _labelled(
    data: DataSettings, exclusion: Exclusion, chunk: int
) -> tuple[Sequence[tuple[str, str, int]], int]:
    """The key, prompt and certified length of some candidates, and how many more were excluded."""
    rng = random.Random(f"certified {chunk}")
    drawn = candidates(rng, data, range(data.cap + 1, data.longest + 1))
    sequents = [sequent for sequent in drawn if not exclusion.matches(sequent)]
    rng.shuffle(sequents)
    labelled = zip(sequents, certify(sequents, data, data.longest), strict=True)
    found = [(theorem_key(sequent), sequent.prompt, lower) for sequent, lower in labelled]
    return found, len(drawn) - len(sequents)
