"""What each mode does with its flags. Each returns the exit status."""

import collections
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import natded
from natded import hosts
from natded.errors import InputError
from natded.logic.shortest import SPACE
from natded.messages import say
from natded.records import (
    Record,
    Source,
    expanded,
    replacing,
    to_problem,
    write_json,
    write_records,
)

Flags = dict[str, Any]

_SHOWN_REJECTIONS = 20
_HOSTS = ("coordinator", "hosts", "host")


class Mode(NamedTuple):
    run: Callable[[Flags], int]
    required: tuple[str, ...]
    optional: tuple[str, ...]
    purpose: str
    example: str


def _run_arguments(flags: Flags) -> tuple[Any, str | None]:
    workdirs = flags["workdir"] or [None]
    if len(workdirs) > 1:
        raise InputError(f"--mode={flags['mode']} takes one --workdir")
    config = natded.load_config(flags["config"], flags["overrides"])
    if any(flags[name] is not None for name in _HOSTS):
        if missing := [name for name in _HOSTS if flags[name] is None]:
            raise InputError(f"a run on several hosts also needs --{missing[0]}")
        hosts.join(*(flags[name] for name in _HOSTS))
    return config, workdirs[0]


def _generate(flags: Flags) -> int:
    arguments = _run_arguments(flags)
    natded.generate(*arguments)
    return 0


def _train(flags: Flags) -> int:
    config, root = _run_arguments(flags)
    getattr(natded, flags["mode"])(config, root)

    from natded.cli.tables import print_run  # noqa: PLC0415

    print_run(config.name, root)
    return 0


def _sweep(flags: Flags) -> int:
    summary = natded.sweep(*_run_arguments(flags))

    from natded.cli.tables import print_sweep  # noqa: PLC0415

    print_sweep(summary)
    return int(bool(summary["failed"]))


def _temperature(flags: Flags) -> float | None:
    if flags["greedy"] and flags["temperature"]:
        raise InputError("--greedy and --temperature exclude each other")
    if flags["greedy"] is None or flags["temperature"] is not None:
        return flags["temperature"]  # type: ignore[no-any-return]
    return 0.0 if flags["greedy"] else 1.0


def _prove(flags: Flags) -> int:
    temperature = _temperature(flags) or 0.0
    _show(
        flags,
        natded.prove(flags["ckpt"], _theorems(flags), temperature=temperature, seed=flags["seed"]),
    )
    return 0


def _evaluate(flags: Flags) -> int:
    options = {"k": flags["k"], "temperature": _temperature(flags), "seed": flags["seed"]}
    result = natded.evaluate(flags["ckpt"], _theorems(flags), **options)
    if flags["out"]:
        write_json(flags["out"], result)
    if flags["out"] != "-":
        from natded.cli.tables import print_evaluation  # noqa: PLC0415

        print_evaluation(result)
    return 0


def _verify(flags: Flags) -> int:
    counts: collections.Counter[bool] = collections.Counter()
    rejections: list[str] = []

    def counted() -> Iterator[Record]:
        for number, record in enumerate(natded.verify(flags["in"]), 1):
            counts[record["ok"]] += 1
            if not record["ok"] and len(rejections) < _SHOWN_REJECTIONS:
                rejections.append(f"{record.get('name', f'record {number}')}: {record['reason']}")
            yield record

    write_records(flags["out"] or "-", counted())
    for rejection in rejections:
        say(rejection[:300])
    say(f"{counts[True]} accepted, {counts[False]} rejected")
    return int(counts[False] > 0)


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


def _solve(flags: Flags) -> int:
    given = {"model": flags["ckpt"], "seconds": flags["seconds"], "constants": flags["constants"]}
    options = {name: value for name, value in given.items() if value is not None}
    answers = list(natded.solve_all(_theorems(flags), **options))
    _show(flags, answers)
    if flags["in"]:
        kinds = (a.get("by") or ("refused" if "reason" in a else "invalid") for a in answers)
        say(", ".join(f"{n} {kind}" for kind, n in collections.Counter(kinds).most_common()))
    return int(not all(answer.get("proof") for answer in answers))


def _shortest(flags: Flags) -> int:
    options = {} if flags["seconds"] is None else {"seconds": flags["seconds"]}
    answers = list(natded.shortest(_theorems(flags), constants=flags["constants"], **options))
    _show(flags, answers)
    closed = sum(bool(answer["proof"]) and answer["lower"] == answer["upper"] for answer in answers)
    say(f"{closed} of {len(answers)} closed. {SPACE}")
    return 0


def _export(flags: Flags) -> int:
    text, unproved, rejected = natded.export(flags["in"], flags["to"])
    with replacing(flags["out"] or "-") as file:
        file.write(text)
    for left_out in [*rejected, *(f"{name}: no proof" for name in unproved)][:_SHOWN_REJECTIONS]:
        say(left_out[:300])
    if rejected or unproved:
        say(f"Left out: {len(rejected)} rejected, and {len(unproved)} with no proof")
    return int(bool(rejected))


def _report(flags: Flags) -> int:
    roots = [
        root
        for entry in flags["workdir"]
        for root in ([entry] if expanded(entry).exists() else entry.split(","))
    ]
    natded.report(*roots, out=flags["out"])
    return 0


_SAMPLING = ("theorem", "in", "out", "greedy", "temperature", "seed")
_RUN = ("workdir", *_HOSTS)
MODES = {
    "train": Mode(
        _train,
        ("config",),
        _RUN,
        "Generates, pretrains, evaluates and reports. Resumes what the workdir holds.",
        "--config=nope --config.seed=1 --workdir=runs/nope1",
    ),
    "expert_iter": Mode(
        _train,
        ("config",),
        _RUN,
        "Expert iteration or GRPO beside its controls. Pretrains first if need be.",
        "--config=nope:smoke",
    ),
    "generate": Mode(_generate, ("config",), _RUN, "Writes the data only.", "--config=nope"),
    "prove": Mode(
        _prove,
        ("ckpt",),
        _SAMPLING,
        "Writes one raw attempt per theorem.",
        "--ckpt=compact --in=theorems.jsonl --out=attempts.jsonl",
    ),
    "eval": Mode(
        _evaluate,
        ("ckpt",),
        (*_SAMPLING, "k"),
        "Solve rates by length, with intervals and kinds of error.",
        "--ckpt=runs/nope --in=runs/nope/data/transfer.jsonl --k=8",
    ),
    "verify": Mode(
        _verify,
        ("in",),
        ("out",),
        "Checks proofs. Exits with 1 if any is rejected.",
        "--in=attempts.jsonl --out=checked.jsonl",
    ),
    "solve": Mode(
        _solve,
        (),
        ("theorem", "in", "out", "ckpt", "seconds", "constants"),
        "A checked proof or a countermodel. Exits with 1 unless all are proved.",
        '--theorem="p -> q, ~q |- ~p"',
    ),
    "shortest": Mode(
        _shortest,
        (),
        ("theorem", "in", "out", "seconds", "constants"),
        "The shortest proof, or bounds on its length if time runs out.",
        "--in=theorems.jsonl --out=shortest.jsonl --seconds=10",
    ),
    "export": Mode(
        _export,
        ("to", "in"),
        ("out",),
        "Writes the checked proofs as one document. Exits with 1 if any is rejected.",
        "--to=lean --in=solved.jsonl --out=Proofs.lean",
    ),
    "sweep": Mode(
        _sweep,
        ("config",),
        ("workdir",),
        "Runs a grid of settings and seeds, and resumes. Exits with 1 if a run failed.",
        '--config=nope:smoke --config.sweep.grid="model.positions=nope,rope"',
    ),
    "report": Mode(
        _report,
        ("workdir",),
        ("out",),
        "Rebuilds a run's page, or compares several runs.",
        "--workdir=runs/nope --workdir=runs/rope",
    ),
}
