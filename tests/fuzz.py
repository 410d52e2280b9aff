"""Mutation fuzzing: `python tests/fuzz.py TARGET SECONDS`. The test suite runs a little of each."""

import contextlib
import faulthandler
import functools
import itertools
import json
import random
import re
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
from natded.logic.export.drawing import draw_proof, pretty_sequent
from natded.logic.proof import ProofError, proof_text
from natded.logic.sequent import parse_prompt
from natded.search.tableau import tableau_proof

CASES = Path(__file__).parent / "cases"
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


SHEETS = [json.loads(line) for line in (CASES / "sheets.jsonl").read_text("utf-8").splitlines()]
WRITTEN = [json.loads(line) for line in (CASES / "written.jsonl").read_text("utf-8").splitlines()]
MARKUP = [
    *PIECES,
    *"$%`*.)/∴│0123456789",
    "\\item",
    "- ",
    "\n\n",
    "IP",
    "DeM",
    "LEM",
    "<->E",
    "3-4",
]


def sheets(rng):
    cases = rng.choices(SHEETS, k=rng.choice([1, 1, 2]))
    text = "".join(case["text"] for case in cases)
    if rng.random() < 0.1:
        sequent, proof = rng.choice(proofs())
        record = {"prompt": sequent.prompt, "proof": proof_text(proof)}
        text = natded.export([record], "fitch").text
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(InputError):
        path = Path(folder, cases[0]["file"])
        path.write_text("".join(mutated(rng, text, MARKUP)), "utf-8")
        return all(natded.draw(record) for record in natded.verify(path))
    return False


def written(rng):
    if rng.random() < 0.5:
        case = rng.choice(WRITTEN)
        sequent, text = natded.parse(case["typed"]), case["written"]
    else:
        sequent, proof = rng.choice(proofs())
        text = draw_proof(sequent, proof)
    posed = sequent._replace(premises=sequent.premises[rng.random() < 0.2 :])
    pieces = text if rng.random() < 0.5 else re.findall(r"\s+|\S+", text)
    result = natded.check(posed.prompt, "".join(mutated(rng, pieces, MARKUP)))
    assert not result["ok"] or oracles.is_valid(posed.prompt)
    assert natded.draw(result)
    return result["ok"]


TARGETS = {
    "parsers": parsers,
    "sheets": sheets,
    "written": written,
    "checker": checker,
    "decoders": decoders,
}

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
