"""A researcher's own proofs, targets and evaluation sets, read and checked."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from natded.errors import InputError
from natded.logic.checker import judge
from natded.logic.exclusion import Exclusion
from natded.logic.proof import proof_text
from natded.logic.sequent import Sequent, parse_prompt
from natded.logic.validity import countermodel
from natded.records import Problem, Record, problems_of
from natded.settings import DataSettings, listed
from natded.shipped import HASHES

_VALIDITY_SECONDS = 10.0
_KEPT_FIELDS = ("name", "prompt", "min_lines", "min_lines_ub", "gen_lines")


class OwnData(NamedTuple):
    """All that a run reads from outside its workdir.

    Attributes:
      proofs: Pretraining proofs, if the run has its own.
      targets: RL targets, if the run has its own.
      evaluations: Each evaluation set, by the name of its split.
      exclusion: What must not be trained on or posed, the evaluation sets included.
    """

    proofs: list[Record]
    targets: list[Record]
    evaluations: dict[str, list[Record]]
    exclusion: Exclusion

    @property
    def digest(self) -> str:
        own = json.dumps(self[:3]) if any(self[:3]) else ""
        return hashlib.sha256((self.exclusion.text + own).encode()).hexdigest()


def read_own_data(data: DataSettings) -> OwnData:
    evaluations: dict[str, list[Record]] = {}
    for entry in listed(data.eval_files):
        if (split := f"eval_{Path(entry).stem}") in evaluations:
            raise InputError(f"data.eval_files: two files are named {Path(entry).stem}")
        evaluations[split] = [_theorem(*found) for found in _problems(entry)]
    posed = (parse_prompt(r["prompt"]) for records in evaluations.values() for r in records)
    return OwnData(
        [_proof(*found, data.cap) for found in _problems(data.proof_files)],
        [_theorem(*found) for found in _problems(data.target_files)],
        evaluations,
        load_exclusion(data).including(posed),
    )


def load_exclusion(data: DataSettings) -> Exclusion:
    """The theorems of `data.exclude`, and by default those of the benchmarks."""
    hashes = HASHES.read_text() if data.exclude_benchmarks else ""
    exclusion = Exclusion(frozenset(hashes.split()))
    for entry in listed(data.exclude):
        path = Path(entry).expanduser()
        files = sorted(path.rglob("*.[jJ][sS][oO][nN][lL]")) if path.is_dir() else [path]
        if not path.exists() or not files:
            raise InputError(f"data.exclude: {entry} is not a file, or a folder with .jsonl files")
        problems = (problem for file in files for problem in problems_of(file))
        # A theorem past the limits is far larger than any that is generated.
        exclusion = exclusion.including(p.sequent for p in problems if p.sequent)
    return exclusion


def _problems(entries: str) -> Iterator[tuple[Problem, Sequent]]:
    for entry in listed(entries):
        problem = None
        for problem in problems_of(Path(entry).expanduser()):
            if problem.sequent is None:
                raise InputError(f"{problem.place}: {problem.refusal}")
            yield problem, problem.sequent
        if problem is None:
            raise InputError(f"{entry}: holds no theorem")


def _theorem(problem: Problem, sequent: Sequent) -> Record:
    if (refuting := countermodel(sequent, _VALIDITY_SECONDS)) is not None:
        raise InputError(f"{problem.place}: not valid; a countermodel is {json.dumps(refuting)}")
    record = problem.record | {"prompt": sequent.prompt}
    return {field: record[field] for field in _KEPT_FIELDS if field in record}


def _proof(problem: Problem, sequent: Sequent, cap: int) -> Record:
    if not problem.attempt.strip():
        raise InputError(f"{problem.place}: the record has no proof")
    verdict = judge(sequent, problem.attempt)
    if not verdict.ok:
        raise InputError(f"{problem.place}: the proof is wrong: {verdict.reason}")
    if (lines := len(verdict.proof)) > cap:
        raise InputError(f"{problem.place}: the proof has {lines} lines, and data.cap is {cap}")
    named = {"name": problem.record["name"]} if "name" in problem.record else {}
    return named | {
        "prompt": sequent.prompt,
        "proof": proof_text(verdict.proof),
        "gen_lines": lines,
    }
