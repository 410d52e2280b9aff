import itertools
import json
import random

import oracles
import pytest
from conftest import rows, tiny_flags
from hypothesis import given
from test_export import run

import natded
from natded.data.random_sequents import valid_sequents
from natded.logic import kripke
from natded.logic.calculus import RULES, calculus_of
from natded.logic.checker import check
from natded.logic.sequent import parse_prompt
from natded.policies.policy import Attempt, Model, Sampling
from natded.policies.registry import FORMATS, make_policy
from natded.search.dead_ends import DeadEnds
from natded.search.machine import Machine
from natded.search.tableau import tableau_proof
from natded.settings import ModelSettings
from natded.training.evaluation import try_all

LOGIC = "intuitionistic"
CALCULUS = calculus_of(LOGIC)


def classical(count, seed=0):
    return list(itertools.islice(valid_sequents(random.Random(seed), 4, 11), count))


def assert_decided(sequent):
    worlds = CALCULUS.countermodel(sequent, 10)
    assert (worlds is None) == oracles.is_constructive(sequent.prompt)
    if worlds is None:
        check(sequent, tableau_proof(sequent, 10, CALCULUS), CALCULUS)
    else:
        assert kripke.refutes(worlds, sequent)
        assert oracles.worlds_refute(kripke.simplified(worlds, sequent), sequent.prompt)
    return worlds is None


def test_the_calculus_lacks_only_dn():
    assert set(RULES) - set(CALCULUS.rules) == {"DN"}


@given(oracles.prompts(size=8))
def test_any_sequent_gets_a_proof_or_a_countermodel_as_g4ip_says(prompt):
    assert_decided(parse_prompt(prompt))


def test_so_does_each_classical_theorem():
    assert 300 < sum(map(assert_decided, classical(1000))) < 900


def test_the_oracle_agrees_with_g4ip_at_each_step_of_a_walk():
    rng, lost = random.Random(0), []
    for sequent in classical(60):
        machine, oracle = Machine(sequent, CALCULUS), DeadEnds(sequent, CALCULUS, 10)
        for _ in itertools.takewhile(lambda _, m=machine: not m.finished, range(6)):
            lost.append(oracle.reached(machine))
            assert lost[-1] != oracles.is_constructive(
                oracles.prompt_of(machine.scope, machine.goal)
            )
            machine.apply(rng.choice(machine.legal_actions()))
    assert 0.1 < sum(lost) / len(lost) < 0.9


def test_solve_verify_and_shortest_take_the_logic(cli):
    def answer(mode, typed):
        return json.loads(cli(f"--mode={mode}", f"--theorem={typed}", f"--logic={LOGIC}")[1])

    refuted = answer("solve", "|- p v ~p")
    assert refuted["kripke"] == [{"true": [], "sees": [1]}, {"true": ["p"], "sees": []}]
    assert natded.draw(refuted).endswith("forced at 1")
    assert "kripke" not in natded.solve(refuted)
    assert answer("shortest", "~~p |- p")["upper"] is None
    assert [
        answer("shortest", "~~~p |- ~p")["upper"],
        next(natded.shortest(["~~~p |- ~p"]))["upper"],
    ] == [7, 2]
    assert answer("solve", "T -> ~~p |- p")["kripke"][0]["true"] == ["T"]
    proofs = [natded.solve("~~p |- p"), answer("solve", "|- ~~(p v ~p)")] * 1100
    assert [r["ok"] for r in natded.verify(proofs, logic=LOGIC)] == [False, True] * 1100
    assert cli("--mode=solve", "--theorem=p |- p", "--logic=modal")[0] == 2


def test_a_model_knows_its_logic(cli):
    assert natded.solve("~~p |- p", model="constructive")["valid"] is False
    assert natded.evaluate("constructive", ["~~p |- p", "p |- ~~p"])["solved"] == 1
    for mode in ("solve", "eval"):
        flags = f"--mode={mode}", "--ckpt=stepwise", "--theorem=p |- p v q", f"--logic={LOGIC}"
        assert "trained in classical logic" in cli(*flags)[2]


def test_lean_needs_no_axiom(tmp_path):
    valid = [sequent for sequent in classical(20) if oracles.is_constructive(sequent.prompt)]
    answers = [*natded.solve_all([*valid, "p <-> q |- ~q <-> ~p"], logic=LOGIC)]
    answers.append(natded.solve("~~p |- p"))
    asked = "".join(f"#print axioms proof_{at}\n" for at in range(1, len(answers) + 1))
    said = run(tmp_path, "lean", "A.lean", natded.export(answers, "lean").text + asked).stdout
    free = [b"does not depend on any axioms" in line for line in said.splitlines()]
    assert free == [True] * (len(answers) - 1) + [False]


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_gets_credit_for_dn(format, monkeypatch):
    sequent = natded.parse("~~P |- P")
    proof = tableau_proof(sequent, 1)
    for logic in ("classical", LOGIC):
        policy = make_policy(ModelSettings(format, layers=1, width=8, heads=2), logic)
        attempt = Attempt(policy.written(sequent, policy.trace(sequent, proof)))
        monkeypatch.setattr(policy, "attempts", lambda *_, found=attempt: [[found]])
        (judged,) = try_all(Model(policy, {}), [sequent], Sampling(9))
        assert judged.solved == (logic == "classical")


def test_a_run_trains_on_and_poses_only_what_holds(tmp_path, cli, quick):
    changes = {"data__logic": LOGIC, "rl__variants": 60, "rl__deepen": 0.3, "rl__fresh": 60}
    assert cli("--mode=expert_iter", *tiny_flags(tmp_path, **changes))[0] == 0
    for split in ("train", "rl_targets", "transfer", "harvest"):
        records = rows(tmp_path / f"data/{split}.jsonl")
        assert all(oracles.is_constructive(record["prompt"]) for record in records)
        assert not any(" DN " in record["proof"] for record in records)
    assert natded.load_model(tmp_path).logic == LOGIC
    (tmp_path / "own.txt").write_text("|- p v ~p")
    flags = tiny_flags(tmp_path / "other", data__target_files=tmp_path / "own.txt", **changes)
    assert "not in intuitionistic" in cli(*flags)[2]


@pytest.mark.parametrize("logic", ["classical", LOGIC])
def test_the_controls_stand_in_order(logic):
    sequents = list(
        itertools.islice(valid_sequents(random.Random(1), 4, 9, calculus_of(logic)), 60)
    )
    names = "random-legal", "rule-list", "tableau"
    walk, listed, tableau = (natded.evaluate(n, sequents, logic=logic)["solved"] for n in names)
    assert walk < listed <= tableau == 60
