"""The values of `model.format`. To add a format, add a line to `FORMATS`.

Formats and policies are named and not imported, so that checking a config needs no JAX.
"""

import pkgutil
from typing import TYPE_CHECKING, NamedTuple

from natded.errors import InputError
from natded.settings import ModelSettings, Settings

if TYPE_CHECKING:
    from natded.policies.policy import Policy

# The settings that the decoder uses, and so every format that is written as words.
_WORDS = ("model.atoms", "model.positions", "model.lookback", "model.echo", "rl.twin")
_ORACLES = ("rl.dead_ends", "rl.hasty")


class Entry(NamedTuple):
    """What a format is made of.

    Attributes:
      module: The module whose `make_format(settings)` gives its tokens, if it is one sequence.
      policy: The class that joins it to a network.
      track: Who writes the formulas: the model (`strict`), or the machine.
      uses: The settings that it uses, among those that some formats do not.
    """

    module: str
    policy: str = "natded.policies.one_pass:OnePassPolicy"
    track: str = "strict"
    uses: tuple[str, ...] = _WORDS


FORMATS = {
    "full": Entry("natded.formats.full"),
    "compact": Entry(
        "natded.formats.compact",
        "natded.policies.compact:CompactPolicy",
        uses=(*_WORDS, "model.prefix", "model.top_down", "model.tree", "rl.hasty"),
    ),
    "interleaved": Entry(
        "natded.formats.interleaved", "natded.policies.interleaved:InterleavedPolicy"
    ),
    "goal-first": Entry(
        "natded.formats.goal_first",
        "natded.policies.goal_first:GoalFirstPolicy",
        "machine",
        _ORACLES,
    ),
    "stepwise": Entry(
        "",
        "natded.policies.stepwise:StepwisePolicy",
        "stepwise",
        (*_ORACLES, "rl.stumbles", "rl.mistakes", "model.marks", "model.reach"),
    ),
}


def entry_of(settings: ModelSettings) -> Entry:
    if settings.format not in FORMATS:
        raise InputError(f"model.format: {settings.format!r} is not one of {', '.join(FORMATS)}")
    return FORMATS[settings.format]


def make_policy(settings: ModelSettings, logic: str = "classical") -> "Policy":
    entry = entry_of(settings)
    make_format = [pkgutil.resolve_name(f"{entry.module}:make_format")] if entry.module else []
    return pkgutil.resolve_name(entry.policy).shared(settings, logic, *make_format)  # type: ignore[no-any-return]


def check_format(settings: Settings) -> None:
    """Refuses settings that would have no effect on the chosen format."""
    used, model = set(entry_of(settings.model).uses), settings.model
    if "model.top_down" in used and not model.top_down:
        used.remove("rl.hasty")
    optional = {key for entry in FORMATS.values() for key in entry.uses}
    defaults, given = Settings().flat(), settings.flat()
    if ignored := [key for key in sorted(optional - used) if given[key] != defaults[key]]:
        flags = " ".join(f"--config.{key}={defaults[key]}" for key in ignored)
        raise InputError(f"{model.format} would ignore {', '.join(ignored)}; add {flags}")
    if "model.atoms" in used and settings.data.atoms > model.atoms:
        raise InputError(f"data.atoms: {settings.data.atoms} is more than model.atoms")
