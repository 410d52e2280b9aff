"""Mutation fuzzing: `python tests/fuzz.py TARGET SECONDS`. The test suite runs a little of each."""

import contextlib
import faulthandler
import functools
import itertools
import json
import random
import sys
import tempfile
import time
from pathlib import Path

import oracles

import natded
from natded.data.random_sequents import valid_sequents
from natded.data.records import problems_of
from natded.errors import InputError
from natded.formats.compact import CompactFormat
from natded.formats.full import FullFormat
from natded.formats.goal_first import GoalFirstFormat
from natded.formats.interleaved import InterleavedFormat
from natded.logic.bulk.checking import check_texts
from natded.logic.calculus import RULE_NAMES
from natded.logic.checker import check, judge
from natded.logic.export.drawing import pretty_sequent
from natded.logic.proof import ProofError, proof_text
from natded.logic.sequent import parse_prompt
from natded.search.tableau import tableau_proof

WORDS = [*"PQRF()~&v>|:;,", "QED", "SEQ", "PRF", "N0", "N1", "N2", "N9", "é", "\0", "", *RULE_NAMES]
PIECES = [
    *WORDS,
    *'[]{}"\\ \t\r\n-<=#_^⊢∀\ufeff',
    "->",
    "<->",
    "|-",
    "\\neg",
    "not",
    "1e999",
    "null",
]
FORMATS = [
    FullFormat(6),
    CompactFormat(6),
    CompactFormat(6, prefix=True),
    CompactFormat(6, prefix=True, top_down=True),
    InterleavedFormat(6),
    GoalFirstFormat(),
]


@functools.cache
def proofs():
    sequents = itertools.islice(valid_sequents(random.Random(0), 3, 6), 300)
    return [(sequent, check(sequent, tableau_proof(sequent, 5))) for sequent in sequents]


def mutated(rng, items, extra):
    items = list(items)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 5])):
        start = rng.randrange(len(items) + 1)
        end, other = start + rng.choice([0, 1, 1, 1, 6]), rng.randrange(len(items) + 1)
        copied = items[other : other + end - start]
        items[start:end] = rng.choice([[], [rng.choice(extra)], copied, copied])
    return items


def parsers(rng):
    sequent, proof = rng.choice(proofs())
    record = json.dumps({"text": f"{sequent.prompt} {proof_text(proof)}"})
    text = "".join(
        mutated(rng, rng.choice([pretty_sequent(sequent), sequent.prompt, record]), PIECES)
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(InputError):
        Path(folder, "in").write_bytes(bytes(mutated(rng, text.encode(), range(256))))
        for problem in problems_of(Path(folder, "in")):
            assert not problem.sequent or parse_prompt(problem.sequent.prompt) == problem.sequent
            natded.draw(problem.record)
            return True
    return False


def checker(rng):
    sequent, proof = rng.choice(proofs())
    # Changing an atom in both texts at once often leaves the proof nearly right.
    words = f"{sequent.prompt} {proof_text(proof)}".split()
    if rng.random() < 0.5:
        words = [
            rng.choice("PQR") if word in ("P", "Q") and rng.random() < 0.2 else word
            for word in words
        ]
    prompt, _, text = " ".join(mutated(rng, words, WORDS)).partition(" PRF ")
    plain = check_texts(f"{prompt} PRF", text)
    try:
        sequent = parse_prompt(f"{prompt} PRF")
    except InputError:
        assert plain is None
        return False
    verdict = judge(sequent, text)
    assert plain in (None, (len(verdict.proof), len(verdict.pruned), verdict.reason))
    assert not verdict.ok or oracles.is_valid(sequent.prompt)
    return verdict.ok


def decoders(rng):
    (sequent, proof), form = rng.choice(proofs()), rng.choice(FORMATS)
    posed = sequent._replace(premises=sequent.premises[rng.randrange(2) :])
    size = 32 * 24 if isinstance(form, GoalFirstFormat) else form.vocabulary_size
    with contextlib.suppress(natded.InputError, ProofError):
        tokens = mutated(rng, form.encode_proof(sequent, proof), range(size))
        assert len(form.lines(posed, tokens)) == len([form.spell(posed, t) for t in tokens])
        if judge(posed, form.decode(posed, tokens)).ok:
            assert oracles.is_valid(posed.prompt)
            return True
    return False


TARGETS = {"parsers": parsers, "checker": checker, "decoders": decoders}

if __name__ == "__main__":
    target, end, accepted = TARGETS[sys.argv[1]], time.monotonic() + float(sys.argv[2]), 0
    for case in itertools.count():
        if case % 100 == 0:
            faulthandler.dump_traceback_later(60, exit=True)
        try:
            accepted += target(random.Random(case))
        except Exception as error:
            raise SystemExit(f"case {case} failed: {error!r}") from error
        if time.monotonic() > end:
            break
    print(f"{sys.argv[1]}: {case + 1:,} cases, {accepted:,} of them accepted, and no fault")
