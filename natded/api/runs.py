"""Training runs, from data to report."""

import dataclasses
from collections.abc import Mapping

from ml_collections import ConfigDict

from natded import hosts
from natded.analysis.comparison import Results
from natded.analysis.report import run_page
from natded.analysis.summary import summarise
from natded.api.data import open_run
from natded.api.derivations import compare_derivers, last_steps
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
        # Once RL has begun, pretraining is over, and the results are those that RL left.
        if rounds := hosts.once(saved_steps)(run.workdir.checkpoints / "rl"):
            return _nothing_to_do(run) if _has_results(run) else _finish(run, rounds[0])
        return _finish(run, 0)


def expert_iter(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Runs RL and its controls, pretraining first if need be. See `train`."""
    with open_run(_checked(config, workdir), workdir) as run:
        if run.settings.study == "derivations":
            say("Study 2 has no RL, so this is the same as --mode=train")
            return _derive(run)
        return _finish(run, run.settings.rl.rounds)


def _finish(run: Run, rounds: int) -> Record:
    ends = {"rl": rounds} if rounds else {"pretrain": run.settings.train.steps}
    if _is_finished(run, ends):
        return _nothing_to_do(run)
    pretrained = pretrain(run, run.settings)
    loop = Loop(run, pretrained.model) if rounds else None
    if loop:
        loop.finish(rounds)
    return _conclude(run, summarise(run, pretrained, loop))


def _derive(run: Run) -> Record:
    finished = _is_finished(run, last_steps(run))
    return _nothing_to_do(run) if finished else _conclude(run, compare_derivers(run))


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
def _has_results(run: Run) -> bool:
    """Whether the results can be read. Any that cannot are made again from the checkpoints."""
    try:
        _, summary, metrics, outcomes = stored_results(run.workdir)
    except (InputError, FileNotFoundError):
        return False
    rounds = sum(row["stage"] == "rl" for row in metrics)
    whole = "certified" not in summary or len(outcomes) == len(run.records("transfer"))
    return whole and rounds == summary["rounds"] and run.workdir.report.exists()


@hosts.once
def _is_finished(run: Run, ends: Mapping[str, int]) -> bool:
    """Whether every file is of the `ends` of the stages. A copy made midway may mix old and new."""
    if not _has_results(run):
        return False
    _, summary, metrics, _ = stored_results(run.workdir)
    measure = dataclasses.asdict(run.settings.measure)
    if summary["rounds"] != ends.get("rl", 0) or summary.get("measure", measure) != measure:
        return False
    logged = {row["stage"]: row.get("step", row.get("round")) for row in metrics}
    for stage, end in ends.items():
        saved = Stage(run.workdir.checkpoints / stage).newest(discard=True)
        if not (saved and int(saved.path.name) == end == logged.get(stage)):
            return False
        if stage == "rl" and not _holds(run.workdir, Harvest(**saved.progress["harvest"])):
            return False
    return True


def _holds(workdir: Workdir, harvest: Harvest) -> bool:
    try:
        return read_records(workdir.data("harvest")) == list(harvest.records())
    except (InputError, FileNotFoundError):
        return False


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
