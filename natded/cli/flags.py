"""The command line."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from absl import flags

from natded.errors import InputError

_OVERRIDE = re.compile(r"--?config\.([^=]*)(?:=(.*))?", re.DOTALL)


# For each flag: how absl defines it, its default, its meaning and an example of its value.
FLAGS: dict[str, tuple[Any, Any, str, str]] = {
    "config": (
        flags.DEFINE_string,
        None,
        "A config file or shipped name, and a variant",
        "nope:smoke",
    ),
    "workdir": (
        flags.DEFINE_multi_string,
        None,
        "A run's folder. A report takes several",
        "runs/a",
    ),
    "ckpt": (
        flags.DEFINE_string,
        None,
        "A workdir, a stage, a model file or a shipped name",
        "stepwise",
    ),
    "theorem": (flags.DEFINE_string, None, "A typed sequent", '"p & q |- q"'),
    "in": (
        flags.DEFINE_string,
        None,
        "JSON Lines, or a sequent per line. - is standard input",
        "a.txt",
    ),
    "out": (flags.DEFINE_string, None, "The file to write. - is standard output", "b.jsonl"),
    "to": (flags.DEFINE_string, None, "What to export: fitch, latex or lean", "latex"),
    "greedy": (flags.DEFINE_bool, None, "Take the likeliest step each time", ""),
    "temperature": (flags.DEFINE_float, None, "Sample at this temperature", "0.8"),
    "seed": (flags.DEFINE_integer, 0, "The seed of sampling", "1"),
    "k": (flags.DEFINE_integer, 1, "Attempts per theorem", "32"),
    "seconds": (flags.DEFINE_float, None, "The time limit per theorem", "10"),
    "constants": (
        flags.DEFINE_bool,
        None,
        "A typed F and T are false and true. --noconstants: letters",
        "",
    ),
    "coordinator": (flags.DEFINE_string, None, "The first of several hosts", "127.0.0.1:7000"),
    "hosts": (flags.DEFINE_integer, None, "How many hosts make the run", "2"),
    "host": (flags.DEFINE_integer, None, "This host's number, from 0", "1"),
}


def define_flags(modes: Collection[str]) -> flags.FlagValues:
    values = flags.FlagValues()
    values.set_gnu_getopt()
    flags.DEFINE_enum("mode", "train", list(modes), "What to do", flag_values=values)
    flags.DEFINE_bool("help", False, "Show this text", short_name="h", flag_values=values)
    for name, (define, default, meaning, _) in FLAGS.items():
        define(name, default, meaning, flag_values=values)
    return values


def parse_flags(values: flags.FlagValues, arguments: Sequence[str]) -> dict[str, str]:
    """Fills in `values`, and returns each `--config.key=value` by its key."""
    overrides, others = {}, ["natded"]
    remaining = iter(arguments)
    for argument in remaining:
        if found := _OVERRIDE.fullmatch(argument):
            key, value = found.groups()
            if value is None and (value := next(remaining, None)) is None:
                raise InputError(f"{argument} needs a value")
            overrides[key] = value
        else:
            others.append(argument)
    try:
        stray = values(others)[1:]
    except flags.Error as error:
        raise InputError(str(error)) from None
    if stray:
        raise InputError(f"{stray[0]}: not a flag; flags are written --name=value")
    for name in values:
        if values[name].value in ("", [""]):
            raise InputError(f"--{name} is empty")
    return overrides
