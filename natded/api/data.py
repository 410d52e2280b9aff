"""Claiming a workdir and filling it with data. Nothing here imports JAX."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ml_collections import ConfigDict

from natded import hosts, shipped
from natded.api.studies import STORED_SPLITS, module_of
from natded.config import to_settings
from natded.data.exclusion import Exclusion
from natded.data.user_files import check_version_1_inputs, excluded_by, files_in, read_user_data
from natded.errors import InputError
from natded.files import PathLike, Record, read_json, write_json, write_records
from natded.logic.sequent import parse_prompt
from natded.messages import say
from natded.settings import Settings
from natded.training.run import Run
from natded.workdir import Workdir


@hosts.led
def generate(config: ConfigDict | str, workdir: PathLike | None = None) -> Path:
    """Writes the data of a run, unless it is there, and returns its folder."""
    with open_run(to_settings(config), workdir) as run:
        say(f"The data is in {run.workdir.splits}")
        return run.workdir.splits


@contextlib.contextmanager
def open_run(settings: Settings, root: PathLike | None) -> Iterator[Run]:
    """Checks all input, then locks the workdir and generates what data it lacks."""
    own = read_user_data(settings.data)
    workdir = Workdir.of(settings.name, root)
    check_version_1_inputs(workdir, settings.data)
    with workdir.claim(settings, own.inputs):
        if not workdir.has_data(settings, STORED_SPLITS[settings.study]):
            if read_json(workdir.config).get("benchmarks") != shipped.hashes_digest():
                raise InputError(f"{workdir.splits} lacks a file that this release cannot remake")
            say("Generating data")
            _write(workdir, *module_of(settings.study, "data").make_splits(settings, own))
        run = Run(workdir, settings, own.exclusion)
        with contextlib.closing(run.metrics):
            yield run


def rebuild_hashes(folder: str) -> None:
    """Replaces the shipped hashes with those of the valid theorems in `folder`."""
    if not folder:
        raise InputError("name the folder of the benchmarks")
    records = (record for file in files_in(folder) for record in excluded_by(file))
    shipped.HASHES.write_text(Exclusion(parse_prompt(r["prompt"]) for r in records).text)


def _write(workdir: Workdir, splits: dict[str, list[Record]], counts: dict[str, int]) -> None:
    workdir.splits.mkdir(exist_ok=True)
    for stale in (*workdir.evaluations(), "inherited", "lineage"):
        workdir.data(stale).unlink(missing_ok=True)
    write_json(workdir.excluded, counts)
    # The training set goes last, because it marks the data as whole.
    for split in sorted(splits, key=lambda split: split == "train"):
        write_records(workdir.data(split), splits[split])
    say(", ".join(f"{len(records):,} {split}" for split, records in splits.items()))
    share = counts["excluded"] / counts["drawn"]
    say(f"Exclusion removed {counts['excluded']:,} of {counts['drawn']:,} theorems ({share:.1%})")
