"""Orbax checkpoints.

A checkpoint holds all the progress of its stage: arrays, metric rows and
harvest. The workdir's other files are rewritten from it, so no moment of a
kill or a copy can leave them out of step.

A failed read does not show that a checkpoint is damaged. Only a file that is missing, or
whose checksum has changed, does.
"""

import hashlib
import json
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import orbax.checkpoint as ocp

from natded.errors import InputError
from natded.files import Record, write_json
from natded.messages import say
from natded.policies.weights import Arrays, flatten
from natded.settings import Settings
from natded.versions import check_version, is_version_1, stamp
from natded.workdir import UNFINISHED, saved_steps

_CHECKSUMS = "checksums.json"
_NOTES = "notes/metadata"


class DamagedError(InputError):
    """A checkpoint that is not whole."""


class Checkpoint(NamedTuple):
    path: Path
    arrays: Arrays
    settings: Record
    progress: Record


class Stage:
    """The checkpoints of one stage of a run, numbered by step or round."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, step: int, tree: Any, settings: Settings, progress: Record) -> None:
        arrays = flatten(tree)
        notes = {"settings": stamp(settings), "progress": progress}
        partial = self._path(step).with_suffix(UNFINISHED)
        try:
            with _checkpointer() as checkpointer:
                checkpointer.save(partial.resolve() / "arrays", arrays, force=True)
        except ValueError as error:  # This is how TensorStore reports a full disk.
            found = re.search(r"OS error \d+: \w+ ([^\]]*)", str(error))
            cause = found[1] if found else str(error).partition(" [")[0]
            raise OSError(f"{self._path(step)} could not be saved: {cause}") from None
        (partial / _NOTES).parent.mkdir(exist_ok=True)
        write_json(partial / _NOTES, {"text": json.dumps(notes), "digest": _digest(arrays)})
        files = (file for file in sorted(partial.rglob("*")) if file.is_file())
        checksums = {file.relative_to(partial).as_posix(): _checksum(file) for file in files}
        write_json(partial / _CHECKSUMS, checksums)
        shutil.rmtree(self._path(step), ignore_errors=True)
        partial.rename(self._path(step))

    def thin(self, keep: Callable[[int], bool] = lambda step: False) -> None:
        """Deletes checkpoints, but for the two newest and those to `keep`."""
        for step in saved_steps(self._folder)[2:]:
            if not keep(step):
                shutil.rmtree(self._path(step))

    def newest(self, *, discard: bool = False) -> Checkpoint | None:
        """The newest whole checkpoint. With `discard`, damaged ones are renamed out of the way."""
        for step in saved_steps(self._folder):
            path = self._path(step)
            try:
                return read_checkpoint(path)
            except DamagedError as error:
                say(f"{error}; going back to what came before it")
                if discard:
                    shutil.rmtree(path.with_suffix(".damaged"), ignore_errors=True)
                    path.rename(path.with_suffix(".damaged"))
        return None

    def _path(self, step: int) -> Path:
        return self._folder / str(step)


def read_checkpoint(path: Path) -> Checkpoint:
    """Raises DamagedError for proven damage, and OSError for any other failure."""
    try:
        stored = json.loads((path / _NOTES).read_bytes())
        notes = json.loads(stored["text"])
        whole = _is_whole(path, notes["settings"])
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError):
        whole = False
    if not whole:
        raise DamagedError(f"{path}: the checkpoint is damaged or half-copied")
    check_version(notes["settings"], path)
    try:
        with _checkpointer() as checkpointer:
            arrays = flatten(checkpointer.restore(path.resolve() / "arrays"))
    except MemoryError:
        raise
    except Exception:  # Orbax and TensorStore raise many kinds, and none tells a passing fault.
        arrays = {}
    if _digest(arrays) != stored.get("digest"):
        advice = "try again, and if it still fails, delete it to go on from the one before"
        raise OSError(f"{path} could not be read; {advice}")
    return Checkpoint(path, arrays, notes["settings"], notes["progress"])


def _is_whole(path: Path, settings: Record) -> bool:
    if is_version_1(settings) and not (path / _CHECKSUMS).exists():
        # It has no checksums, so only a missing or empty file proves damage.
        return bool((path / "arrays" / "manifest.ocdbt").read_bytes())
    checksums = json.loads((path / _CHECKSUMS).read_bytes())
    return all(_checksum(path / name) == checksum for name, checksum in checksums.items())


def _checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _drop_late_results(event: Any, report: Callable[[Any], object] = sys.unraisablehook) -> None:
    """Orbax closes its event loop at the first failed read or write.

    Each one still under way then ends in a traceback from one of TensorStore's
    threads. They cannot be awaited, and may come at any later time.
    """
    if event.object is not None or str(event.exc_value) != "Event loop is closed":
        report(event)


sys.unraisablehook = _drop_late_results


def _checkpointer() -> Any:
    """One that waits for no other process, since only the first of several has the workdir."""
    alone = ocp.options.MultiprocessingOptions(active_processes={0})
    handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _digest(arrays: Arrays) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()
