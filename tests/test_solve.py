import itertools
import json
import random
import subprocess
import sys

import oracles
import pytest
from conftest import rows, spawn
from hypothesis import given
from oracles import pigeons

import natded
from natded.data.random_sequents import valid_sequents
from natded.logic import validity
from natded.logic.checker import check
from natded.logic.sequent import parse_prompt
from natded.search.tableau import tableau_proof

CHAIN = ", ".join(f"p{i} -> p{i + 1}" for i in range(200)) + " |- p0 -> p200"
THIRTY = [f"p{i}" for i in range(30)]


def assert_right(answer):
    if answer["valid"]:
        (checked,) = natded.verify([answer])
        assert checked["ok"]
        assert checked["n_lines"] == checked["pruned_lines"]
    else:
        assert oracles.refutes(answer["countermodel"], answer["prompt"])


@given(oracles.prompts(size=8))
def test_the_sat_solver_agrees_with_evaluation_and_the_fallback_proves_what_is_valid(prompt):
    sequent = parse_prompt(prompt)
    decider = validity.Decider(classical=True)
    assert decider.follows(*sequent) == oracles.is_valid(prompt)
    if oracles.is_valid(prompt):
        assert oracles.is_valid(oracles.prompt_of(decider.needed, sequent.conclusion))
        check(sequent, tableau_proof(sequent, 5))
    else:
        true = decider.worlds()[0]["true"]
        assert oracles.refutes({name: name in true for name in oracles.names_in(prompt)}, prompt)


def test_the_fallback_alone_proves_hard_sequents():
    proved = 0
    for sequent in itertools.islice(valid_sequents(random.Random(0), 6, 25), 1500):
        check(sequent, tableau_proof(sequent, 5))
        proved += 1
    assert proved == 1500


def test_every_answer_in_a_batch_is_right_and_does_not_depend_on_the_batch():
    valid = list(itertools.islice(valid_sequents(random.Random(2), 5, 13), 40))
    prompts = [s.prompt for s in valid] + [
        s._replace(premises=s.premises[1:]).prompt for s in valid
    ]
    answers = list(natded.solve_all(prompts))
    assert [answer["valid"] for answer in answers] == list(map(oracles.is_valid, prompts))
    for answer in answers:
        assert_right(answer)
    assert [answer.get("by") for answer in answers].count("greedy") > 20
    assert [natded.solve(prompt) for prompt in prompts[::5]] == answers[::5]


@pytest.mark.parametrize(
    "typed",
    [CHAIN, pigeons(3), f"{' v '.join(THIRTY)} |- {' v '.join(THIRTY[::-1])}"],
    ids=["chain", "pigeons", "thirty"],
)
def test_large_sequents_within_the_limits_are_proved(typed):
    answer = natded.solve(typed, seconds=3)
    assert answer["valid"]
    assert_right(answer)


def test_no_answer_is_longer_than_the_tableaus():
    sequents = list(itertools.islice(valid_sequents(random.Random(3), 6, 21), 60))
    ours = [answer["proof"].count(";") for answer in natded.solve_all(sequents)]
    theirs = [len(check(sequent, tableau_proof(sequent, 5))) for sequent in sequents]
    assert all(a <= b for a, b in zip(ours, theirs, strict=True))
    assert sum(ours) < sum(theirs)


def test_a_countermodel_over_many_atoms():
    answer = natded.solve(CHAIN.replace("p7 -> p8, ", ""))
    assert answer["valid"] is False
    assert_right(answer)


def test_a_refusal_does_not_stop_the_batch(cli, tmp_path):
    typed = [pigeons(12), pigeons(7), "~" * 500 + "p", "p" + " <-> p" * 40, "p |- p & p"]
    path = tmp_path / "in.jsonl"
    path.write_text("\n".join(json.dumps({"typed": text}) for text in typed))
    assert cli("--mode=solve", f"--in={path}", f"--out={path}", "--seconds=0.5")[0] == 1
    answers = rows(path)
    assert [answer["valid"] for answer in answers] == [None, True, None, None, True]
    causes = ["not decided within", "no proof was found within", "nested", "tokens"]
    for answer, cause in zip(answers, causes, strict=False):
        assert (answer["proof"], cause in answer["reason"]) == ("", True)
    assert_right(answers[-1])


def test_a_countermodel_needs_no_jax(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    process = spawn("--mode=solve", "--theorem=p -> q |- p", stdout=-1, stderr=subprocess.PIPE)
    out, imports = process.communicate()
    assert (process.returncode, "natded.logic" in imports, "jax" in imports) == (1, True, False)
    assert_right(json.loads(out))


def test_a_terminal_gets_a_drawing(cli, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    status, drawn, _ = cli("--mode=solve", "--theorem=rain -> wet, ~wet |- ~rain")
    assert status == 0
    assert drawn.splitlines()[3:] == [
        "1 │ rain → wet   PR",
        "2 │ ¬wet         PR",
        "  ├───",
        "3 │ │ rain       AS",
        "  │ ├───",
        "4 │ │ wet        →E 1, 3",
        "5 │ │ ⊥          ¬E 4, 2",
        "6 │ ¬rain        ¬I 3-5",
    ]
    status, drawn, _ = cli("--mode=solve", "--theorem=p -> q, q |- p")
    assert status == 1
    assert drawn.splitlines()[3:] == [
        "atom        p       false",
        "atom        q       true",
        "premise     p → q   true",
        "premise     q       true",
        "conclusion  p       false",
    ]


def test_the_model_stops_when_time_is_up():
    assert natded.solve("p -> q, ~q |- ~p", seconds=1e-9)["reason"].endswith("1e-09 seconds")
    (answer,) = natded.shortest([pigeons(2)], seconds=1e-9)
    assert (answer["upper"], "1e-09 seconds" in answer["reason"]) == (None, True)
