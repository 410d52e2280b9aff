"""Expert iteration, beside its frozen and replay-only controls."""

import dataclasses
import statistics
from typing import Any

import numpy as np
from tqdm.auto import trange

from natded.logic.checker import Verdict
from natded.logic.sequent import parse_prompt
from natded.messages import say
from natded.model.policy import Model, Sampling
from natded.model.weights import unflatten
from natded.records import Record, write_records
from natded.training.checkpoints import Stage
from natded.training.corpus import Corpus
from natded.training.curriculum import Curriculum, Posed
from natded.training.evaluation import judged_attempts, solve_rate
from natded.training.harvest import Harvest, Tally
from natded.training.pretrain import pretrain
from natded.training.run import Clock, Run
from natded.training.trainer import learning_rate, make_trainer

_SAMPLE, _EXTRA, _UPDATE = 4, 5, 6
_ANNEALED_SHARE = 0.05

_Tried = list[list[Verdict]]


class ExpertIteration:
    """The state of the loop. Every random choice comes from the seed and the round.

    Attributes:
      model: The model that learns from its own checked proofs.
      frozen: The pretrained model, which gets the same attempts and no updates.
      replay: The model that takes the same updates with no harvest.
      tallies: What `model` ("rl") and `frozen` found, in the rounds that both played.
    """

    def __init__(self, run: Run, pretrained: Model) -> None:
        self.run, self.rl = run, run.settings.rl
        self.model = self.frozen = self.replay = pretrained
        self.harvest = Harvest()
        self.tallies = {"rl": Tally(), "frozen": Tally()}
        self.rows: list[Record] = []
        self.round = 0
        self.seconds = 0.0
        self._curriculum = Curriculum(run, Posed())
        self._stage = Stage(run.workdir.checkpoints / "rl")
        self._corpus = Corpus(pretrained.policy)

    def finish(self) -> None:
        """Runs the rounds that are left."""
        twin = self._twin()
        self._restore()
        clock = Clock(self.seconds, self.run.settings.train.save_seconds)
        done, rounds = self.round, self.rl.rounds
        for _ in trange(done, rounds, desc="rl", initial=done, total=rounds, disable=None):
            if self.round == 0 and self.rl.extra_attempts:
                self._seed_harvest({"model": self.frozen} | twin)
            self._play_round()
            if self._is_spaced(self.round) or self.round == rounds or clock.due():
                self.seconds = clock.seconds
                self._save()

    def _twin(self) -> dict[str, Model]:
        if not self.rl.twin:
            return {}
        model = dataclasses.replace(self.run.settings.model, positions=self.rl.twin)
        settings = dataclasses.replace(self.run.settings, model=model)
        return {"twin": pretrain(self.run, settings, "twin").model}

    def _seed_harvest(self, models: dict[str, Model]) -> None:
        """Round 0: extra attempts by the pretrained models, credited to the control too."""
        targets = self._curriculum.pool(1)
        for at, (name, model) in enumerate(models.items()):
            tried = self._attempt(model, targets, self.rl.extra_attempts, _EXTRA, at)
            self._reap(targets, tried, name)
            self._compare(targets, rl=tried, frozen=tried)

    def _play_round(self) -> None:
        self.round += 1
        targets = self._curriculum.pose(self.round)
        tried = self._attempt(self.model, targets, self.rl.attempts, _SAMPLE, self.round)
        self._reap(targets, tried, "model")
        row: Record = {"stage": "rl", "round": self.round, "posed": len(targets)}
        row["solved"] = sum(any(verdict.ok for verdict in verdicts) for verdicts in tried)
        if self.round == 1:
            row |= self._compare(targets, rl=tried, frozen=tried)
        elif self.round % self.rl.frozen_every == 0:
            control = self._attempt(self.frozen, targets, self.rl.attempts, _SAMPLE, self.round)
            row |= self._compare(targets, rl=tried, frozen=control)
        self.model, row["loss_rl"] = self._update(self.model, self.harvest)
        self.replay, row["loss_replay"] = self._update(self.replay, Harvest())
        if self._is_spaced(self.round):
            for name, model in (("rl", self.model), ("replay", self.replay)):
                for split in ("rl_targets", "transfer"):
                    row[f"{split}_{name}"] = solve_rate(model, self.run.sample(split))
            say(f"round {self.round} of {self.rl.rounds}: transfer {row['transfer_rl']:.1%}")
        self.rows.append(row)
        self.run.log("rl", self.rows)

    def _attempt(self, model: Model, targets: list[Record], k: int, *place: int) -> _Tried:
        seed = (self.run.settings.seed, *place)
        sampling = Sampling(self.rl.max_steps, k, self.rl.temperature, seed, give_up=True)
        return judged_attempts(model, [parse_prompt(t["prompt"]) for t in targets], sampling)

    def _reap(self, targets: list[Record], tried: _Tried, by: str) -> None:
        for target, verdicts in zip(targets, tried, strict=True):
            self.harvest.add(target, verdicts, self.rl.keep, round=self.round, by=by)
            if target["prompt"] not in self.harvest.proofs:
                self._curriculum.note_failure(target)

    def _compare(self, targets: list[Record], **results: _Tried) -> Record:
        """Tallies equal attempts by the model and the frozen control."""
        row = {}
        for name, tally in self.tallies.items():
            for target, verdicts in zip(targets, results[name], strict=True):
                tally.add(target["prompt"], verdicts)
            row[f"found_{name}"] = len(tally.shortest)
            row[f"found_long_{name}"] = tally.longer_than(self.run.settings.data.cap)
            row[f"frontier_{name}"] = tally.frontier
        return row

    def _update(self, model: Model, harvest: Harvest) -> tuple[Model, float]:
        """One round of training, on `harvest` mixed with pretraining proofs."""
        rl, supervised = self.rl, self.run.supervised
        found, weights = harvest.weighted(rl.keep, self.round - rl.memory + 1 if rl.memory else 0)
        count = round(rl.batch * (1 - rl.replay)) if found else 0
        below = np.cumsum([0, *weights])
        peak = rl.rate
        if rl.anneal_rounds:
            peak *= max(1 - (self.round - 1) / rl.anneal_rounds, _ANNEALED_SHARE)
        trainer = make_trainer(model.policy, self.run.settings.train)
        state = trainer.start((self.frozen if rl.restart else model).params)
        rng = np.random.default_rng([self.run.settings.seed, _UPDATE, self.round])
        losses = []
        for step in range(rl.steps):
            chosen = np.searchsorted(below, rng.random(count) * below[-1], side="right") - 1
            proofs = [(found[at]["prompt"], found[at]["proof"]) for at in chosen]
            proofs += [
                supervised[at] for at in rng.integers(len(supervised), size=rl.batch - count)
            ]
            rate = learning_rate(step, rl.steps, rl.warmup, peak, peak * rl.final_share)
            state, loss = trainer.step(state, self._corpus.examples(proofs), rate)
            losses.append(loss)
        return model._replace(params=state.params), statistics.fmean(losses)

    def _is_spaced(self, round_number: int) -> bool:
        return round_number % self.rl.eval_every == 0

    def _weights(self) -> dict[str, Any]:
        return {"params": self.model.params, "replay": self.replay.params}

    def _save(self) -> None:
        progress = {
            "round": self.round,
            "seconds": self.seconds,
            "rows": self.rows,
            "harvest": vars(self.harvest),
            "posed": vars(self._curriculum.posed),
            "tallies": {name: vars(tally) for name, tally in self.tallies.items()},
        }
        self._stage.save(self.round, self._weights(), self.run.settings, progress)
        self._stage.thin(keep=self._is_spaced)
        self._publish()

    def _restore(self) -> None:
        if saved := self._stage.newest(discard=True):
            weights, progress = unflatten(saved.arrays, self._weights(), saved.path), saved.progress
            self.model = self.model._replace(params=weights["params"])
            self.replay = self.replay._replace(params=weights["replay"])
            self.round, self.seconds = progress["round"], progress["seconds"]
            self.rows = progress["rows"]
            self.harvest = Harvest(**progress["harvest"])
            self._curriculum.posed = Posed(**progress["posed"])
            self.tallies = {name: Tally(**tally) for name, tally in progress["tallies"].items()}
            say(f"Resuming expert iteration after round {self.round}")
        self._publish()

    def _publish(self) -> None:
        self.run.log("rl", self.rows)
        write_records(self.run.workdir.data("harvest"), self.harvest.records())
