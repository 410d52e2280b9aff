"""Supervised training on the short proofs."""

import statistics
from typing import NamedTuple

import numpy as np
from tqdm.auto import trange

from natded.messages import say
from natded.model.policy import Model
from natded.model.registry import make_policy
from natded.model.weights import unflatten
from natded.records import Record
from natded.settings import Settings
from natded.training.checkpoints import Stage
from natded.training.corpus import Corpus
from natded.training.evaluation import solve_rate
from natded.training.run import Clock, Run
from natded.training.trainer import TrainState, learning_rate, make_trainer

_SHUFFLE = 1


class Pretrained(NamedTuple):
    model: Model
    seconds: float


def pretrain(run: Run, settings: Settings, name: str = "pretrain") -> Pretrained:
    """Trains a model in the stage `name`, from where its checkpoints end."""
    train, policy = settings.train, make_policy(settings.model)
    stage = Stage(run.workdir.checkpoints / name)
    trainer, corpus = make_trainer(policy, train), Corpus(policy)
    state = trainer.start(policy.init(settings.seed))
    progress: Record = {"step": 0, "rows": [], "losses": [], "seconds": 0.0}
    if saved := stage.newest(discard=True):
        state = TrainState(**unflatten(saved.arrays, state._asdict(), saved.path))
        progress = saved.progress
    first, rows, losses = progress["step"], progress["rows"], progress["losses"]
    if 0 < first < train.steps:
        say(f"Resuming {name} at step {first}")
    run.log(name, rows)
    clock = Clock(progress["seconds"], train.save_seconds)
    order = _Epochs(settings.seed, len(run.supervised))
    bar = trange(first, train.steps, desc=name, initial=first, total=train.steps, disable=None)
    for step in bar:
        chosen = order.take(step * train.batch, train.batch)
        examples = corpus.examples(run.supervised[at] for at in chosen)
        rate = learning_rate(step, train.steps, train.warmup, train.rate, train.final_rate)
        state, loss = trainer.step(state, examples, rate)
        losses.append(loss)
        done, last = step + 1, step + 1 == train.steps
        evaluate = done % train.eval_every == 0 or last
        if evaluate or done % train.log_every == 0:
            rows.append({"stage": name, "step": done, "loss": statistics.fmean(losses)})
            losses.clear()
            bar.set_postfix(loss=f"{rows[-1]['loss']:.4f}")
            if evaluate:
                model = Model(policy, state.params)
                rows[-1] |= {s: solve_rate(model, run.sample(s)) for s in ("heldout", "transfer")}
                say(f"{name} step {done} of {train.steps}: held-out {rows[-1]['heldout']:.1%}")
            run.log(name, rows)
        if last or clock.due():
            progress |= {"step": done, "seconds": clock.seconds}
            stage.save(done, state._asdict(), settings, progress)
            stage.thin()
    return Pretrained(Model(policy, state.params), progress["seconds"])


class _Epochs:
    """An endless order of examples that is shuffled anew for each pass."""

    def __init__(self, seed: int, count: int) -> None:
        self._seed, self._count = seed, count
        self._epoch, self._order = -1, np.arange(0)

    def take(self, start: int, count: int) -> list[int]:
        return [self._at(*divmod(place, self._count)) for place in range(start, start + count)]

    def _at(self, epoch: int, place: int) -> int:
        if epoch != self._epoch:
            rng = np.random.default_rng([self._seed, _SHUFFLE, epoch])
            self._epoch, self._order = epoch, rng.permutation(self._count)
        return int(self._order[place])
