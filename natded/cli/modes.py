"""What each mode does with its flags.

Each function returns the exit status. Its docstring, a purpose and an example, is its help.
"""

import collections
import itertools
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import natded
from natded import hosts
from natded.cli.tables import print_evaluation, print_sweep
from natded.data.records import Source, text_of, to_problem
from natded.errors import InputError
from natded.files import Record, expanded, replacing, write_json, write_records
from natded.messages import say
from natded.search.shortest import SPACE

Flags = dict[str, Any]

_SHOWN_REJECTIONS = 20
_HOSTS = ("coordinator", "hosts", "host")
_RUN = " ".join(["workdir", *_HOSTS])
_SAMPLING = "theorem in out greedy temperature seed logic"
_SOLVING = "theorem in out seconds constants logic"


def train(flags: Flags) -> int:
    """Generates, pretrains, evaluates and reports. Resumes what the workdir holds.

    --config=nope --config.seed=1 --workdir=runs/nope1
    """
    config, root = _run_arguments(flags)
    getattr(natded, flags["mode"])(config, root)
    if not flags["host"]:
        from natded.api.reports import printed  # noqa: PLC0415

        print(printed(config.name, root))
    return 0


def expert_iter(flags: Flags) -> int:
    """Expert iteration or GRPO beside its controls. Pretrains first if need be.

    --config=nope:smoke
    """
    return train(flags)


def generate(flags: Flags) -> int:
    """Writes the data only.

    --config=nope
    """
    natded.generate(*_run_arguments(flags))
    return 0


def prove(flags: Flags) -> int:
    """Writes one raw attempt per theorem.

    --ckpt=compact --in=theorems.jsonl --out=attempts.jsonl
    """
    options = {"temperature": _temperature(flags) or 0.0, **_given(flags, "seed", "logic")}
    _show(flags, natded.prove(flags["ckpt"], _theorems(flags), **options))
    return 0


def evaluate(flags: Flags) -> int:
    """Solve rates by length, with intervals and kinds of error.

    --ckpt=runs/nope --in=runs/nope/data/transfer.jsonl --k=8
    """
    options = {"temperature": _temperature(flags), **_given(flags, "k", "seed", "logic")}
    result = natded.evaluate(flags["ckpt"], _theorems(flags), **options)
    if flags["out"]:
        write_json(flags["out"], result)
    if flags["out"] != "-":
        print_evaluation(result)
    return 0


def verify(flags: Flags) -> int:
    """Checks proofs, public or written. Exits with 1 if any is rejected.

    --in=attempts.jsonl --out=checked.jsonl
    """
    if flags["theorem"] or flags["proof"]:
        if flags["in"] or not (flags["theorem"] and flags["proof"]):
            raise InputError("--mode=verify needs either --in, or --theorem and --proof")
        answer = natded.check(flags["theorem"], text_of(flags["proof"]), **_given(flags, "logic"))
        _show(flags, [answer])
        return int(not answer["ok"])
    counts: collections.Counter[bool] = collections.Counter()
    rejections: list[str] = []

    def counted() -> Iterator[Record]:
        for number, record in enumerate(
            natded.verify(_theorems(flags), **_given(flags, "logic")), 1
        ):
            counts[record["ok"]] += 1
            if not record["ok"] and len(rejections) < _SHOWN_REJECTIONS:
                rejections.append(f"{record.get('name', f'record {number}')}: {record['reason']}")
            yield record

    write_records(flags["out"] or "-", counted())
    for rejection in rejections:
        say(rejection[:300])
    say(f"{counts[True]} accepted, {counts[False]} rejected")
    return int(counts[False] > 0)


def solve(flags: Flags) -> int:
    """A checked proof or a countermodel. Exits with 1 unless all are proved.

    --theorem="p -> q, ~q |- ~p"
    """
    answers = list(natded.solve_all(_theorems(flags), **_solving_options(flags)))
    _show(flags, answers)
    if flags["in"]:
        kinds = (a.get("by") or ("refused" if "reason" in a else "invalid") for a in answers)
        say(", ".join(f"{n} {kind}" for kind, n in collections.Counter(kinds).most_common()))
    return int(not all(answer.get("proof") for answer in answers))


def shortest(flags: Flags) -> int:
    """The shortest proof, or bounds on its length if time runs out.

    --in=theorems.jsonl --out=shortest.jsonl --seconds=10
    """
    answers = list(natded.shortest(_theorems(flags), **_solving_options(flags)))
    _show(flags, answers)
    closed = sum(bool(answer["proof"]) and answer["lower"] == answer["upper"] for answer in answers)
    say(f"{closed} of {len(answers)} closed. {SPACE}")
    return 0


def export(flags: Flags) -> int:
    """Writes checked proofs as one document, or a model. Exits with 1 if any is rejected.

    --to=lean --in=solved.jsonl --out=Proofs.lean
    """
    needed = {"ckpt", "out"} if flags["to"] == "transformers" else {"in"}
    if needed - {"out"} != _given(flags, "in", "ckpt").keys() or not all(map(flags.get, needed)):
        raise InputError("--mode=export needs --in, or else --to=transformers, --ckpt and --out")
    if flags["ckpt"]:
        natded.export_model(flags["ckpt"], flags["out"])
        return 0
    text, unproved, rejected = natded.export(flags["in"], flags["to"])
    with replacing(flags["out"] or "-") as file:
        file.write(text)
    for left_out in [*rejected, *(f"{name}: no proof" for name in unproved)][:_SHOWN_REJECTIONS]:
        say(left_out[:300])
    if rejected or unproved:
        say(f"Left out: {len(rejected)} rejected, and {len(unproved)} with no proof")
    return int(bool(rejected))


def tasks(flags: Flags) -> int:
    """Fresh theorems of certified length, each with a question for any model.

    --n=1000 --lines=7-12 --out=tasks.jsonl
    """
    options = _given(flags, "seed", "logic", "exclude")
    if flags["lines"]:
        if not (found := re.fullmatch(r"([0-9]{1,9})(?:[-,]([0-9]{1,9}))?", flags["lines"])):
            raise InputError(f"--lines={flags['lines']}: write one number, or two as in 7-12")
        options["lines"] = int(found[1]), int(found[2] or found[1])
    write_records(flags["out"] or "-", natded.tasks(flags["n"], **options))
    return 0


def sweep(flags: Flags) -> int:
    """Runs a grid of settings and seeds, and resumes. Exits with 1 if a run failed.

    --config=nope:smoke --config.sweep.grid="model.positions=nope,rope"
    """
    summary = natded.sweep(*_run_arguments(flags))
    print_sweep(summary)
    return int(bool(summary["failed"]))


def report(flags: Flags) -> int:
    """Rebuilds a run's page, or compares several runs.

    --workdir=runs/nope --workdir=runs/rope
    """
    named = ([w] if expanded(w).exists() else w.split(",") for w in flags["workdir"])
    natded.report(*itertools.chain(*named), out=flags["out"])
    return 0


# For each mode: its function, the flags that it needs, and those that it may take.
MODES: dict[str, tuple[Callable[[Flags], int], str, str]] = {
    "train": (train, "config", _RUN),
    "expert_iter": (expert_iter, "config", _RUN),
    "generate": (generate, "config", _RUN),
    "prove": (prove, "ckpt", _SAMPLING),
    "eval": (evaluate, "ckpt", f"{_SAMPLING} k"),
    "verify": (verify, "", "theorem proof in out logic"),
    "solve": (solve, "", f"{_SOLVING} ckpt"),
    "shortest": (shortest, "", _SOLVING),
    "export": (export, "to", "in ckpt out"),
    "tasks": (tasks, "n", "lines seed logic exclude out"),
    "sweep": (sweep, "config", "workdir"),
    "report": (report, "workdir", "out"),
}


def _given(flags: Flags, *names: str) -> dict[str, Any]:
    return {name: flags[name] for name in names if flags[name] is not None}


def _solving_options(flags: Flags) -> dict[str, Any]:
    return _given(flags | {"model": flags["ckpt"]}, "model", "seconds", "constants", "logic")


def _run_arguments(flags: Flags) -> tuple[Any, str | None]:
    workdirs = flags["workdir"] or [None]
    if len(workdirs) > 1:
        raise InputError(f"--mode={flags['mode']} takes one --workdir")
    from natded.config import load_config, with_flags  # noqa: PLC0415

    config = with_flags(load_config(flags["config"]), flags["overrides"])
    if any(flags[name] is not None for name in _HOSTS):
        if missing := [name for name in _HOSTS if flags[name] is None]:
            raise InputError(f"a run on several hosts also needs --{missing[0]}")
        hosts.join(*(flags[name] for name in _HOSTS))
    return config, workdirs[0]


def _temperature(flags: Flags) -> float | None:
    if flags["greedy"] and flags["temperature"]:
        raise InputError("--greedy and --temperature exclude each other")
    if flags["greedy"] is None or flags["temperature"] is not None:
        return flags["temperature"]  # type: ignore[no-any-return]
    return 0.0 if flags["greedy"] else 1.0


def _theorems(flags: Flags) -> Source:
    if bool(flags["theorem"]) == bool(flags["in"]):
        raise InputError(f"--mode={flags['mode']} needs either --theorem or --in")
    if flags["theorem"]:
        to_problem(flags["theorem"])  # A fault in it needs no place but its column.
    return flags["in"] or [flags["theorem"]]


def _show(flags: Flags, answers: list[Record]) -> None:
    """A terminal gets a typed theorem's answer drawn. All else gets records."""
    if flags["theorem"] and not flags["out"] and sys.stdout.isatty():
        print(natded.draw(answers[0]))
    else:
        write_records(flags["out"] or "-", answers)
