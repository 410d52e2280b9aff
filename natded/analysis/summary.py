"""summary.json. docs/workdir.md describes each field."""

import collections
import dataclasses
import itertools
import re
from collections.abc import Sequence

import jax

from natded import hosts
from natded.analysis import instruments
from natded.analysis.audit import audit
from natded.analysis.measures import measure
from natded.analysis.statistics import paired
from natded.logic.checker import Verdict
from natded.logic.patterns import PATTERNS
from natded.logic.proof import parse_proof, proof_text
from natded.logic.rules import RULE_NAMES
from natded.model.devices import hardware
from natded.model.policy import Prover
from natded.model.random_legal import RandomLegal
from natded.records import Record, read_json, write_records
from natded.settings import listed
from natded.training.evaluation import greedy
from natded.training.pretrain import Pretrained
from natded.training.rl import Loop
from natded.training.run import Run
from natded.training.splits import clean_tests, inherited_oracles
from natded.versions import FORMAT_VERSION, labels
from natded.workdir import SPLITS, Workdir

_RULE = re.compile(r" : (\S+)")
_SAMPLES = 4
_MOST_TARGETS = 2_000


def summarise(run: Run, pretrained: Pretrained, loop: Loop | None = None) -> Record:
    """Evaluates the pretrained model and, after RL, the final one and its controls.

    Also writes the outcome for each theorem and the likelihood of the proofs found.
    """
    settings, on_machine = run.settings, run.settings.model.track != "strict"
    records = {split: run.records(split) for split in (*SPLITS[1:], *run.evaluations)}
    records["rl_targets"] = run.sample("rl_targets", _MOST_TARGETS)
    provers: dict[str, Prover] = {"pretrained": pretrained.model}
    provers |= {"rl": loop.model, "replay": loop.replay} if loop else {}
    provers |= {"random_legal": RandomLegal()} if on_machine else {}
    verdicts = {
        name: {split: greedy(prover, items, settings.seed) for split, items in records.items()}
        for name, prover in provers.items()
    }
    excluded, kept_apart = hosts.once(_provenance)(run.workdir)
    if settings.data.study_pools or not kept_apart:
        for split, clean in hosts.once(clean_tests)(run.workdir, settings.data.cap).items():
            for by_split in (records, *verdicts.values()):
                by_split[f"{split}_clean"] = list(itertools.compress(by_split[split], clean))  # type: ignore[index]
    measures = {
        name: {split: measure(records[split], results[split]) for split in records}
        for name, results in verdicts.items()
    }
    transfer = {name: results["transfer"] for name, results in verdicts.items()}
    reach, outcomes = instruments.certified(run, provers, transfer)
    hosts.once(write_records)(run.workdir.outcomes, outcomes)
    audited = hosts.once(audit)(run.workdir, loop.round if loop else 0)
    pooled = ["the harvest is pooled with another model's"] if loop and loop.rl.twin else []
    oracles = hosts.once(inherited_oracles)(run.workdir) + (settings.rl.oracles if loop else [])
    summary = {
        "format_version": FORMAT_VERSION,
        "name": settings.name,
        "seed": settings.seed,
        **labels(settings, sorted(set(oracles)), pooled + audited["faults"]),
        "audit": audited,
        "hardware": hardware(),
        "parameters": sum(weight.size for weight in jax.tree.leaves(pretrained.model.params)),
        "seconds": {"pretrain": pretrained.seconds} | ({"rl": loop.seconds} if loop else {}),
        "data": _data(run),
        "exclusion": excluded | ({"in_rl": loop.curriculum.posed.excluded} if loop else {}),
        "rounds": loop.round if loop else 0,
        "measure": dataclasses.asdict(settings.measure),
        "greedy": measures,
        "certified": reach,
        "samples": _samples(records["transfer"], transfer["rl" if loop else "pretrained"]),
    }
    if on_machine:
        summary["random_legal"] = measures.pop("random_legal")
    if loop:
        solved = {name: [verdict.ok for verdict in results] for name, results in transfer.items()}
        summary["paired"] = {
            "frozen": paired(solved["rl"], solved["pretrained"]),
            "replay": paired(solved["rl"], solved["replay"]),
        }
        summary |= _harvest(loop) | _novelty(loop)
    return summary


def _provenance(workdir: Workdir) -> tuple[Record, bool]:
    """What exclusion removed, and whether the splits are free of relatives. Version 1's are not."""
    counts = read_json(workdir.excluded) if workdir.excluded.exists() else {}
    return counts, bool(read_json(workdir.config)["benchmarks"])


def _data(run: Run) -> Record:
    words = collections.Counter(r for _, proof in run.supervised for r in _RULE.findall(proof))
    return {
        "sizes": {split: len(run.records(split)) for split in SPLITS},
        "cap": run.settings.data.cap,
        "rules": {rule: words[rule] for rule in RULE_NAMES},
    }


def _harvest(loop: Loop) -> Record:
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


def _novelty(loop: Loop) -> Record:
    run, models = loop.run, {"pretrained": loop.frozen, "rl": loop.model}
    scored = instruments.likelihoods(run, models, list(loop.harvest.records()))
    hosts.once(write_records)(run.workdir.likelihoods, scored)
    names = listed(run.settings.data.knockout)
    proofs = [parse_proof(proof) for _, proof in run.supervised] if names else []
    knockouts = {
        name: {
            "pretraining_proofs": sum(map(PATTERNS[name], proofs)),
            "first_round": next((r["round"] for r in loop.rows if r["patterns_rl"][name]), None),
        }
        for name in names
    }
    curves = (
        {"pass_at_k": instruments.pass_curves(run, models)} if run.settings.measure.theorems else {}
    )
    return {
        "log_probability": instruments.likelihood_by_length(scored),
        "knockouts": knockouts,
    } | curves


def _samples(records: Sequence[Record], verdicts: Sequence[Verdict]) -> list[Record]:
    """One greedy proof for each of the greatest pruned lengths."""
    by_length = {
        len(verdict.pruned): {**record, "proof": proof_text(verdict.pruned)}
        for record, verdict in zip(records, verdicts, strict=True)
        if verdict.ok
    }
    return [by_length[length] for length in sorted(by_length)[-_SAMPLES:]]
