"""Orbax checkpoints.

A checkpoint holds all the progress of its stage: arrays, metric rows and
harvest. The workdir's other files are rewritten from it, so no moment of a
kill or a copy can leave them out of step.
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

from natded import hosts
from natded.errors import InputError
from natded.messages import say
from natded.model.weights import Arrays, flatten
from natded.records import Record
from natded.settings import Settings
from natded.workdir import check_version, saved_steps, stamp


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

    @hosts.once
    def save(self, step: int, tree: Any, settings: Settings, progress: Record) -> None:
        arrays = flatten(tree)
        notes = {"settings": stamp(settings), "progress": progress}
        parts = ocp.args.Composite(
            arrays=ocp.args.StandardSave(arrays),
            notes=ocp.args.JsonSave({"text": json.dumps(notes), "digest": _digest(arrays)}),
        )
        try:
            with _checkpointer() as checkpointer:
                checkpointer.save(self._path(step).resolve(), parts, force=True)
        except ValueError as error:  # This is how TensorStore reports a full disk.
            found = re.search(r"OS error \d+: \w+ ([^\]]*)", str(error))
            cause = found[1] if found else str(error).partition(" [")[0]
            raise OSError(f"{self._path(step)} could not be saved: {cause}") from None

    @hosts.once
    def thin(self, keep: Callable[[int], bool] = lambda step: False) -> None:
        """Deletes checkpoints, but for the two newest and those to `keep`."""
        for step in saved_steps(self._folder)[2:]:
            if not keep(step):
                shutil.rmtree(self._path(step))

    @hosts.once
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
    parts = ocp.args.Composite(arrays=ocp.args.StandardRestore(), notes=ocp.args.JsonRestore())
    try:
        # TensorStore takes a missing manifest for an empty store, and has no PermissionError.
        (path / "arrays" / "manifest.ocdbt").read_bytes()
        with _checkpointer() as checkpointer:
            restored = checkpointer.restore(path.resolve(), parts)
        arrays, notes = flatten(restored["arrays"]), json.loads(restored["notes"]["text"])
        whole = _digest(arrays) == restored["notes"]["digest"]
    except (MemoryError, PermissionError):
        raise
    except Exception:  # Orbax and TensorStore raise many kinds for a missing or cut file.
        whole = False
    if not whole:
        raise DamagedError(f"{path}: the checkpoint is damaged or half-copied")
    check_version(notes["settings"], path)
    return Checkpoint(path, arrays, notes["settings"], notes["progress"])


def _drop_late_results(event: Any, report: Callable[[Any], object] = sys.unraisablehook) -> None:
    """Orbax closes its event loop at the first failed read or write.

    Each one still under way then ends in a traceback from one of TensorStore's
    threads. They cannot be awaited, and may come at any later time.
    """
    if event.object is not None or str(event.exc_value) != "Event loop is closed":
        report(event)


sys.unraisablehook = _drop_late_results


def _checkpointer() -> Any:
    """Only the first host saves and restores, so it waits for no other."""
    alone = ocp.options.MultiprocessingOptions(active_processes={0})
    handlers = ocp.handlers.DefaultCheckpointHandlerRegistry()
    arrays = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
    notes = ocp.JsonCheckpointHandler(multiprocessing_options=alone)
    handlers.add("arrays", ocp.args.StandardSave, arrays)
    handlers.add("arrays", ocp.args.StandardRestore, arrays)
    handlers.add("notes", ocp.args.JsonSave, notes)
    handlers.add("notes", ocp.args.JsonRestore, notes)
    options = ocp.CompositeOptions(multiprocessing_options=alone)
    handler = ocp.CompositeCheckpointHandler(composite_options=options, handler_registry=handlers)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _digest(arrays: Arrays) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()
