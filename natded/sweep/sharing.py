"""What one run of a sweep can copy from another."""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from natded.data.user_files import check_version_1_inputs, read_user_data
from natded.files import Record, read_json
from natded.settings import Settings
from natded.workdir import DATA_KEYS, Workdir, saved_steps

# Each folder of a workdir, and the settings that decide what is in it.
_PARTS = {"data": DATA_KEYS, "checkpoints/pretrain": ("seed", "study", "data.", "model.", "train.")}


# For each run and each of its parts, the earlier run that makes it.
Givers = dict[str, dict[str, str]]


def givers(runs: Mapping[str, Record], shareable: Mapping[str, Collection[str]]) -> Givers:
    """For each run, given by its flat settings, the earlier run that makes each of its parts.

    `shareable` lists the parts that the runs of each study have.
    """
    found: Givers = {name: {} for name in runs}
    for part in _PARTS:
        first: dict[tuple[Any, ...], str] = {}
        for name, flat in runs.items():
            giver = first.setdefault(_deciding(flat, part), name)
            if giver != name and part in shareable.get(flat["study"], ()):
                found[name][part] = giver
    return found


def is_whole(root: Path, part: str, settings: Settings) -> bool:
    if part == "data":
        return Workdir(root).data("train").exists()
    return (root / part / str(settings.train.steps)).exists()


def take_parts(root: Path, settings: Settings, sources: Mapping[str, Path]) -> None:
    """Copies the parts that a run lacks, from workdirs that really hold what it would make."""
    workdir = Workdir(root)
    check_version_1_inputs(workdir, settings.data)
    with workdir.claim(settings, read_user_data(settings.data).inputs):
        for part, source in sources.items():
            giver = Workdir(source)
            if (root / part).exists() or not is_whole(source, part, settings):
                continue
            if _origin(giver, part) == _origin(workdir, part):
                if part == "data" and giver.excluded.exists():
                    shutil.copy(giver.excluded, workdir.excluded)
                _copy(source / part, root / part)


def _origin(workdir: Workdir, part: str) -> tuple[Any, ...]:
    stored, flat = read_json(workdir.config), workdir.settings().flat()
    return stored.get("inputs"), stored.get("benchmarks"), _deciding(flat, part)


def _deciding(flat: Record, part: str) -> tuple[Any, ...]:
    return tuple(flat[key] for key in sorted(flat) if key.startswith(_PARTS[part]))


def _copy(source: Path, target: Path) -> None:
    """Copies all of a folder or none, but for the giver's harvest and its earlier saves."""
    partial = target.with_name(f".{target.name}.copying")
    shutil.rmtree(partial, ignore_errors=True)
    earlier = map(str, saved_steps(source)[1:])
    shutil.copytree(source, partial, ignore=shutil.ignore_patterns("harvest.*", ".*", *earlier))
    partial.rename(target)
