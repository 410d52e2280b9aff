"""The command line."""

from collections.abc import Collection, Sequence
from typing import Any

from absl import flags

from natded.errors import InputError

_TEXT, _SWITCH, _WHOLE = flags.DEFINE_string, flags.DEFINE_bool, flags.DEFINE_integer

# For each flag: how absl defines it, its default, its meaning and an example of its value.
FLAGS: dict[str, tuple[Any, Any, str, str]] = {
    "config": (_TEXT, None, "A config file or shipped name, and a variant", "nope:smoke"),
    "workdir": (flags.DEFINE_multi_string, None, "A run's folder. A report takes several", "run"),
    "ckpt": (
        _TEXT,
        None,
        "A workdir, a stage, a model file, a shipped name or a control",
        "stepwise",
    ),
    "theorem": (_TEXT, None, "A typed sequent", '"p & q |- q"'),
    "in": (_TEXT, None, "JSON Lines, or a sheet of sequents. - is standard input", "a.txt"),
    "proof": (_TEXT, None, "A file with a written proof of --theorem", "answer.txt"),
    "out": (_TEXT, None, "The file to write. - is standard output", "b.jsonl"),
    "to": (_TEXT, None, "What to export: fitch, latex, lean or transformers", "latex"),
    "greedy": (_SWITCH, None, "Take the likeliest step each time", ""),
    "temperature": (flags.DEFINE_float, None, "Sample at this temperature", "0.8"),
    "seed": (_WHOLE, 0, "The seed of sampling or of tasks", "1"),
    "k": (_WHOLE, 1, "Attempts per theorem", "32"),
    "n": (_WHOLE, None, "How many tasks", "1000"),
    "lines": (_TEXT, None, "The least and most lines of their shortest proofs", "7-12"),
    "exclude": (_TEXT, None, "Files, folders or workdirs of theorems to leave out", "exam.txt"),
    "seconds": (flags.DEFINE_float, None, "The time limit per theorem", "10"),
    "constants": (_SWITCH, None, "Typed F and T are false and true. --noconstants: letters", ""),
    "logic": (_TEXT, None, "classical, or intuitionistic, which has no DN", "intuitionistic"),
    "coordinator": (_TEXT, None, "The first of several hosts", "127.0.0.1:7000"),
    "hosts": (_WHOLE, None, "How many hosts make the run", "2"),
    "host": (_WHOLE, None, "This host's number, from 0", "1"),
}


def define_flags(modes: Collection[str]) -> flags.FlagValues:
    values = flags.FlagValues()
    values.set_gnu_getopt()
    flags.DEFINE_enum("mode", "train", list(modes), "What to do", flag_values=values)
    flags.DEFINE_bool("help", False, "Show this text", short_name="h", flag_values=values)
    for name, (define, default, meaning, _) in FLAGS.items():
        define(name, default, meaning, flag_values=values)
    return values


def parse_flags(values: flags.FlagValues, arguments: Sequence[str]) -> list[str]:
    """Fills in `values`, and returns the rest, which override the settings of a config."""
    try:
        rest: list[str] = values(["natded", *arguments], known_only=True)[1:]
    except flags.Error as error:
        raise InputError(str(error)) from None
    if rest and not rest[0].lstrip("-").startswith(("config.", "noconfig.")):
        raise InputError(f"{rest[0]}: no such flag; --help lists them")
    for name in values:
        if values[name].value in ("", [""]):
            raise InputError(f"--{name} is empty")
    return rest
