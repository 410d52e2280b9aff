"""The format version of what a run stores, and how each older version is read."""

import dataclasses
from collections.abc import Sequence

from natded.errors import InputError
from natded.files import PathLike, Record
from natded.settings import Settings

FORMAT_VERSION = 2
ORACLE_FAULT = "RL used the oracle"

# The formats of version 1 that are not on the strict track.
_MACHINE_TRACKS = {"goal-first": "machine", "stepwise": "stepwise"}
# What config.json holds beside the settings.
_NOT_SETTINGS = ("format_version", "exclusion", "inputs", "benchmarks")


def check_version(stored: Record, place: PathLike) -> None:
    version = stored.get("format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{place}: format version {version!r} is not 1 to {FORMAT_VERSION}")


def stamp(settings: Settings) -> Record:
    """Settings as they are stored."""
    return {"format_version": FORMAT_VERSION, **dataclasses.asdict(settings)}


def stamped_settings(stored: Record, place: PathLike) -> Settings:
    check_version(stored, place)
    values = {key: value for key, value in stored.items() if key not in _NOT_SETTINGS}
    try:
        return Settings.from_dict(_from_version_1(values) if is_version_1(stored) else values)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def is_version_1(stored: Record) -> bool:
    return bool(stored["format_version"] == 1)


def stamped_summary(stored: Record, settings: Settings, place: PathLike) -> Record:
    """Version 1 named neither aids nor oracles, and called goal-first strict."""
    check_version(stored, place)
    if not is_version_1(stored):
        return stored
    if "track" not in stored:
        return stored | {"aids": settings.model.aids}
    oracles = settings.rl.oracles if stored["rounds"] else []
    track = _MACHINE_TRACKS.get(settings.model.format, "strict")
    return stored | labels(track, settings, oracles, stored["off_track_because"])


def labels(track: str, settings: Settings, oracles: Sequence[str], faults: Sequence[str]) -> Record:
    """The track, aids and oracles of a run, given the `faults` in its training data."""
    if track == "strict":
        faults = [*faults, *(f"{ORACLE_FAULT} {oracle}" for oracle in oracles)]
    return {
        "track": "off-track" if faults else track,
        "off_track_because": list(faults),
        "aids": settings.model.aids,
        "oracles": list(oracles),
    }


def _from_version_1(values: Record) -> Record:
    """Version 1 had no settings for the oracles, and used each wherever it could.

    It also stored settings that the format ignored. Those are dropped.
    """
    model, rl = values.get("model", {}), values.get("rl", {})
    if not (isinstance(model, dict) and isinstance(rl, dict)):
        return values
    format = model.get("format", "compact")
    on_machine = format in _MACHINE_TRACKS
    ignored = ["atoms", "echo"] if on_machine else []
    ignored += ["top_down"] * (format != "compact") + ["stumbles"] * (format != "stepwise")
    ignored += [] if model.get("prefix") else ["tree"]
    model, rl = ({k: v for k, v in part.items() if k not in ignored} for part in (model, rl))
    oracles = {"dead_ends": on_machine, "hasty": on_machine or model.get("top_down") is True}
    return values | {"model": model, "rl": oracles | rl}
