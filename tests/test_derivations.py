import math
import shutil

import numpy as np
import oracles
import pytest
from conftest import rows, snapshot

import natded
from natded.data.exclusion import Exclusion
from natded.data.user_files import UserData
from natded.formats.base import END
from natded.logic.formula import parse_formula
from natded.settings import DerivationSettings, ModelSettings, Settings
from natded.study2 import tokens
from natded.study2.data import make_splits
from natded.study2.learners import derivation_loss, make_deriver
from natded.study2.logic import derivations, inferred_rules, is_derivation, needed_rules
from natded.study2.measures import mark, measures

TINY = {"derivations.problems": 300, "derivations.width": 8, "derivations.epochs": 2}
TINY |= {"train.steps": 12, "model.layers": 1, "model.width": 16}


@pytest.fixture(scope="module")
def data():
    settings = Settings(derivations=DerivationSettings(problems=1500))
    return make_splits(settings, UserData([], [], {}, Exclusion(), {}))[0]


def formulas(text):
    return natded.parse(f"{text} |- P").premises


@pytest.mark.parametrize(
    ("rule", "premises", "right", "wrong"),
    [
        ("R", "P, Q", "P", "S"),
        ("ANDI", "P, Q", "Q & P", "P & S"),
        ("ANDE1", "P & Q, S v R", "P", "S"),
        ("ANDE2", "P & Q, S v R", "Q", "R"),
        ("ORI1", "P, Q", "P v S", "P -> S"),
        ("ORI2", "P, Q", "S v Q", "S v R"),
        ("IMPE", "P -> Q, S -> P, P", "Q", "S"),
        ("DN", "~~P, ~Q", "P", "Q"),
    ],
)
def test_each_rule_is_inferred_and_a_near_miss_is_not(rule, premises, right, wrong):
    assert inferred_rules(formulas(premises), formulas(right)) == [{rule}]
    assert inferred_rules(formulas(premises), formulas(wrong)) == [set()]


def test_falsum_comes_from_a_contradiction_alone_and_gives_anything():
    assert inferred_rules(formulas("P, ~P"), formulas("#, Q")) == [{"NEGE"}, {"BOTE"}]
    assert inferred_rules(formulas("P, ~Q"), formulas("#")) == [set()]
    assert inferred_rules(formulas("P, ~P"), formulas("Q")) == [set()]


def test_a_derivation_need_not_be_listed_but_must_be_whole():
    sequent = natded.parse("P & Q, Q & R |- Q v S")
    assert derivations(sequent, 2) == [formulas("Q, Q v S")]
    assert needed_rules(sequent, derivations(sequent, 2)) == ["ORI1"]
    assert is_derivation(sequent, formulas("P & Q, Q & R, P, Q, Q v S"))
    for wrong in ("P & Q, Q & R, Q v S", "Q & R, P & Q, Q, Q v S", "P & Q, Q & R, Q"):
        assert not is_derivation(sequent, formulas(wrong))


def test_the_three_losses_on_a_case_worked_by_hand():
    # The squared distance falls with the sum of a target's probabilities, and the cross-entropy
    # with their product. The last target has the greatest sum, and the second the greatest product.
    probabilities = np.array([[[0.05, 0.9, 0.05], [0.5, 0.01, 0.49]]])
    logits, targets = np.log(probabilities), np.array([[[2, 0, 1], [2, 0, 1]]])
    losses = {
        kind: float(derivation_loss(logits, targets, kind)[0])
        for kind in ("fixed", "smallest", "nearest")
    }
    expected = {"fixed": 0.05 * 0.49, "smallest": 0.05 * 0.5, "nearest": 0.9 * 0.01}
    assert losses == pytest.approx({kind: -math.log(p) for kind, p in expected.items()}, rel=1e-5)


def test_the_data_is_the_papers_task_and_splits_by_key(data):
    problems = data["train"] + data["heldout"]
    assert (len(problems), np.mean([p["steps"] for p in problems])) == (1500, 1.6)
    assert {p["steps"] for p in data["transfer"]} == {3, 4}
    test_keys = {oracles.brute_key(p["prompt"]) for p in data["heldout"]}
    assert test_keys.isdisjoint(oracles.brute_key(p["prompt"]) for p in data["train"])
    for problem in problems[::5] + data["transfer"]:
        sequent = natded.parse(problem["prompt"])
        assert (len(sequent.premises), oracles.is_valid(problem["prompt"])) == (2, True)
        assert set(oracles.names_in(problem["prompt"])) <= set("PQRST")
        found = [list(map(parse_formula, text.split(" , "))) for text in problem["derivations"]]
        assert all(is_derivation(sequent, written) for written in found)
        assert len(found[0]) == 2 + problem["steps"]
        assert (oracles.fewest_lines(problem["prompt"], 1) is None) == (problem["steps"] > 1)


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ("( P & Q ) , R , P , ( P v S )", ""),
        ("( P & Q ) , R , Q , ( P v S )", "swapped atoms"),
        ("( P & Q ) , R , P , ( P v )", "dropped atom"),
        ("( P & Q ) , R , ) ( , ( P v S ) )", "bracket soup"),
        ("( P v Q ) , R , P , ( P v S )", "wrong premises"),
        ("( P & Q ) , R , P", "wrong conclusion"),
        ("( P & Q ) , R , ( P v S )", "wrong rule"),
    ],
)
def test_errors_are_sorted_by_kind(output, error):
    problem = {"prompt": "THM ( P & Q ) , R SEQ ( P v S ) PRF"}
    problem["derivations"] = ["( P & Q ) , R , P , ( P v S )"]
    assert mark(problem, output).error == error
    if error == "swapped atoms":
        found = measures([problem], tokens.filled(tokens.encode(output))[None])
        assert (found["token_accuracy"], found["token_accuracy_unpadded"]) == (63 / 64, 14 / 15)


@pytest.mark.parametrize("name", ["lstm-autoregressive", "transformer-autoregressive"])
def test_autoregressive_outputs_are_greedy_and_owe_nothing_to_the_targets(data, name):
    deriver = make_deriver(name, DerivationSettings(width=16, decoder_layers=1), ModelSettings())
    params, problems = deriver.init(3), data["heldout"][:4]
    outputs = deriver.derive(params, problems)
    blind = [problem | {"derivations": [""]} for problem in problems]
    np.testing.assert_array_equal(outputs, deriver.derive(params, blind))
    inputs = np.stack([deriver.example(problem).tokens for problem in problems])
    for at in range(3):
        previous = np.pad(outputs[:, :at], ((0, 0), (1, 63 - at)))
        likeliest = deriver.apply(params, inputs, previous)[:, at].argmax(axis=-1)
        assert ((likeliest == outputs[:, at]) | (previous == END).any(axis=1)).all()


def test_a_run_compares_the_models_and_resumes(tmp_path, cli):
    flags = ["--config=derivations:smoke", f"--workdir={tmp_path}"]
    flags += [f"--config.{key}={value}" for key, value in TINY.items()]
    summary = natded.train(natded.load_config("derivations:smoke", TINY), tmp_path)
    control = summary["models"]["copy"]
    assert (control["correct_1_step"], control["correct_2_step"]) == (1, 0)
    assert len(summary["models"]) == 7
    assert all(0 <= value <= 1 for found in summary["models"].values() for value in found.values())
    before, metrics = snapshot(tmp_path), rows(tmp_path / "metrics.jsonl")
    assert ("nothing to do" in cli(*flags)[2], snapshot(tmp_path)) == (True, before)
    shutil.rmtree(tmp_path / "checkpoints/transformer")
    assert cli(*flags)[0] == 0
    assert rows(tmp_path / "metrics.jsonl") == metrics
