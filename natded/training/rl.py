"""The RL loop, beside its frozen and replay-only controls.

One round poses targets, samples attempts at each, adds those that the checker accepts to the
harvest, and trains. The frozen control makes the same attempts and never trains, so it shows what
sampling alone finds. The replay-only control trains as much on pretraining proofs alone.
"""

import dataclasses
import statistics
from typing import Any

import numpy as np
from tqdm.auto import trange

from natded.data.records import sequents_of
from natded.files import Record, write_records
from natded.logic.patterns import PATTERNS
from natded.messages import say
from natded.policies.policy import Model, Sampling
from natded.policies.weights import unflatten
from natded.training.algorithms import ALGORITHMS, RoundData
from natded.training.checkpoints import Stage
from natded.training.curriculum import Curriculum, CurriculumState
from natded.training.evaluation import Judged, solve_rate, try_all
from natded.training.harvest import Harvest, Tally
from natded.training.pretrain import pretrain
from natded.training.run import Clock, Run
from natded.training.trainer import learning_rate, make_trainer

# These tell apart the random streams that share the run's seed.
_SAMPLE, _EXTRA, _UPDATE = 4, 5, 6
_ANNEALED_SHARE = 0.05


class Loop:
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
        self.tallies = {"rl": Tally()} | ({"frozen": Tally()} if self.rl.controls else {})
        self.rows: list[Record] = []
        self.round = 0
        self.seconds = 0.0
        self.curriculum = Curriculum(run, CurriculumState())
        self._stage = Stage(run.workdir.checkpoints / "rl")

    def finish(self, rounds: int) -> None:
        """Runs what is left of so many rounds."""
        twin = self._twin()
        self._restore()
        clock = Clock(self.seconds, self.run.settings.train.save_seconds)
        done = self.round
        for _ in trange(done, rounds, desc="rl", initial=done, total=rounds, disable=None):
            if self.round == 0 and self.rl.extra_attempts:
                self._seed_harvest({"model": self.frozen} | twin)
            self._play_round()
            if self._is_evaluated(self.round) or self.round == rounds or clock.due():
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
        targets = self.curriculum.pool(1)
        for at, (name, model) in enumerate(models.items()):
            judged = self._attempt(model, targets, self.rl.extra_attempts, _EXTRA, at)
            self._add_to_harvest(targets, judged, name)
            self._compare(rl=judged, frozen=judged)

    def _play_round(self) -> None:
        self.round += 1
        targets = self.curriculum.pose(self.round)
        judged = self._attempt(self.model, targets, self.rl.attempts, _SAMPLE, self.round)
        self._add_to_harvest(targets, judged, "model")
        self.curriculum.note_stumbles(self.model.policy, judged)
        self.curriculum.note_results(judged, self.round)
        row: Record = {"stage": "rl", "round": self.round, "posed": len(targets)}
        row |= {"solved": sum(bool(t.solved) for t in judged), "patterns_rl": _patterns(judged)}
        row["half_solved"] = sum(0 < t.solved < len(t.verdicts) for t in judged)
        if not self.rl.controls:
            row |= self._compare(rl=judged)
        elif self.round == 1 or self.round % self.rl.frozen_every == 0:
            control = judged
            if self.round > 1:
                control = self._attempt(self.frozen, targets, self.rl.attempts, _SAMPLE, self.round)
            row |= self._compare(rl=judged, frozen=control)
            row["patterns_frozen"] = _patterns(control)
        self.model, row["loss_rl"] = self._update(self.model, judged, self.harvest)
        learners = {"rl": self.model}
        if self.rl.controls:
            self.replay, row["loss_replay"] = self._update(self.replay, [], Harvest())
            learners["replay"] = self.replay
        if self._is_evaluated(self.round):
            for name, model in learners.items():
                for split in ("rl_targets", "transfer"):
                    row[f"{split}_{name}"] = solve_rate(model, self.run.sample(split))
            say(f"round {self.round} of {self.rl.rounds}: transfer {row['transfer_rl']:.1%}")
        self.rows.append(row)
        self.run.metrics.log("rl", self.rows)

    def _attempt(self, model: Model, targets: list[Record], k: int, *place: int) -> list[Judged]:
        seed = (self.run.settings.seed, *place)
        sampling = Sampling(self.rl.max_steps, k, self.rl.temperature, seed, give_up=True)
        sampling = sampling._replace(dead_ends=self.rl.dead_ends, hasty=self.rl.hasty)
        return try_all(model, sequents_of(targets), sampling)

    def _add_to_harvest(self, targets: list[Record], results: list[Judged], by: str) -> None:
        for target, judged in zip(targets, results, strict=True):
            self.harvest.add(target, judged.verdicts, self.rl, round=self.round, by=by)
            if target["prompt"] not in self.harvest.proofs:
                self.curriculum.note_failure(target)

    def _compare(self, **results: list[Judged]) -> Record:
        """Tallies equal attempts by the model and the frozen control."""
        row = {}
        for name, tally in self.tallies.items():
            for judged in results[name]:
                tally.add(judged.sequent.prompt, judged.verdicts)
            row[f"found_{name}"] = len(tally.shortest)
            row[f"found_long_{name}"] = tally.longer_than(self.run.settings.data.cap)
            row[f"frontier_{name}"] = tally.frontier
        return row

    def _update(self, model: Model, judged: list[Judged], harvest: Harvest) -> tuple[Model, float]:
        """One round of training."""
        rl, peak = self.rl, self.rl.rate
        if rl.anneal_rounds:
            peak *= max(1 - (self.round - 1) / rl.anneal_rounds, _ANNEALED_SHARE)
        rng = np.random.default_rng([self.run.settings.seed, _UPDATE, self.round])
        data = RoundData(model.policy, rl, self.round, judged, harvest, self.run.supervised, rng)
        loss, batches = ALGORITHMS[rl.algorithm](data)
        trainer = make_trainer(model.policy, loss, self.run.settings.train)
        state, losses = trainer.start((self.frozen if rl.restart else model).params), []
        for step, examples in zip(range(rl.steps), batches, strict=False):
            rate = learning_rate(step, rl.steps, rl.warmup, peak, peak * rl.final_share)
            state, mean = trainer.step(state, examples, rate)
            losses.append(mean)
        return model._replace(params=state.params), statistics.fmean(map(float, losses))

    def _is_evaluated(self, round_number: int) -> bool:
        return round_number % self.rl.eval_every == 0

    def _weights(self) -> dict[str, Any]:
        return {"params": self.model.params, "replay": self.replay.params}

    def _save(self) -> None:
        progress = {
            "round": self.round,
            "seconds": self.seconds,
            "rows": self.rows,
            "harvest": self.harvest.stored(),
            "posed": vars(self.curriculum.state),
            "tallies": {name: vars(tally) for name, tally in self.tallies.items()},
        }
        self._stage.save(self.round, self._weights(), self.run.settings, progress)
        self._stage.thin(keep=self._is_evaluated)
        self._write_results()

    def _restore(self) -> None:
        if saved := self._stage.newest(discard=True):
            weights, progress = unflatten(saved.arrays, self._weights(), saved.path), saved.progress
            self.model = self.model._replace(params=weights["params"])
            self.replay = self.replay._replace(params=weights["replay"])
            self.round, self.seconds = progress["round"], progress["seconds"]
            self.rows = progress["rows"]
            self.harvest = Harvest.from_stored(progress["harvest"])
            self.curriculum.state = CurriculumState(**progress["posed"])
            self.tallies = {name: Tally(**tally) for name, tally in progress["tallies"].items()}
            say(f"Resuming RL after round {self.round}")
        self._write_results()

    def _write_results(self) -> None:
        self.run.metrics.log("rl", self.rows)
        write_records(self.run.workdir.data("harvest"), self.harvest.records())


def _patterns(results: list[Judged]) -> dict[str, int]:
    """For each pattern, the targets that got a checked proof with it."""
    proofs = [{verdict.pruned for verdict in judged.verdicts if verdict.ok} for judged in results]
    return {name: sum(any(map(test, found)) for found in proofs) for name, test in PATTERNS.items()}
