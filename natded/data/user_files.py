"""A researcher's own proofs, targets and evaluation sets, read and checked."""

import dataclasses
import functools
import hashlib
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from natded.data.exclusion import Exclusion
from natded.data.records import Problem, problems_of, read_records
from natded.errors import InputError, LimitError
from natded.files import Record, expanded, read_json
from natded.logic.calculus import CLASSICAL
from natded.logic.checker import judge
from natded.logic.formula import LETTER_F
from natded.logic.notation.sequents import with_constants
from natded.logic.proof import proof_text
from natded.logic.sequent import Sequent, parse_prompt
from natded.messages import say
from natded.settings import DataSettings, listed
from natded.shipped import HASHES
from natded.versions import is_version_1
from natded.workdir import FILE_KEYS, Inputs, Workdir

_VALIDITY_SECONDS = 10.0
_DOCUMENTS = ("*.md", "README*", "LICEN[CS]E*")
_KEPT_FIELDS = ("name", "prompt", "min_lines", "min_lines_ub", "gen_lines")


class UserData(NamedTuple):
    """All that a run reads from outside its workdir.

    Attributes:
      proofs: Pretraining proofs, if the run has its own.
      targets: RL targets, if the run has its own.
      evaluations: Each evaluation set, by the name of its split.
      exclusion: What must not be trained on or posed, the evaluation sets included.
      inputs: A digest of each file that these came from.
    """

    proofs: list[Record]
    targets: list[Record]
    evaluations: dict[str, list[Record]]
    exclusion: Exclusion
    inputs: Inputs


def read_user_data(data: DataSettings) -> UserData:
    proofs = {f: [_proof(*p, data) for p in _problems(f)] for f in listed(data.proof_files)}
    targets = {f: [_theorem(*p, data) for p in _problems(f)] for f in listed(data.target_files)}
    tests = {f: [_theorem(*p, data) for p in _problems(f)] for f in listed(data.eval_files)}
    excluded = {str(f): excluded_by(f) for entry in listed(data.exclude) for f in files_in(entry)}
    evaluations: dict[str, list[Record]] = {}
    for entry in listed(data.eval_files):
        if (split := f"eval_{Path(entry).stem}") in evaluations:
            raise InputError(f"data.eval_files: two files are named {Path(entry).stem}")
        evaluations[split] = tests[entry]
    hashes = HASHES.read_text().split() if data.exclude_benchmarks else []
    barred = itertools.chain(*excluded.values(), *tests.values())
    by_setting = zip(FILE_KEYS, (excluded, proofs, targets, tests), strict=True)
    return UserData(
        list(itertools.chain(*proofs.values())),
        list(itertools.chain(*targets.values())),
        evaluations,
        Exclusion((parse_prompt(record["prompt"]) for record in barred), hashes),
        {key: {name: _digest(files[name]) for name in files} for key, files in by_setting},
    )


def check_version_1_inputs(workdir: Workdir, data: DataSettings) -> None:
    """Such a workdir has no digest for each file, so the files are compared with its data."""
    if not (workdir.config.is_file() and workdir.data("train").is_file()):
        return
    old = workdir.settings().data
    if not is_version_1(read_json(workdir.config)):
        return
    own = read_user_data(dataclasses.replace(data, exclude_benchmarks=False))

    def prompts(records: list[Record]) -> set[str]:
        return {record["prompt"] for record in records}

    @functools.cache
    def stored(split: str) -> set[str]:
        return prompts(read_records(workdir.data(split))) if workdir.data(split).exists() else set()

    trained = map(parse_prompt, stored("train") | stored("rl_targets") | stored("harvest"))
    tests = {frozenset(stored(split)) for split in workdir.evaluations()}
    changed = {
        "proof_files": (old.proof_files or own.proofs) and stored("train") - prompts(own.proofs),
        "target_files": (old.target_files or own.targets)
        and stored("rl_targets") - prompts(own.targets),
        "eval_files": tests != {frozenset(prompts(test)) for test in own.evaluations.values()},
        "exclude": own.exclusion.hashes and any(map(own.exclusion.matches, trained)),
    }
    for name in filter(changed.get, changed):
        files = getattr(data, name) or "no file"
        raise InputError(f"{workdir.root} was made with other theorems than data.{name}: {files}")


def files_in(entry: str) -> list[Path]:
    """A file, a workdir's theorems, or the files in a folder but for documents and hidden ones."""
    path = expanded(entry)
    if Workdir(path).exists():
        files = [f for f in path.glob("data/*.jsonl") if f != Workdir(path).data("lineage")]
    elif path.is_dir():
        found = (Path(d, name) for d, _, names in os.walk(path, followlinks=True) for name in names)
        shown = (f for f in found if "/." not in f"/{f.relative_to(path).as_posix()}")
        files = [f for f in shown if f.is_file() and not any(map(f.match, _DOCUMENTS))]
    else:
        files = [path] * path.exists()
    if not files:
        raise InputError(f"data.exclude: {entry} is not a file, or a folder with theorems")
    return sorted(files)


def excluded_by(file: Path) -> list[Record]:
    """The valid sequents of a file. With premises added, an invalid one could match anything."""
    theorems, invalid = [], 0
    for problem in problems_of(file):
        # A theorem past the limits is far larger than any that is generated.
        if problem.sequent:
            constants = with_constants(problem.sequent) if problem.is_typed else problem.sequent
            readings = dict.fromkeys([problem.sequent, constants])
            valid = [{"prompt": sequent.prompt} for sequent in readings if _may_be_valid(sequent)]
            theorems += valid
            invalid += not valid
    if invalid or not theorems:
        say(f"{file}: {len(theorems):,} to exclude, and {invalid:,} sequents are invalid")
    return theorems


def _may_be_valid(sequent: Sequent) -> bool:
    try:
        return CLASSICAL.countermodel(sequent, _VALIDITY_SECONDS) is None
    except LimitError:
        return True


def _digest(records: list[Record]) -> str:
    """Names are left out, since a text file's are its line numbers."""
    contents = [{field: r[field] for field in r if field != "name"} for r in records]
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()


def _problems(file: str) -> Iterator[tuple[Problem, Sequent]]:
    problem = None
    for problem in problems_of(Path(file)):
        if problem.sequent is None:
            raise InputError(f"{problem.place}: {problem.refusal}")
        yield problem, problem.sequent
    if problem is None:
        raise InputError(f"{file}: holds no theorem")


def _theorem(problem: Problem, sequent: Sequent, data: DataSettings) -> Record:
    if (refuting := CLASSICAL.countermodel(sequent, _VALIDITY_SECONDS)) is not None:
        hint = "; a typed F is a letter, so write false for falsum" * (LETTER_F in refuting)
        raise InputError(f"{problem.place}: not valid; it fails at {json.dumps(refuting)}{hint}")
    if not data.calculus.is_classical and data.calculus.countermodel(sequent, _VALIDITY_SECONDS):
        raise InputError(f"{problem.place}: valid in classical logic, but not in {data.logic}")
    record = problem.record | {"prompt": sequent.prompt}
    return {field: record[field] for field in _KEPT_FIELDS if field in record}


def _proof(problem: Problem, sequent: Sequent, data: DataSettings) -> Record:
    if not problem.attempt.strip():
        raise InputError(f"{problem.place}: the record has no proof")
    verdict = judge(sequent, problem.attempt, data.calculus)
    if not verdict.ok:
        raise InputError(f"{problem.place}: the proof is wrong: {verdict.reason}")
    if (lines := len(verdict.proof)) > (cap := data.cap):
        raise InputError(f"{problem.place}: the proof has {lines} lines, and data.cap is {cap}")
    named = {"name": problem.record["name"]} if "name" in problem.record else {}
    record = {"prompt": sequent.prompt, "proof": proof_text(verdict.proof), "gen_lines": lines}
    return named | record
