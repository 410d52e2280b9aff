"""One stage of supervised training, with its checkpoints and metrics."""

import statistics
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import trange

from natded.files import Record
from natded.messages import say
from natded.policies.learner import Learner, Params
from natded.policies.weights import unflatten
from natded.settings import Settings
from natded.training.checkpoints import Stage
from natded.training.run import Clock, Run
from natded.training.trainer import learning_rate, make_trainer

# Tells this random stream from the others that share the run's seed.
_SHUFFLE = 1


class SupervisedTask(NamedTuple):
    """What a stage learns from.

    Attributes:
      learner: The network and its loss.
      start: Gives the first weights, if there is no checkpoint.
      size: The number of training items.
      examples: Gives the examples of the items with these numbers.
      evaluate: Gives the rates to log for some weights.
    """

    learner: Learner
    start: Callable[[], Params]
    size: int
    examples: Callable[[Sequence[int]], Sequence[Any]]
    evaluate: Callable[[Params], dict[str, float]]


def fit(run: Run, name: str, settings: Settings, task: SupervisedTask) -> tuple[Params, float]:
    """Trains the stage `name` from where its checkpoints end. Gives the weights and the seconds."""
    train, stage = settings.train, Stage(run.workdir.checkpoints / name)
    trainer = make_trainer(task.learner, task.learner.loss, train)
    saved = stage.newest(discard=True)
    state = trainer.start(task.learner.init(0) if saved else task.start())
    progress: Record = {"step": 0, "rows": [], "losses": [], "seconds": 0.0}
    if saved:
        state = state._replace(**unflatten(saved.arrays, state.stored, saved.path))
        progress = saved.progress
    first, rows, losses = progress["step"], progress["rows"], progress["losses"]
    if 0 < first < train.steps:
        say(f"Resuming {name} at step {first}")
    run.metrics.log(name, rows)
    clock = Clock(progress["seconds"], train.save_seconds)

    def record(done: int) -> None:
        last = done == train.steps
        evaluate = last or done % train.eval_every == 0
        if evaluate or done % train.log_every == 0:
            rows.append({"stage": name, "step": done})
            rows[-1] |= {"loss": statistics.fmean(map(float, losses))} if losses else {}
            losses.clear()
            if evaluate:
                rows[-1] |= (rates := task.evaluate(state.params))
                shown = ", ".join(f"{key} {rate:.1%}" for key, rate in list(rates.items())[:2])
                say(f"{name} step {done} of {train.steps}: {shown}")
            run.metrics.log(name, rows)
        if last or clock.due():
            progress.update(step=done, seconds=clock.seconds, losses=list(map(float, losses)))
            stage.save(done, state.stored, settings, progress)
            stage.thin()

    order = _Epochs(settings.seed, task.size)
    steps = trange(first, train.steps, desc=name, initial=first, total=train.steps, disable=None)
    for step in steps:
        examples = task.examples(order.take(step * train.batch, train.batch))
        rate = learning_rate(step, train.steps, train.warmup, train.rate, train.final_rate)
        state, loss = trainer.step(state, examples, rate)
        losses.append(loss)
        record(step + 1)
    if not (train.steps or saved):
        record(0)
    return state.params, progress["seconds"]


class _Epochs:
    """An endless order of items that is shuffled anew for each pass."""

    def __init__(self, seed: int, count: int) -> None:
        self._seed, self._count = seed, count
        self._epoch, self._order = -1, np.arange(0)

    def take(self, start: int, count: int) -> list[int]:
        taken: list[int] = []
        while len(taken) < count:
            epoch, place = divmod(start + len(taken), self._count)
            if epoch != self._epoch:
                rng = np.random.default_rng([self._seed, _SHUFFLE, epoch])
                self._epoch, self._order = epoch, rng.permutation(self._count)
            taken += self._order[place : place + count - len(taken)].tolist()
        return taken
