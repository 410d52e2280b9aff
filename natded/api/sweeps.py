"""A grid of settings and seeds, each in a workdir and a process of its own."""

import queue
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ml_collections import ConfigDict

import natded
from natded import workers
from natded.api import sharing
from natded.api.grid import grid_points
from natded.config import overridden, to_settings
from natded.errors import InputError
from natded.messages import say
from natded.records import PathLike, Record, write_json
from natded.settings import Settings, SweepSettings, flattened
from natded.versions import FORMAT_VERSION
from natded.workdir import SWEEP, Workdir, locked


def sweep(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Runs each point of `sweep.grid` with each of `sweep.seeds`, resuming what `workdir` holds.

    Returns:
      The contents of summary.json. Its `failed` maps each failed run to the cause.
    """
    settings = to_settings(config)
    root = Workdir.of(f"{settings.name}-sweep", workdir).root
    points = {name: overridden(settings, changes) for name, changes in grid_points(settings.sweep)}
    taken = any((root / name).exists() for name in ("config.json", "summary.json", "report"))
    if taken and not (root / SWEEP).exists():
        raise InputError(f"{root}: not the folder of a sweep, which would replace its results")
    with locked(root):
        _record(root, dict.fromkeys(points, ""))
        errors = _Scheduler(root, points, settings.sweep).run()
        _record(root, errors)
        # SciPy and Matplotlib are slow to import, and each run's process imports this module.
        from natded.analysis.comparison import compare, grouped  # noqa: PLC0415
        from natded.api.reports import stored_results  # noqa: PLC0415

        runs = [stored_results(Workdir(root / name)) for name in points if not errors[name]]
        summary = compare(grouped(runs)) | {"failed": {n: e for n, e in errors.items() if e}}
        natded.report(root)
        write_json(root / "summary.json", summary)
    return summary


def _record(root: Path, errors: Mapping[str, str]) -> None:
    write_json(root / SWEEP, {"format_version": FORMAT_VERSION, "runs": errors})


class _Scheduler:
    """Starts the runs in order. Each waits for what it can take from an earlier one."""

    def __init__(self, root: Path, points: Mapping[str, ConfigDict], sweep: SweepSettings) -> None:
        self._root, self._points, self._sweep = root, points, sweep
        self._started: dict[str, Future[str]] = {}
        self._givers = sharing.givers({n: flattened(c.to_dict()) for n, c in points.items()})
        self._slots: queue.Queue[int] = queue.Queue()
        for slot in range(sweep.jobs):
            self._slots.put(slot)

    def run(self) -> dict[str, str]:
        """The error of each run, or ""."""
        threads = ThreadPoolExecutor(self._sweep.jobs)
        try:
            # Runs with something to give go first, so that the others seldom wait.
            for name in sorted(self._points, key=lambda name: len(self._givers[name])):
                self._started[name] = threads.submit(self._outcome, name)
            return {name: self._started[name].result() for name in self._points}
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _outcome(self, name: str) -> str:
        slot = self._slots.get()
        try:
            settings = to_settings(self._points[name])
            self._await_givers(name, settings)
            givers = {part: self._root / giver for part, giver in self._givers[name].items()}
            with workers.processes(1, XLA_PYTHON_CLIENT_PREALLOCATE="false") as pool:
                pool.submit(workers.confine, slot, self._sweep.jobs).result()
                pool.submit(_run, self._sweep.mode, settings, self._root / name, givers).result()
        except Exception as error:  # Whatever stops one run must not stop the others.
            kind = "" if isinstance(error, InputError | OSError) else f"{type(error).__name__}: "
            cause = kind + (str(error).splitlines() or [""])[0]
            say(f"{name} failed: {cause}")
            return cause
        finally:
            self._slots.put(slot)
        say(f"{name} is finished")
        return ""

    def _await_givers(self, name: str, settings: Settings) -> None:
        for part, giver in self._givers[name].items():
            while not (
                sharing.is_whole(self._root / giver, part, settings) or self._started[giver].done()
            ):
                time.sleep(0.2)


def _run(mode: str, settings: Settings, root: Path, sources: Mapping[str, Path]) -> None:
    sharing.take_parts(root, settings, sources)
    getattr(natded, mode)(overridden(settings, {}), root)
