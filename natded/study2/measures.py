"""Study 2's measures, all by machine, and its summary."""

import collections
import re
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from natded.analysis.statistics import rate
from natded.analysis.text import percent
from natded.errors import InputError
from natded.files import Record
from natded.formats.base import END
from natded.formats.batching import Tokens
from natded.logic.formula import Formula, parse_formula
from natded.logic.sequent import parse_prompt
from natded.study2.data import MAX_TOKENS
from natded.study2.logic import BOXLESS, is_derivation
from natded.study2.tokens import decode, encode, filled, pair

CONTROL = "copy"
_ATOM = re.compile("[P-T]")


class Marks(NamedTuple):
    """How one output fares. `error` is the kind of its first fault, or ""."""

    well_formed: bool
    premises_copied: bool
    conclusion_reached: bool
    correct_derivation: bool
    correct_up_to_atoms: bool
    error: str


# What the paper reports: token accuracy, and counts among 50 outputs that its author read.
_PAPER_ACCURACY = {"lstm": "87%", "transformer": "90%"}
_PAPER_COUNTS = {
    "feed-forward": dict.fromkeys(Marks._fields[:4], 0),
    "lstm": {"well_formed": 23, "correct_up_to_atoms": 20},
    "transformer": {"premises_copied": 50, "conclusion_reached": 43, "correct_derivation": 35},
}


def mark(problem: Record, output: str) -> Marks:
    sequent, pieces = parse_prompt(problem["prompt"]), [p.strip() for p in output.split(",")]
    formulas = [formula for formula in map(_formula, pieces) if formula]
    formed = len(formulas) == len(pieces)
    copied = tuple(pieces[: len(sequent.premises)]) == sequent.premises
    reached = pieces[-1] == sequent.conclusion
    correct = formed and is_derivation(sequent, formulas)
    alike = _ATOM.sub("P", output) in {_ATOM.sub("P", text) for text in problem["derivations"]}
    faults = {
        "": correct,
        "swapped atoms": alike,
        "dropped atom": not formed and all(map(_lacks_an_atom_at_most, pieces)),
        "bracket soup": not formed,
        "wrong premises": not copied,
        "wrong conclusion": not reached,
        "wrong rule": True,
    }
    error = next(kind for kind, found in faults.items() if found)
    return Marks(formed, copied, reached, correct, correct or alike, error)


def measures(problems: Sequence[Record], outputs: Tokens) -> dict[str, float]:
    return _shares(problems, outputs, _marks(problems, outputs))


def copies(problems: Sequence[Record]) -> Tokens:
    """The control's outputs: the premises, and then the conclusion."""
    texts = (" , ".join(parse_prompt(problem["prompt"]).formulas) for problem in problems)
    return np.stack([filled(encode(text)) for text in texts])


def results(
    problems: Mapping[str, Sequence[Record]], outputs: Mapping[str, Tokens], trained: set[str]
) -> Record:
    """One model's entry in each table of the summary, from its outputs on each split.

    `trained` holds the keys of the training problems.
    """
    marks = {split: _marks(problems[split], outputs[split]) for split in problems}
    by_steps, by_rule, by_key = (collections.defaultdict[Any, list[bool]](list) for _ in range(3))
    for split in problems:
        for problem, found in zip(problems[split], marks[split], strict=True):
            by_steps[problem["steps"]].append(found.correct_derivation)
            if split != "heldout":
                continue
            by_key["seen" if problem["key"] in trained else "new"].append(found.correct_derivation)
            for rule in problem["rules"]:
                by_rule[rule].append(found.correct_derivation)
    shares = _shares(problems["heldout"], outputs["heldout"], marks["heldout"])
    shares |= {f"correct_{n}_step": statistics.fmean(by_steps[n]) for n in sorted(by_steps)}
    errors = collections.Counter(found.error for found in marks["heldout"] if found.error)
    return {
        "models": shares,
        "by_steps": {str(steps): rate(by_steps[steps]) for steps in sorted(by_steps)},
        "by_rule": {rule: rate(by_rule[rule]) for rule in BOXLESS if rule in by_rule},
        "by_key": {kind: rate(by_key[kind]) for kind in sorted(by_key)},
        "errors": dict(errors.most_common()),
    }


def describe_data(train: Sequence[Record], test: Sequence[Record]) -> Record:
    keys = {problem["key"] for problem in train}
    lengths = [len(problem["derivations"][0].split()) for problem in test]
    return {
        "sizes": {"train": len(train), "heldout": len(test)},
        "two_step": statistics.fmean(problem["steps"] == 2 for problem in test),
        "several_derivations": statistics.fmean(len(p["derivations"]) > 1 for p in test),
        "keys_seen_in_training": statistics.fmean(problem["key"] in keys for problem in test),
        "padding": 1 - statistics.fmean(lengths) / MAX_TOKENS,
    }


def paper_figures() -> dict[str, dict[str, str]]:
    """The paper's figures as text, by model and measure."""
    figures = {model: {"token_accuracy": text} for model, text in _PAPER_ACCURACY.items()}
    for model, counts in _PAPER_COUNTS.items():
        for name, count in counts.items():
            figures.setdefault(model, {})[name] = percent(rate([at < count for at in range(50)]))
    return figures


def _marks(problems: Sequence[Record], outputs: Tokens) -> list[Marks]:
    return list(map(mark, problems, map(decode, outputs)))


def _shares(
    problems: Sequence[Record], outputs: Tokens, marks: Sequence[Marks]
) -> dict[str, float]:
    """Tokens are compared with the listed derivation that most of them match."""
    targets = np.stack([pair(p["prompt"], p["derivations"]).targets for p in problems])
    best = (targets == outputs[..., None]).sum(axis=1).argmax(axis=1)
    nearest = targets[np.arange(len(best)), :, best]
    shares = dict(zip(Marks._fields, np.mean([m[:-1] for m in marks], 0).tolist(), strict=False))
    return {
        "correct_derivation": shares["correct_derivation"],
        "token_accuracy": float(np.mean(outputs == nearest)),
        "token_accuracy_unpadded": float(np.mean((outputs == nearest)[nearest != END])),
    } | shares


def _formula(text: str) -> Formula | None:
    try:
        return parse_formula(text)
    except InputError:
        return None


def _lacks_an_atom_at_most(text: str) -> bool:
    words = text.split()
    mended = (" ".join([*words[:at], "P", *words[at:]]) for at in range(len(words) + 1))
    return text.count("(") == text.count(")") and any(map(_formula, [text, *mended]))
