"""summary.json. docs/workdir.md describes each field."""

import collections
import dataclasses
import itertools
import re
from collections.abc import Sequence
from typing import Any

import jax

from natded.analysis import novelty
from natded.analysis.audit import audit
from natded.analysis.frontier import certified
from natded.analysis.measures import length_ratio, measure
from natded.analysis.statistics import paired
from natded.data.lineage import inherited_oracles
from natded.data.splits import clean_tests
from natded.files import Record, read_json, write_records
from natded.logic.calculus import RULE_NAMES
from natded.logic.checker import Verdict
from natded.logic.patterns import PATTERNS
from natded.logic.proof import parse_proof, proof_text
from natded.model.devices import hardware
from natded.policies.controls import CONTROLS, Control
from natded.policies.policy import Prover
from natded.policies.registry import entry_of
from natded.settings import listed
from natded.training.evaluation import greedy
from natded.training.pretrain import Pretrained
from natded.training.rl import Loop
from natded.training.run import Run
from natded.versions import FORMAT_VERSION, labels
from natded.workdir import SPLITS

_RULE = re.compile(r" : (\S+)")
_SAMPLES = 4
_MOST_TARGETS = 2_000


def summarise(run: Run, pretrained: Pretrained, loop: Loop | None = None) -> Record:
    """Evaluates the pretrained model and, after RL, the final one and its controls.

    Also writes the outcome for each theorem and the likelihood of the proofs found.
    """
    settings, track = run.settings, entry_of(run.settings.model).track
    on_machine = track != "strict"
    records = {split: run.records(split) for split in (*SPLITS[1:], *run.evaluations)}
    records["rl_targets"] = run.sample("rl_targets", _MOST_TARGETS)
    provers: dict[str, Prover] = {"pretrained": pretrained.model}
    provers |= {"rl": loop.model} if loop else {}
    provers |= {"replay": loop.replay} if loop and loop.rl.controls else {}
    unlearnt = {
        n.replace("-", "_"): Control(n, settings.data.logic) for n in CONTROLS if on_machine
    }
    provers |= unlearnt
    verdicts = {
        name: {split: greedy(prover, items, settings.seed) for split, items in records.items()}
        for name, prover in provers.items()
    }
    _add_clean_splits(run, records, *verdicts.values())
    measures = {
        name: {split: measure(records[split], results[split]) for split in records}
        for name, results in verdicts.items()
    }
    transfer = {name: results["transfer"] for name, results in verdicts.items()}
    # The tableau proves the whole pool, so its frontier would say nothing.
    reach, outcomes = certified(run, {n: p for n, p in provers.items() if n != "tableau"}, transfer)
    write_records(run.workdir.outcomes, outcomes)
    audited = audit(run.workdir, loop.round if loop else 0)
    pooled = ["the harvest is pooled with another model's"] if loop and loop.rl.twin else []
    excluded = read_json(run.workdir.excluded) if run.workdir.excluded.exists() else {}
    oracles = inherited_oracles(run.workdir) + (settings.rl.oracles if loop else [])
    summary = {
        "format_version": FORMAT_VERSION,
        "name": settings.name,
        "seed": settings.seed,
        **labels(track, settings, sorted(set(oracles)), pooled + audited["faults"]),
        "audit": audited,
        "hardware": hardware(),
        "parameters": sum(weight.size for weight in jax.tree.leaves(pretrained.model.params)),
        "seconds": {"pretrain": pretrained.seconds} | ({"rl": loop.seconds} if loop else {}),
        "data": _data(run),
        "exclusion": excluded | ({"in_rl": loop.curriculum.state.excluded} if loop else {}),
        "rounds": loop.round if loop else 0,
        "measure": dataclasses.asdict(settings.measure),
        "greedy": measures,
        "certified": reach,
        "samples": _samples(records["transfer"], transfer["rl" if loop else "pretrained"]),
    }
    summary |= {name: measures.pop(name) for name in unlearnt}
    if on_machine:
        lines = [len(verdict.pruned) for verdict in transfer["tableau"]]
        ratios = {n: length_ratio(transfer[n], lines) for n in transfer if n != "tableau"}
        summary["lines_over_tableau"] = {name: ratio for name, ratio in ratios.items() if ratio}
    if loop:
        solved = {name: [verdict.ok for verdict in results] for name, results in transfer.items()}
        controls = {"frozen": "pretrained"} | ({"replay": "replay"} if loop.rl.controls else {})
        summary["paired"] = {c: paired(solved["rl"], solved[m]) for c, m in controls.items()}
        summary |= _harvest(loop) | _novelty(loop)
    return summary


def _add_clean_splits(run: Run, *tables: dict[str, list[Any]]) -> None:
    """Study 1's pools and those of format version 1 leak, so their clean parts are shown too."""
    if run.settings.data.study_pools or not read_json(run.workdir.config).get("benchmarks"):
        for split, clean in clean_tests(run.workdir, run.settings.data).items():
            for table in tables:
                table[f"{split}_clean"] = list(itertools.compress(table[split], clean))


def _data(run: Run) -> Record:
    words = collections.Counter(r for proof in run.supervised for r in _RULE.findall(proof))
    return {
        "sizes": {split: len(run.records(split)) for split in SPLITS},
        "cap": run.settings.data.cap,
        "rules": {rule: words[rule] for rule in RULE_NAMES},
    }


def _harvest(loop: Loop) -> Record:
    records = list(loop.harvest.records())
    long = [record for record in records if record["written_lines"] > loop.run.settings.data.cap]
    letters = {"frozen": "P", "rl": "L"}
    frontier = {letters[name]: tally.frontier for name, tally in loop.tallies.items()}
    return {
        "frontier": frontier | {"attempts_each": loop.tallies["rl"].attempts},
        "found": {name: len(tally.shortest) for name, tally in loop.tallies.items()},
        "harvest": {
            "proofs": len(records),
            "written_past_cap": len(long),
            "shortened_by_pruning": sum(r["n_lines"] < r["written_lines"] for r in long),
            "longest": max((record["n_lines"] for record in records), default=0),
        },
    }


def _novelty(loop: Loop) -> Record:
    run, models = loop.run, {"pretrained": loop.frozen, "rl": loop.model}
    scored = novelty.likelihoods(run, models, list(loop.harvest.records()))
    write_records(run.workdir.likelihoods, scored)
    names = listed(run.settings.data.knockout)
    proofs = list(map(parse_proof, run.supervised)) if names else []
    knockouts = {
        name: {
            "pretraining_proofs": sum(map(PATTERNS[name], proofs)),
            "first_round": next((r["round"] for r in loop.rows if r["patterns_rl"][name]), None),
        }
        for name in names
    }
    found = {"log_probability": novelty.likelihood_by_length(scored), "knockouts": knockouts}
    if run.settings.measure.theorems:
        found["pass_at_k"] = novelty.pass_curves(run, models)
    return found


def _samples(records: Sequence[Record], verdicts: Sequence[Verdict]) -> list[Record]:
    """One greedy proof for each of the greatest pruned lengths."""
    by_length = {
        len(verdict.pruned): {**record, "proof": proof_text(verdict.pruned)}
        for record, verdict in zip(records, verdicts, strict=True)
        if verdict.ok
    }
    return [by_length[length] for length in sorted(by_length)[-_SAMPLES:]]
