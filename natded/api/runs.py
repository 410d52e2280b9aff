"""Training runs, from data to report."""

from ml_collections import ConfigDict

from natded.analysis.report import Results
from natded.analysis.summary import summarise
from natded.api.data import open_run
from natded.api.reports import stored_results, write_report
from natded.messages import say
from natded.records import PathLike, Record, read_records, write_json
from natded.training.checkpoints import Stage
from natded.training.expert_iteration import ExpertIteration
from natded.training.harvest import Harvest
from natded.training.pretrain import pretrain
from natded.training.run import Run
from natded.workdir import saved_steps


def train(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Generates, pretrains, evaluates and reports, resuming what `workdir` holds.

    Args:
      config: What `load_config` returns, or what it takes.
      workdir: The folder of the run. The default is `runs/<config name>`.

    Returns:
      The contents of summary.json.
    """
    with open_run(config, workdir) as run:
        # Once RL has begun, pretraining is over and its files are RL's to write.
        begun = saved_steps(run.workdir.checkpoints / "rl")
        if (begun and run.workdir.summary.exists()) or _is_finished(run, 0):
            return _nothing_to_do(run)
        return _conclude(run, summarise(run, pretrain(run, run.settings)))


def expert_iter(config: ConfigDict | str, workdir: PathLike | None = None) -> Record:
    """Runs expert iteration and its controls, pretraining first if need be. See `train`."""
    with open_run(config, workdir) as run:
        if _is_finished(run, run.settings.rl.rounds):
            return _nothing_to_do(run)
        pretrained = pretrain(run, run.settings)
        loop = ExpertIteration(run, pretrained.model)
        loop.finish()
        return _conclude(run, summarise(run, pretrained, loop))


def _is_finished(run: Run, rounds: int) -> bool:
    """Whether every file is of the end of the run. A copy made midway may mix old and new."""
    workdir = run.workdir
    harvest = workdir.data("harvest")
    files = [workdir.summary, workdir.report, workdir.metrics] + ([harvest] if rounds else [])
    if not all(path.exists() for path in files):
        return False
    summary, metrics = stored_results(workdir)
    stage, field = ("rl", "round") if rounds else ("pretrain", "step")
    end = rounds or run.settings.train.steps
    saved = Stage(workdir.checkpoints / stage).newest(discard=True)
    return (
        summary["rounds"] == rounds
        and any(row["stage"] == stage and row[field] == end for row in metrics)
        and saved is not None
        and saved.progress[field] == end
        and (
            not rounds or read_records(harvest) == [*Harvest(**saved.progress["harvest"]).records()]
        )
    )


def _nothing_to_do(run: Run) -> Record:
    say(f"{run.workdir.root} is already finished: nothing to do. See {run.workdir.report}")
    return stored_results(run.workdir).summary


def _conclude(run: Run, summary: Record) -> Record:
    write_report(run.workdir.report, [Results(summary, read_records(run.workdir.metrics))])
    # The summary goes last, because it marks the run as finished.
    write_json(run.workdir.summary, summary)
    return summary
