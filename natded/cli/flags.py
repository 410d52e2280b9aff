"""The command line."""

import re
from collections.abc import Collection, Sequence

from absl import flags

from natded.errors import InputError

_OVERRIDE = re.compile(r"--?config\.([^=]*)(?:=(.*))?", re.DOTALL)


def define_flags(modes: Collection[str]) -> flags.FlagValues:
    values = flags.FlagValues()
    values.set_gnu_getopt()
    flags.DEFINE_enum("mode", "train", list(modes), "What to do.", flag_values=values)
    texts = {
        "config": "A config file or shipped name, with an optional :variant.",
        "ckpt": "A workdir, a stage inside it, a model file or a shipped model's name.",
        "theorem": 'A sequent, such as "p -> q, ~q |- ~p".',
        "in": "A JSON Lines file, or - for standard input.",
        "out": "The file to write, or - for standard output.",
        "coordinator": "For a run on several hosts: the first one's address:port.",
    }
    for name, text in texts.items():
        flags.DEFINE_string(name, None, text, flag_values=values)
    flags.DEFINE_multi_string(
        "workdir", None, "The folder of a run. A report takes several.", flag_values=values
    )
    flags.DEFINE_bool("greedy", None, "Take the likeliest step each time.", flag_values=values)
    flags.DEFINE_float("temperature", None, "Sample at this temperature.", flag_values=values)
    flags.DEFINE_integer("seed", 0, "The seed of sampling.", flag_values=values)
    flags.DEFINE_integer("k", 1, "Attempts per theorem.", flag_values=values)
    flags.DEFINE_float("seconds", None, "The time limit per theorem.", flag_values=values)
    flags.DEFINE_integer("hosts", None, "How many hosts make the run.", flag_values=values)
    flags.DEFINE_integer("host", None, "This host's number, from 0.", flag_values=values)
    flags.DEFINE_bool("help", False, "Show this text.", short_name="h", flag_values=values)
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
