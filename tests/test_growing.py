"""Targets that grow, and what stepwise learns from besides its proofs."""

import itertools
import random

import jax
import numpy as np
import oracles
import pytest
from conftest import rows, tiny_flags

import natded
from natded.data import variants
from natded.data.random_sequents import valid_sequents
from natded.formats import stepwise
from natded.formats.batching import Example
from natded.logic.checker import Verdict, check, judge
from natded.logic.formula import size, subformulas
from natded.model.relations import deep_relations, part_relations
from natded.policies.registry import make_policy
from natded.search.machine import Action, played
from natded.search.tableau import tableau_proof
from natded.search.tightening import tightened
from natded.settings import ModelSettings, RLSettings
from natded.training.harvest import Harvest

SEQUENTS = list(itertools.islice(valid_sequents(random.Random(0), 4, 9), 200))
NEEDLESS = (
    "N1 ( P & Q ) : PR ; N2 | ( ~ Q ) : AS ; N3 | Q : ANDE2 N1 ; N4 | F : NEGE N3 N2 ;"
    " N5 ( ~ ( ~ Q ) ) : NEGI N2 N4 ; N6 Q : DN N5 ; QED"
)


def symbols(sequents):
    return sum(size(formula) for sequent in sequents for formula in sequent.formulas)


def test_folding_and_rephrasing_keep_a_claim_as_it_is():
    rng, changed = random.Random(0), 0
    for whole in SEQUENTS[:60]:
        sequent = whole._replace(premises=whole.premises[rng.randrange(2) :])
        for new in (variants.deepened(rng, sequent, 0.7), variants.rephrased(rng, sequent)):
            assert oracles.is_valid(new.prompt) == oracles.is_valid(sequent.prompt)
            changed += new != sequent
    assert changed > 60


def test_larger_variants_are_larger_and_smaller_ones_have_less_left_to_prove():
    rng = random.Random(0)
    grown = [variants.larger(rng, rng.choice(SEQUENTS), sequent) for sequent in SEQUENTS]
    shrunk = [variants.smaller(rng, sequent) for sequent in SEQUENTS]
    assert symbols(grown) > 1.15 * symbols(SEQUENTS)
    assert sum(symbols([a]) < symbols([b]) for a, b in zip(shrunk, SEQUENTS, strict=True)) > 80


def test_variants_are_valid_new_and_resume_exactly(tmp_path, cli, quick):
    changes = {"rl__variants": 100, "rl__symbols": 14, "rl__edits": 2, "rl__rephrase": 0.3}
    for folder, rounds in (("whole", 2), ("resumed", 1), ("resumed", 2)):
        flags = tiny_flags(tmp_path / folder, rl__rounds=rounds, rl__controls=False, **changes)
        assert cli("--mode=expert_iter", *flags)[0] == 0
    harvest = rows(tmp_path / "whole/data/harvest.jsonl")
    assert harvest == rows(tmp_path / "resumed/data/harvest.jsonl")
    posed = [record["prompt"] for record in harvest if record["name"].startswith("variant")]
    tested = [
        r["prompt"]
        for s in ("heldout", "transfer")
        for r in rows(tmp_path / f"whole/data/{s}.jsonl")
    ]
    assert 0 < max(symbols([natded.parse(prompt)]) for prompt in posed) <= 14
    assert len(set(map(oracles.brute_key, posed + tested))) == len(posed + tested)


def test_tightening_drops_a_needless_reductio_and_a_needless_split():
    proof = judge(natded.parse("P & Q |- Q"), NEEDLESS).proof
    assert [line.rule for line in tightened(proof)] == ["PR", "ANDE2"]
    sequent = natded.parse("R v S, P & Q |- Q")
    cases, both = sequent.premises
    split = played(sequent, [Action("ORE", cases), Action("ANDE2", both), Action("ANDE2", both)])
    assert [line.rule for line in tightened(split.proof)] == ["PR", "PR", "ANDE2"]


def test_a_tightened_proof_is_right_and_has_only_steps_that_were_there():
    shortened = 0
    for sequent in SEQUENTS:
        proof = check(sequent, tableau_proof(sequent, 5))
        tight = tightened(proof)
        assert check(sequent, tight) == tight
        assert {line[1:3] for line in tight if line.rule != "R"} <= {line[1:3] for line in proof}
        shortened += len(tight) < len(proof)
    assert shortened > 10


def test_a_proof_too_deep_to_read_as_actions_is_left_as_it_is(monkeypatch):
    def too_deep(proof):
        return too_deep(proof)

    monkeypatch.setattr("natded.search.tightening.steps_of", too_deep)
    proof = judge(natded.parse("P & Q |- Q"), NEEDLESS).proof
    assert tightened(proof) == proof


def test_a_target_whose_attempts_waste_lines_counts_as_hard():
    sequent = natded.parse("P & Q |- Q")
    verdicts = [judge(sequent, NEEDLESS), Verdict(kind="loop")]
    weights = []
    for rl in (RLSettings(), RLSettings(tighten=True), RLSettings(tighten=True, brevity=3.0)):
        harvest = Harvest()
        harvest.add({"name": "", "prompt": sequent.prompt}, verdicts, rl)
        weights.append((next(harvest.records())["n_lines"], harvest.failures[sequent.prompt]))
    assert weights == [(6, 0.5), (2, 0.5), (2, pytest.approx((3 * 4 / 6 + 1) / 2))]


def test_a_mistake_costs_the_log_of_every_other_action():
    policy = make_policy(ModelSettings("stepwise", layers=1, width=8, heads=2, marks=True))
    sequent, params = natded.parse("P v Q |- Q v P"), policy.init(0)
    trace = (Action("ORI1", sequent.conclusion),)
    both = [*policy.encode(sequent, trace), *policy.last_mistake(sequent, trace)]
    scores = policy.log_probs(params, Example(*map(np.stack, zip(*both, strict=True)))).sum(axis=1)
    assert np.exp(scores).sum() == pytest.approx(1, abs=1e-5)
    assert np.exp(scores[0]) < 0.2


def test_marks_tell_open_goals_from_those_that_would_loop():
    sequent = natded.parse("Q -> P, R -> Q |- S -> P")
    actions = [Action("IMPI", sequent.conclusion), Action("IMPE", sequent.premises[0])]
    machine = played(
        sequent._replace(premises=(*sequent.premises, natded.parse("|- ~(S -> P)")[1])), actions
    )
    state = stepwise.encode_state(*stepwise.view(machine, marks=True))
    marks = dict(zip(state.formulas, state.tokens[:, 0] // stepwise.VOCABULARY_SIZE, strict=True))
    assert {formula: n for formula, n in marks.items() if n} == {"( S > P )": 1, "P": 2}


def test_reach_finds_each_part_with_its_polarity():
    def inside(formula, sign=1):
        for at, part in enumerate(formula.parts):
            turned = -sign if formula.op in "~>" and at == 0 else sign
            yield from ((part, turned), *inside(part, turned))

    goal = natded.parse("|- ~((p -> q) & (q v ~p)) -> (p & p -> r)").conclusion
    formulas, tokens = stepwise.encode_state([], goal)
    assert set(formulas) == set(subformulas([goal]))
    flips = np.isin(stepwise.shape_of(tokens[None, :, 0]), stepwise.FLIPPING)
    named = np.column_stack([1 + np.arange(len(tokens)), tokens[:, 1:]])[None]
    related = jax.jit(deep_relations)(*part_relations(named, named)[:2], flips)
    for sign, found in ((1, related[0]), (-1, related[1])):
        expected = [[(key, sign) in set(inside(query)) for key in formulas] for query in formulas]
        assert found[0].tolist() == expected
