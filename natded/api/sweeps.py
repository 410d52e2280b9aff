"""A grid of settings and seeds, each in a workdir and a process of its own."""

import functools
from collections.abc import Mapping
from pathlib import Path

from ml_collections import ConfigDict

import natded
from natded.analysis.results import read_results
from natded.api.studies import SHAREABLE
from natded.config import overridden, to_settings
from natded.errors import InputError
from natded.files import PathLike, Record, write_json
from natded.settings import flattened
from natded.sweep.grid import grid_points
from natded.sweep.scheduler import Scheduler
from natded.sweep.sharing import givers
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
        flat = {name: flattened(point.to_dict()) for name, point in points.items()}
        sources = givers(flat, SHAREABLE)
        job = functools.partial(_job, settings.sweep.mode)
        errors = Scheduler(root, points, job, sources, settings.sweep.jobs).run()
        _record(root, errors)
        # SciPy and Matplotlib are slow to import, and each run's process imports this module.
        from natded.api.reports import compare_runs  # noqa: PLC0415

        runs = [read_results(Workdir(root / name)) for name in points if not errors[name]]
        summary = compare_runs(runs) | {"failed": {n: e for n, e in errors.items() if e}}
        natded.report(root)
        write_json(root / "summary.json", summary)
    return summary


def _job(mode: str, config: ConfigDict, root: Path) -> None:
    getattr(natded, mode)(config, root)


def _record(root: Path, errors: Mapping[str, str]) -> None:
    write_json(root / SWEEP, {"format_version": FORMAT_VERSION, "runs": errors})
