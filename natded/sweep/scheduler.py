"""Running the points of a grid, each in a workdir and a process of its own."""

import gc
import queue
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ml_collections import ConfigDict

from natded import workers
from natded.config import overridden, to_settings
from natded.errors import InputError
from natded.logic.proof import GARBAGE_THRESHOLD
from natded.messages import say
from natded.settings import Settings
from natded.sweep import sharing
from natded.sweep.sharing import Givers

# The config of each run, by the name of its folder.
Points = Mapping[str, ConfigDict]
# Makes one run, from its config, in a folder.
Job = Callable[[ConfigDict, Path], object]


class Scheduler:
    """Starts the runs in order. Each waits for what it can take from an earlier one."""

    def __init__(self, root: Path, points: Points, job: Job, givers: Givers, at_once: int) -> None:
        self._root, self._points, self._job = root, points, job
        self._at_once, self._givers = at_once, givers
        self._started: dict[str, Future[str]] = {}
        self._slots: queue.Queue[int] = queue.Queue()
        for slot in range(at_once):
            self._slots.put(slot)

    def run(self) -> dict[str, str]:
        """The error of each run, or ""."""
        threads = ThreadPoolExecutor(self._at_once)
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
                pool.submit(workers.confine, slot, self._at_once).result()
                pool.submit(_run, self._job, settings, self._root / name, givers).result()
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
            is_done = self._started[giver].done
            while not (sharing.is_whole(self._root / giver, part, settings) or is_done()):
                time.sleep(0.2)


def _run(job: Job, settings: Settings, root: Path, sources: Mapping[str, Path]) -> None:
    gc.set_threshold(GARBAGE_THRESHOLD)
    sharing.take_parts(root, settings, sources)
    job(overridden(settings, {}), root)
