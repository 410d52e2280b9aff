"""Claiming a workdir and filling it with data. Nothing here imports JAX."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

from ml_collections import ConfigDict

from natded.config import to_settings
from natded.errors import InputError
from natded.logic import generator
from natded.logic.exclusion import Exclusion
from natded.messages import say
from natded.records import PathLike, read_problems, write_records
from natded.settings import DataSettings
from natded.training.run import Run
from natded.workdir import Workdir

SHIPPED = Path(__file__).parent.parent / "shipped"
_HASHES = SHIPPED / "benchmarks.hashes"


def generate(config: ConfigDict | str, workdir: PathLike | None = None) -> Path:
    """Writes the data of a run, unless it is there, and returns its folder."""
    with open_run(config, workdir) as run:
        folder = run.workdir.data("train").parent
    say(f"The data is in {folder}")
    return folder


@contextlib.contextmanager
def open_run(config: ConfigDict | str, root: PathLike | None) -> Iterator[Run]:
    """Checks all input, then locks the workdir and generates what data it lacks."""
    settings = to_settings(config)
    exclusion = load_exclusion(settings.data)
    workdir = Workdir.of(settings.name, root)
    with workdir.claim(settings, hashlib.sha256(exclusion.text.encode()).hexdigest()):
        if not all(workdir.data(split).exists() for split in generator.SPLITS):
            say("Generating data")
            splits = generator.generate(settings.data, settings.seed, exclusion)
            workdir.data("train").parent.mkdir(exist_ok=True)
            for split, records in splits.items():
                write_records(workdir.data(split), records)
            say(", ".join(f"{len(records):,} {split}" for split, records in splits.items()))
        yield Run(workdir, settings, exclusion)


def load_exclusion(data: DataSettings) -> Exclusion:
    """The theorems of `data.exclude`, and by default those of the benchmarks."""
    hashes = _HASHES.read_text() if data.exclude_benchmarks else ""
    exclusion = Exclusion(frozenset(hashes.split()))
    for entry in filter(None, map(str.strip, data.exclude.split(","))):
        path = Path(entry).expanduser()
        files = sorted(path.rglob("*.[jJ][sS][oO][nN][lL]")) if path.is_dir() else [path]
        if not path.exists() or not files:
            raise InputError(f"data.exclude: {entry} is not a file, or a folder with .jsonl files")
        problems = (problem for file in files for problem in read_problems(file))
        # A theorem past the limits is far larger than any that is generated.
        exclusion = exclusion.including(p.sequent for p in problems if p.sequent)
    return exclusion


def rebuild_hashes(folder: str) -> None:
    """Replaces the shipped hashes with those of the theorems in `folder`."""
    if not folder:
        raise InputError("name the folder of the benchmarks")
    _HASHES.write_text(load_exclusion(DataSettings(exclude=folder, exclude_benchmarks=False)).text)
