"""Training runs, from data to report."""

import contextlib
import dataclasses
import itertools
from collections.abc import Mapping

from ml_collections import ConfigDict

from natded import hosts
from natded.analysis.results import Results, read_results
from natded.api.data import open_run
from natded.api.reports import write_page
from natded.api.studies import module_of
from natded.config import to_settings
from natded.data.records import read_records
from natded.errors import InputError
from natded.files import PathLike, Record, write_json
from natded.messages import say
from natded.settings import Settings
from natded.training.algorithms import ALGORITHMS
from natded.training.checkpoints import Stage
from natded.training.pretrain import starting_weights
from natded.training.run import Run
from natded.workdir import Workdir, saved_steps


@hosts.led
def train(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Generates, pretrains, evaluates and reports, resuming what `workdir` holds.

    Args:
      config: What `load_config` returns, or what it takes.
      workdir: The folder of the run. The default is `runs/<config name>`.

    Returns:
      The contents of summary.json.
    """
    return _run(_checked(config, workdir), workdir, with_rl=False)


@hosts.led
def expert_iter(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Runs RL and its controls, pretraining first if need be. See `train`."""
    return _run(_checked(config, workdir), workdir, with_rl=True)


def _run(settings: Settings, root: PathLike | None, *, with_rl: bool) -> Record:
    study = module_of(settings.study, "run")
    with open_run(settings, root) as run:
        workdir, ends = run.workdir, study.stage_ends(run, with_rl)
        _check_sizes(workdir)
        stored = _whole_results(run)
        # Once RL has begun, pretraining is over, and any whole results will do for `train`.
        if stored and (("rl" in ends and not with_rl) or _is_finished(run, stored, ends)):
            say(f"{workdir.root} is already finished: nothing to do. See {workdir.report}")
            return stored.summary
        summary: Record = study.finish(run, ends)
        results = Results(settings.flat(), summary, read_records(workdir.metrics))
        write_page(workdir.report, module_of(settings.study, "report").page(results))
        # The summary goes last, because it marks the run as finished.
        write_json(workdir.summary, summary)
        return summary


def _checked(config: ConfigDict | str, root: PathLike | None) -> Settings:
    """The settings, after the checks that need JAX."""
    settings = to_settings(config)
    if settings.rl.algorithm not in ALGORITHMS:
        names = ", ".join(ALGORITHMS)
        raise InputError(f"rl.algorithm: {settings.rl.algorithm!r} is not one of {names}")
    stage = Workdir.of(settings.name, root).checkpoints / "pretrain"
    if settings.train.start and not saved_steps(stage):
        starting_weights(settings)
    return settings


def _check_sizes(workdir: Workdir) -> None:
    """A data file that was cut at the end of a line would read as a smaller one."""
    sizes = {}
    with contextlib.suppress(InputError):
        sizes = workdir.read_summary()["data"]["sizes"]
    for split, size in sizes.items():
        if (now := len(workdir.data(split).read_bytes().splitlines())) != size:
            raise InputError(f"{workdir.data(split)}: it had {size:,} theorems, and now {now:,}")


def _whole_results(run: Run) -> Results | None:
    """The stored results, if all can be read. Otherwise the run makes them again."""
    try:
        _, summary, metrics, outcomes = stored = read_results(run.workdir)
        if "log_probability" in summary:
            read_records(run.workdir.likelihoods)
    except (InputError, FileNotFoundError):
        return None
    rounds = sum(row["stage"] == "rl" for row in metrics)
    whole = "certified" not in summary or len(outcomes) == len(run.records("transfer"))
    return stored if whole and rounds == summary["rounds"] and run.workdir.report.exists() else None


def _is_finished(run: Run, stored: Results, ends: Mapping[str, int]) -> bool:
    """Whether every file is of the `ends` of the stages. A copy made midway may mix old and new."""
    _, summary, metrics, _ = stored
    measure = dataclasses.asdict(run.settings.measure)
    if summary["rounds"] != ends.get("rl", 0) or summary.get("measure", measure) != measure:
        return False
    logged = {row["stage"]: row.get("step", row.get("round")) for row in metrics}
    for stage, end in ends.items():
        saved = Stage(run.workdir.checkpoints / stage).newest(discard=True)
        if not (saved and int(saved.path.name) == end == logged.get(stage)):
            return False
        if stage == "rl" and not _holds(run.workdir, saved.progress["harvest"]):
            return False
    return True


def _holds(workdir: Workdir, harvest: Record) -> bool:
    """Whether harvest.jsonl has the proofs of a checkpoint's harvest."""
    stored = list(itertools.chain(*harvest["proofs"].values()))
    try:
        return read_records(workdir.data("harvest")) == stored
    except (InputError, FileNotFoundError):
        return False
