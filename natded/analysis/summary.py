"""summary.json. docs/workdir.md describes each field."""

import collections
import re
from collections.abc import Sequence

import jax

from natded.analysis.audit import audit
from natded.analysis.measures import measure
from natded.analysis.statistics import paired
from natded.logic.checker import Verdict
from natded.logic.generator import SPLITS
from natded.logic.proof import proof_text
from natded.logic.rules import RULE_NAMES
from natded.logic.sequent import parse_prompt
from natded.model.devices import hardware
from natded.model.policy import Model, Sampling
from natded.model.random_legal import RandomLegal
from natded.records import Record
from natded.training.evaluation import greedy, judged_attempts
from natded.training.expert_iteration import ExpertIteration
from natded.training.pretrain import Pretrained
from natded.training.run import Run
from natded.workdir import FORMAT_VERSION

_RULE = re.compile(r" : (\S+)")
_SAMPLES = 4
_MOST_TARGETS = 2_000


def summarise(run: Run, pretrained: Pretrained, loop: ExpertIteration | None = None) -> Record:
    """Evaluates the pretrained model and, after RL, the final one and its controls."""
    settings = run.settings
    records = {split: run.records(split) for split in ("heldout", "rl_targets", "transfer")}
    records["rl_targets"] = run.sample("rl_targets", _MOST_TARGETS)
    models = {"pretrained": pretrained.model}
    if loop:
        models |= {"rl": loop.model, "replay": loop.replay}
    verdicts = {name: _evaluate(model, records) for name, model in models.items()}
    audited = audit(run.workdir, loop.round if loop else 0)
    pooled = ["the harvest is pooled with another model's"] if loop and loop.rl.twin else []
    broken = pooled + audited["faults"]
    summary = {
        "format_version": FORMAT_VERSION,
        "name": settings.name,
        "seed": settings.seed,
        "track": "off-track" if broken else pretrained.model.policy.track,
        "off_track_because": broken,
        "audit": audited,
        "hardware": hardware(),
        "parameters": sum(weight.size for weight in jax.tree.leaves(pretrained.model.params)),
        "seconds": {"pretrain": pretrained.seconds} | ({"rl": loop.seconds} if loop else {}),
        "data": _data(run),
        "rounds": loop.round if loop else 0,
        "greedy": {
            name: {split: measure(records[split], results[split]) for split in records}
            for name, results in verdicts.items()
        },
        "samples": _samples(
            records["transfer"], verdicts["rl" if loop else "pretrained"]["transfer"]
        ),
    }
    if pretrained.model.policy.drives_machine:
        summary["random_legal"] = {s: _random_legal(records[s], settings.seed) for s in records}
    if loop:
        solved = {name: [v.ok for v in results["transfer"]] for name, results in verdicts.items()}
        summary["paired"] = {
            "frozen": paired(solved["rl"], solved["pretrained"]),
            "replay": paired(solved["rl"], solved["replay"]),
        }
        summary |= _harvest(loop)
    return summary


def _evaluate(model: Model, records: dict[str, list[Record]]) -> dict[str, list[Verdict]]:
    return {split: greedy(model, items) for split, items in records.items()}


def _random_legal(records: Sequence[Record], seed: int) -> Record:
    """The control's rate with one attempt at each theorem."""
    control, sequents = RandomLegal(), [parse_prompt(record["prompt"]) for record in records]
    tried = judged_attempts(control, sequents, Sampling(control.max_steps, seed=(seed,)))
    return measure(records, [verdict for (verdict,) in tried])


def _data(run: Run) -> Record:
    rules = collections.Counter(r for _, proof in run.supervised for r in _RULE.findall(proof))
    return {
        "sizes": {split: len(run.records(split)) for split in SPLITS},
        "cap": run.settings.data.cap,
        "rules": {rule: rules[rule] for rule in RULE_NAMES},
    }


def _harvest(loop: ExpertIteration) -> Record:
    records = list(loop.harvest.records())
    long = [record for record in records if record["written_lines"] > loop.run.settings.data.cap]
    ours, frozen = loop.tallies["rl"], loop.tallies["frozen"]
    return {
        "frontier": {"P": frozen.frontier, "L": ours.frontier, "attempts_each": ours.attempts},
        "found": {"rl": len(ours.shortest), "frozen": len(frozen.shortest)},
        "harvest": {
            "proofs": len(records),
            "written_past_cap": len(long),
            "shortened_by_pruning": sum(r["n_lines"] < r["written_lines"] for r in long),
            "longest": max((record["n_lines"] for record in records), default=0),
        },
    }


def _samples(records: Sequence[Record], verdicts: Sequence[Verdict]) -> list[Record]:
    """One greedy proof for each of the greatest pruned lengths."""
    by_length = {
        len(verdict.pruned): {**record, "proof": proof_text(verdict.pruned)}
        for record, verdict in zip(records, verdicts, strict=True)
        if verdict.ok
    }
    return [by_length[length] for length in sorted(by_length)[-_SAMPLES:]]
