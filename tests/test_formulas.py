import pickle
import random

import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

from natded.data.exclusion import Exclusion
from natded.data.keys import theorem_key
from natded.errors import InputError, LimitError
from natded.logic.formula import MAX_NESTING, parse_formula
from natded.logic.sequent import parse_prompt
from natded.logic.truth import refuting_row


def key(prompt):
    return theorem_key(parse_prompt(prompt))


@given(oracles.prompts())
def test_a_prompt_survives_parsing_and_pickling(prompt):
    sequent = pickle.loads(pickle.dumps(parse_prompt(prompt)))
    assert sequent.prompt == prompt
    assert sequent.conclusion.parts == parse_prompt(prompt).conclusion.parts


@pytest.mark.parametrize(
    "text",
    ["", "P Q", "( P )", "~ P", "( P & Q", "P )", "( P & Q & R )", "( v v P )", "(P&Q)", "( ~ ~ )"],
)
def test_a_malformed_formula_is_refused(text):
    with pytest.raises(InputError):
        parse_formula(text)


@pytest.mark.parametrize(
    "text", ["", "P", "THM P PRF", "THM , P SEQ P PRF", "THM P , SEQ P PRF", "THM SEQ P PRF N1"]
)
def test_a_malformed_prompt_is_refused(text):
    with pytest.raises(InputError):
        parse_prompt(text)


def test_nesting_is_limited():
    assert parse_formula("( ~ " * MAX_NESTING + "P" + " )" * MAX_NESTING).op == "~"
    with pytest.raises(LimitError):
        parse_formula("( ~ " * (MAX_NESTING + 1) + "P" + " )" * (MAX_NESTING + 1))


@given(oracles.prompts())
def test_truth_tables_agree_with_evaluation(prompt):
    valuation = refuting_row(parse_prompt(prompt))
    assert oracles.is_valid(prompt) if valuation is None else oracles.refutes(valuation, prompt)


def test_keys_sort_sequents_as_trying_every_renaming_does():
    rng, ours, theirs = random.Random(0), {}, {}
    for at in range(4000):
        pairs = [
            f"( {rng.choice('PQRS')} > {rng.choice('PQRS')} )" for _ in range(rng.randint(0, 5))
        ]
        prompt = oracles.prompt_of(pairs, rng.choice("PF"))
        assert ours.setdefault(key(prompt), at) == theirs.setdefault(oracles.brute_key(prompt), at)
    assert 100 < len(ours) < 2000


@given(oracles.prompts(), st.randoms())
def test_a_key_ignores_names_and_order(prompt, rng):
    premises, conclusion = oracles.sides(prompt)
    rng.shuffle(premises)
    names = dict(zip("PQR", rng.sample(["Q", "R", "rain", "p0"], 3), strict=True))
    assert key(oracles.renamed(oracles.prompt_of(premises, conclusion), names)) == key(prompt)


def test_a_key_does_not_try_every_order_of_alike_premises():
    premises = [f"( A{i} > B{i} )" for i in range(20)]
    assert key(oracles.prompt_of(premises, "C")) == key(oracles.prompt_of(premises[::-1], "C"))


@pytest.mark.parametrize(
    ("prompt", "excluded"),
    [
        ("THM ( P > Q ) , ( Q > R ) SEQ ( P > R ) PRF", True),
        ("THM ( P > S ) , ( R > P ) SEQ ( R > S ) PRF", True),
        ("THM ( R > Q ) , ( P > S ) , ( Q & Q ) , ( R > P ) SEQ ( R > S ) PRF", True),
        ("THM Q SEQ ( R v ( ~ R ) ) PRF", True),
        ("THM ( P > Q ) SEQ ( P > R ) PRF", False),
        ("THM ( P > Q ) , ( S > R ) SEQ ( P > R ) PRF", False),
        ("THM SEQ ( ( ~ R ) v R ) PRF", False),
    ],
)
def test_exclusion_sees_through_renaming_order_and_added_premises(prompt, excluded):
    theorems = ["THM ( P > Q ) , ( Q > R ) SEQ ( P > R ) PRF", "THM SEQ ( P v ( ~ P ) ) PRF"]
    exclusion = Exclusion(map(parse_prompt, theorems))
    assert exclusion.matches(parse_prompt(prompt)) == excluded
