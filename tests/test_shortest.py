import collections
import itertools
import random

import oracles
import pytest
from conftest import rows

import natded
from natded.data.random_formulas import ATOMS, random_formula
from natded.data.random_sequents import valid_sequents
from natded.logic.checker import judge
from natded.logic.formula import FALSUM
from natded.logic.proof import parse_proof
from natded.logic.sequent import Sequent, parse_prompt
from natded.logic.truth import refuting_row
from natded.search.shortest.bounds import shortest
from natded.search.shortest.space import space_of

HARD = "|- ((p <-> q) <-> r) -> (p <-> (q <-> r))"


def small_theorems(seed):
    rng, seen = random.Random(seed), set()
    while True:
        leaves = [*ATOMS[:2], *ATOMS[:3], FALSUM]
        *premises, conclusion = (
            random_formula(rng, leaves, rng.randint(0, 2)) for _ in range(rng.randint(1, 3))
        )
        sequent = Sequent(tuple(premises), conclusion)
        if sequent not in seen and refuting_row(sequent) is None:
            seen.add(sequent)
            yield sequent


def test_search_agrees_with_plain_enumeration_on_2000_theorems():
    agreed = collections.Counter()
    for sequent in small_theorems(0):
        lower, proof = shortest(sequent)
        lines = lower - len(sequent.premises)
        # Enumeration takes about thirty times as long for each further line.
        if lines <= 3 or agreed[lines] < {4: 100, 5: 4}.get(lines, 0):
            assert oracles.fewest_lines(sequent.prompt, lines) == lower == len(proof), sequent
            agreed[lines] += 1
        if agreed.total() == 2000:
            break
    assert min(agreed[lines] for lines in range(6)) >= 4


@pytest.mark.parametrize(
    ("theorem", "lines"),
    [
        pytest.param("p v p |- p", 3, id="one box for both cases"),
        pytest.param("~p |- (p -> #) & (p -> #)", 5, id="a line cited twice"),
        pytest.param("~(p v q) |- (p -> #) & ~p", 7, id="one box for IMPI and NEGI"),
        pytest.param("p & q, p -> r |- (p -> r v s) & r", 8, id="an assumption derived outside"),
        pytest.param("p, q |- p", 3, id="a premise that is not last"),
        pytest.param("q, p |- p", 2, id="the last premise"),
        pytest.param("|- p v ~p", 9, id="excluded middle"),
    ],
)
def test_lines_and_boxes_are_shared(theorem, lines):
    (answer,) = natded.shortest([theorem])
    assert (answer["lower"], answer["upper"]) == (lines, lines)
    assert next(natded.verify([answer]))["n_lines"] == lines


def test_no_proof_within_the_space_is_shorter_than_the_bound(splits):
    fresh = list(itertools.islice(valid_sequents(random.Random(0), 5, 11), 150))
    records = splits["heldout"] + splits["transfer"] + list(natded.solve_all(fresh))
    records += natded.prove("onepass", fresh[:60]) + natded.prove("compact", splits["transfer"])
    tight = 0
    for record in records:
        sequent = parse_prompt(record["prompt"])
        proof = judge(sequent, record["proof"]).pruned
        if proof and {line.formula for line in proof} <= set(space_of(sequent)):
            lower = shortest(sequent, work=5_000).lower
            assert lower <= len(proof), record
            tight += lower == len(proof)
    assert tight > 250


def test_the_command_gives_bounds_when_time_runs_out_and_reasons_when_it_cannot(cli, tmp_path):
    (tmp_path / "in.txt").write_text(f"{HARD}\np |- q\np & q |- q\n|- {'~' * 300}p\n")
    flags = f"--in={tmp_path / 'in.txt'}", f"--out={tmp_path / 'out'}", "--seconds=0.3"
    status, _, message = cli("--mode=shortest", *flags)
    hard, invalid, easy, deep = rows(tmp_path / "out")
    assert (status, "1 of 4 closed" in message, "space" in message) == (0, True, True)
    assert 10 < hard["lower"] < hard["upper"] == len(parse_proof(hard["proof"]))
    assert (invalid["proof"], invalid["lower"], "not valid" in invalid["reason"]) == (
        "",
        None,
        True,
    )
    assert (easy["lower"], easy["upper"], "nested" in deep["reason"]) == (2, 2, True)
