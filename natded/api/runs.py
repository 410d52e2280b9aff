"""Training runs, from data to report."""

import dataclasses

from ml_collections import ConfigDict

from natded import hosts
from natded.analysis.comparison import Results
from natded.analysis.report import run_page
from natded.analysis.summary import summarise
from natded.api.data import open_run
from natded.api.derivations import all_trained, compare_derivers
from natded.api.reports import stored_results, write_page
from natded.config import to_settings
from natded.errors import InputError
from natded.messages import say
from natded.records import PathLike, Record, read_records, write_json
from natded.settings import Settings
from natded.training.algorithms import ALGORITHMS
from natded.training.checkpoints import Stage
from natded.training.harvest import Harvest
from natded.training.pretrain import pretrain, starting_weights
from natded.training.rl import Loop
from natded.training.run import Run
from natded.workdir import Workdir, saved_steps


def train(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Generates, pretrains, evaluates and reports, resuming what `workdir` holds.

    Args:
      config: What `load_config` returns, or what it takes.
      workdir: The folder of the run. The default is `runs/<config name>`.

    Returns:
      The contents of summary.json.
    """
    with open_run(_checked(config, workdir), workdir) as run:
        if run.settings.study == "derivations":
            return _derive(run)
        if _has_rl_results(run) or _is_finished(run, 0):
            return _nothing_to_do(run)
        return _conclude(run, summarise(run, pretrain(run, run.settings)))


def expert_iter(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Runs RL and its controls, pretraining first if need be. See `train`."""
    with open_run(_checked(config, workdir), workdir) as run:
        if run.settings.study == "derivations":
            say("Study 2 has no RL, so this is the same as --mode=train")
            return _derive(run)
        if _is_finished(run, run.settings.rl.rounds):
            return _nothing_to_do(run)
        pretrained = pretrain(run, run.settings)
        loop = Loop(run, pretrained.model)
        loop.finish()
        return _conclude(run, summarise(run, pretrained, loop))


def _derive(run: Run) -> Record:
    return _nothing_to_do(run) if all_trained(run) else _conclude(run, compare_derivers(run))


def _checked(config: ConfigDict | str, root: PathLike | None) -> Settings:
    """The settings, after the checks that need JAX."""
    settings = to_settings(config)
    if settings.rl.algorithm not in ALGORITHMS:
        names = ", ".join(ALGORITHMS)
        raise InputError(f"rl.algorithm: {settings.rl.algorithm!r} is not one of {names}")
    stage = Workdir.of(settings.name, root).checkpoints / "pretrain"
    if settings.train.start and not hosts.once(saved_steps)(stage):
        starting_weights(settings)
    return settings


@hosts.once
def _has_rl_results(run: Run) -> bool:
    """Once RL has begun, pretraining is over and its files are RL's to write."""
    return bool(saved_steps(run.workdir.checkpoints / "rl")) and run.workdir.summary.exists()


@hosts.once
def _is_finished(run: Run, rounds: int) -> bool:
    """Whether every file is of the end of the run. A copy made midway may mix old and new."""
    workdir = run.workdir
    harvest = workdir.data("harvest")
    files = [workdir.summary, workdir.report, workdir.metrics] + ([harvest] if rounds else [])
    if not all(path.exists() for path in files):
        return False
    _, summary, metrics, _ = stored_results(workdir)
    measure = dataclasses.asdict(run.settings.measure)
    stage, field = ("rl", "round") if rounds else ("pretrain", "step")
    end = rounds or run.settings.train.steps
    saved = Stage(workdir.checkpoints / stage).newest(discard=True)
    return (
        summary["rounds"] == rounds
        and summary.get("measure", measure) == measure
        and any(row["stage"] == stage and row[field] == end for row in metrics)
        and saved is not None
        and saved.progress[field] == end
        and (
            not rounds or read_records(harvest) == [*Harvest(**saved.progress["harvest"]).records()]
        )
    )


@hosts.once
def _nothing_to_do(run: Run) -> Record:
    say(f"{run.workdir.root} is already finished: nothing to do. See {run.workdir.report}")
    return stored_results(run.workdir).summary


@hosts.once
def _conclude(run: Run, summary: Record) -> Record:
    results = Results(run.settings.flat(), summary, read_records(run.workdir.metrics))
    write_page(run.workdir.report, run_page(results))
    # The summary goes last, because it marks the run as finished.
    write_json(run.workdir.summary, summary)
    return summary
