"""A grid of settings and seeds, each in a workdir and a process of its own."""

import dataclasses
import itertools
import queue
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

import natded
from natded import workers
from natded.config import overridden, to_settings
from natded.errors import InputError
from natded.messages import say
from natded.records import PathLike, Record, read_json, write_json
from natded.settings import Settings, SweepSettings, flattened, listed
from natded.training.own_data import read_own_data
from natded.workdir import FORMAT_VERSION, SWEEP, Workdir, locked, saved_steps

MAX_RUNS = 1_000

# What a run can take from an earlier one that agrees with it on these settings.
_SHARED = {
    "data": ("seed", "study", "data.", "train.start", "derivations.problems", "derivations.split"),
    "checkpoints/pretrain": ("seed", "study", "data.", "model.", "train."),
}


def sweep(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Runs each point of `sweep.grid` with each of `sweep.seeds`, resuming what `workdir` holds.

    Returns:
      The contents of summary.json. Its `failed` maps each failed run to the cause.
    """
    settings = to_settings(config)
    root = Workdir.of(f"{settings.name}-sweep", workdir).root
    points = {name: overridden(settings, changes) for name, changes in _grid(settings.sweep)}
    taken = any((root / name).exists() for name in ("config.json", "summary.json", "report"))
    if taken and not (root / SWEEP).exists():
        raise InputError(f"{root}: not the folder of a sweep, which would replace its results")
    with locked(root):
        write_json(
            root / SWEEP, {"format_version": FORMAT_VERSION, "runs": dict.fromkeys(points, "")}
        )
        errors = _Scheduler(root, points, settings.sweep).run()
        write_json(root / SWEEP, {"format_version": FORMAT_VERSION, "runs": errors})
        # SciPy and Matplotlib are slow to import, and each run's process imports this module.
        from natded.analysis.comparison import compare, grouped  # noqa: PLC0415
        from natded.api.reports import stored_results  # noqa: PLC0415

        runs = [stored_results(Workdir(root / name)) for name in points if not errors[name]]
        summary = compare(grouped(runs)) | {"failed": {n: e for n, e in errors.items() if e}}
        natded.report(root)
        write_json(root / "summary.json", summary)
    return summary


def _grid(settings: SweepSettings) -> Iterator[tuple[str, dict[str, str]]]:
    """The folder and the changed settings of each run."""
    names = set()
    seeds = listed(settings.seeds) or ["0"]
    for arm in [arm for arm in settings.grid.split(";") if arm.strip()] or [""]:
        axes = _axes(arm)
        # A named arm's folders show only what varies within it.
        varied = [k for k in axes if k != "name" and (len(axes[k]) > 1 or "name" not in axes)]
        for *values, seed in itertools.product(*axes.values(), seeds):
            changes = dict(zip(axes, values, strict=True))
            shown = [changes["name"]] if "name" in axes else []
            shown += [f"{key}={changes[key]}" for key in varied]
            name = re.sub(r"[^\w.=-]+", "_", "-".join([*shown, f"seed={seed}"]))
            if name in names:
                raise InputError(f"sweep.grid: two runs would be named {name}")
            names.add(name)
            if len(names) > MAX_RUNS:
                raise InputError(f"sweep.grid: more than {MAX_RUNS:,} runs")
            yield name, changes | {"seed": seed}


def _axes(arm: str) -> dict[str, list[str]]:
    axes = {}
    for entry in arm.split():
        key, equals, values = entry.partition("=")
        if not equals or key == "seed" or key.startswith("sweep."):
            form = "write key=value,value with spaces between keys, and the seeds in sweep.seeds"
            raise InputError(f"sweep.grid: {entry!r} is no axis; {form}")
        # A comma parts the values, so a plus stands for a comma inside one.
        axes[key] = [re.sub(r"(?<!\de)\+", ",", value) for value in values.split(",")]
    return axes


class _Scheduler:
    """Starts the runs in order. Each waits for what it can take from an earlier one."""

    def __init__(self, root: Path, points: Mapping[str, ConfigDict], sweep: SweepSettings) -> None:
        self._root, self._points, self._sweep = root, points, sweep
        self._started: dict[str, Future[str]] = {}
        self._givers: dict[str, dict[str, str]] = {name: {} for name in points}
        for part in _SHARED:
            first: dict[tuple[Any, ...], str] = {}
            for name, config in points.items():
                if (
                    giver := first.setdefault(_agreed(flattened(config.to_dict()), part), name)
                ) != name:
                    self._givers[name][part] = giver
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
            while not (_whole(self._root / giver, part, settings) or self._started[giver].done()):
                time.sleep(0.2)


def _whole(root: Path, part: str, settings: Settings) -> bool:
    if part == "data":
        return Workdir(root).has_data(settings)
    return settings.study != "proofs" or (root / part / str(settings.train.steps)).exists()


def _run(mode: str, settings: Settings, root: Path, givers: Mapping[str, Path]) -> None:
    digest = read_own_data(settings.data).digest
    with Workdir(root).claim(settings, digest):
        for part, giver in givers.items():
            if not (root / part).exists() and _gives(giver, part, settings, digest):
                _copy(giver / part, root / part)
    getattr(natded, mode)(ConfigDict(dataclasses.asdict(settings)), root)


def _gives(root: Path, part: str, settings: Settings, digest: str) -> bool:
    """Whether a workdir really holds what this run would make. It may be of an earlier grid."""
    workdir = Workdir(root)
    return (
        _whole(root, part, settings)
        and (root / part).exists()
        and read_json(workdir.config)["exclusion"] == digest
        and _agreed(workdir.settings().flat(), part) == _agreed(settings.flat(), part)
    )


def _agreed(flat: Record, part: str) -> tuple[Any, ...]:
    return tuple(flat[key] for key in sorted(flat) if key.startswith(_SHARED[part]))


def _copy(source: Path, target: Path) -> None:
    """Copies all of a folder or none, but for the giver's own harvest and unfinished saves."""
    partial = target.with_name(f".{target.name}.copying")
    shutil.rmtree(partial, ignore_errors=True)
    newest = saved_steps(source)[:1]
    older = [str(step) for step in saved_steps(source) if step not in newest]
    shutil.copytree(source, partial, ignore=shutil.ignore_patterns("harvest.*", ".*", *older))
    partial.rename(target)
