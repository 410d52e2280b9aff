"""A run on Study 1's task: pretraining, RL if asked, and the summary."""

from collections.abc import Mapping

from natded.analysis.summary import summarise
from natded.files import Record
from natded.training.pretrain import pretrain
from natded.training.rl import Loop
from natded.training.run import Run
from natded.workdir import saved_steps


def stage_ends(run: Run, with_rl: bool) -> dict[str, int]:
    """The last stage, and its last step or round. RL that has begun is never set aside."""
    done = saved_steps(run.workdir.checkpoints / "rl")
    if with_rl or done:
        return {"rl": run.settings.rl.rounds if with_rl else done[0]}
    return {"pretrain": run.settings.train.steps}


def finish(run: Run, ends: Mapping[str, int]) -> Record:
    """Trains what is not yet trained, and gives the contents of summary.json."""
    pretrained = pretrain(run, run.settings)
    if "rl" not in ends:
        return summarise(run, pretrained)
    loop = Loop(run, pretrained.model)
    loop.finish(ends["rl"])
    return summarise(run, pretrained, loop)
