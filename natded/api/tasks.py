"""Theorems as tasks for any model, and the reward for its answers. Nothing here imports JAX."""

import collections
import functools
import itertools
import os
import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from natded import workers
from natded.data.certified_pools import WORK, candidates
from natded.data.exclusion import Exclusion
from natded.data.keys import theorem_key
from natded.data.records import to_problem
from natded.data.user_files import read_user_data
from natded.errors import InputError
from natded.files import PathLike, Record
from natded.logic.calculus import calculus_of
from natded.logic.export.drawing import pretty_sequent
from natded.logic.notation.questions import question
from natded.logic.proof import proof_text
from natded.search.expansion import judge_written
from natded.search.shortest.bounds import shortest
from natded.settings import DataSettings

MAX_TASKS = 1_000_000
FEWEST_LINES, MOST_LINES = 3, 24

# The search ends when this many batches in a row have brought no theorem that is still wanted.
_PATIENCE = 200


def tasks(
    n: int,
    lines: tuple[int, int] = (7, 12),
    seed: int = 0,
    *,
    logic: str = "classical",
    exclude: PathLike | Sequence[PathLike] = (),
) -> list[Record]:
    """Fresh theorems, each with a `question` that states the rules and the form of the answer.

    Args:
      n: How many. They are spread evenly over the lengths, and no two have the same key.
      lines: The least and the most lines of a shortest proof, premises included.
      seed: The same seed gives the same tasks.
      logic: "classical" or "intuitionistic".
      exclude: Files, folders or workdirs of theorems to leave out, as the benchmarks always are.

    Returns:
      Records with `prompt`, `typed`, `logic`, `question`, `min_lines` and a shortest `proof`.
    """
    least, most = lines
    calculus_of(logic)
    if not 0 < n <= MAX_TASKS:
        raise InputError(f"n: {n} is not between 1 and {MAX_TASKS:,}")
    if not FEWEST_LINES <= least <= most <= MOST_LINES:
        raise InputError(f"lines: {least} to {most} is not within {FEWEST_LINES} to {MOST_LINES}")
    files = [exclude] if isinstance(exclude, str | os.PathLike) else exclude
    data = DataSettings(logic=logic, exclude=",".join(map(str, files)), atoms=6, reductio=True)
    wanted = collections.Counter(itertools.islice(itertools.cycle(range(least, most + 1)), n))
    draw = functools.partial(_batch, data, read_user_data(data).exclusion, range(least, most + 1))
    seeds = ((f"tasks {seed} {at}",) for at in itertools.count())
    with workers.processes() as pool:
        # For a few tasks, starting the workers would take longer than the work.
        batches = workers.in_order(pool, draw, seeds) if n > 200 else itertools.starmap(draw, seeds)
        found = list(_chosen(batches, wanted))
    random.Random(f"tasks {seed}").shuffle(found)
    return [{"name": f"task_{seed}_{at}"} | task for at, task in enumerate(found)]


def reward(completions: Iterable[Any], tasks: Iterable[Record | str]) -> list[float]:
    """For each completion, 1 if it holds a right proof of its task and otherwise 0.

    A completion is a text, or chat messages of which the assistant's last is read. Whatever it
    holds, this never raises. One that has no readable task gets 0.
    """
    listed = itertools.chain(tasks, itertools.repeat(None))
    return [float(_is_right(*pair)) for pair in zip(completions, listed, strict=False)]


def _is_right(completion: Any, task: Any) -> bool:
    try:
        problem = to_problem(task)
        calculus = calculus_of(str(problem.record.get("logic", "classical")))
    except InputError:
        return False
    return bool(problem.sequent and judge_written(problem.sequent, _text(completion), calculus).ok)


def _text(completion: Any) -> str:
    """The text of a completion, of a message, or of the parts of a message's content."""
    if isinstance(completion, dict):
        return _text(completion.get("content", completion.get("text")))
    if not isinstance(completion, list | tuple):
        return completion if isinstance(completion, str) else ""
    roles = [item.get("role") if isinstance(item, dict) else None for item in completion]
    if any(roles):
        replies = [
            item for item, role in zip(completion, roles, strict=True) if role == "assistant"
        ]
        return _text(replies[-1:] and replies[-1])
    return "".join(map(_text, completion))


def _batch(
    data: DataSettings, exclusion: Exclusion, lengths: range, seed: str
) -> list[tuple[str, Record]]:
    """Some theorems whose shortest proofs have those lengths, each with its key."""
    found = []
    for sequent in candidates(random.Random(seed), data, lengths):
        if exclusion.matches(sequent):
            continue
        proof = shortest(sequent, work=WORK, most=lengths[-1], calculus=data.calculus).proof
        if len(proof) in lengths and len(proof) > len(sequent.premises) + 1:
            task = {"prompt": sequent.prompt, "typed": pretty_sequent(sequent), "logic": data.logic}
            answer = {"min_lines": len(proof), "proof": proof_text(proof)}
            asked = {"question": question(sequent, data.calculus)}
            found.append((theorem_key(sequent), task | asked | answer))
    return found


def _chosen(
    batches: Iterable[list[tuple[str, Record]]], wanted: collections.Counter[int]
) -> Iterator[Record]:
    keys, idle = set(), 0
    for batch in batches:
        idle += 1
        for key, task in batch:
            if wanted[task["min_lines"]] and key not in keys:
                keys.add(key)
                wanted[task["min_lines"]] -= 1
                idle = 0
                yield task
        if not wanted.total():
            return
        if idle == _PATIENCE:
            raise InputError(f"lines: too few theorems of {max(+wanted)} lines could be certified")
