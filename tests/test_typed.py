# ruff: noqa: RUF001
import contextlib

import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

from natded.errors import InputError
from natded.logic.drawing import pretty_sequent
from natded.logic.sequent import parse_prompt
from natded.logic.typed import parse_typed

SPELLINGS = {
    "THM SEQ ( ~ p ) PRF": ("{}p", r"~ ¬ ∼ - − ! not \neg \lnot"),
    "THM SEQ ( p & q ) PRF": ("p{}q", r"& ∧ ^ · /\ && and \land \wedge"),
    "THM SEQ ( p v q ) PRF": ("p{}q", r"v ∨ \/ | || or \lor \vee"),
    "THM SEQ ( p > q ) PRF": ("p{}q", r"> -> => → ⇒ ⊃ \to \rightarrow"),
    "THM SEQ ( ( p > q ) & ( q > p ) ) PRF": ("p{}q", r"<-> <=> ↔ ⇔ ≡ \leftrightarrow"),
    "THM SEQ ( P > F ) PRF": ("P>{}", r"F ⊥ # False \bot _|_"),
    "THM p SEQ q PRF": ("p{}q", r"|- ⊢ ∴ ⊨ \vdash"),
    "THM p , q SEQ q PRF": ("p{}[q]|-q", ", ;"),
}


@pytest.mark.parametrize("prompt", SPELLINGS)
def test_every_spelling(prompt):
    template, signs = SPELLINGS[prompt]
    for sign in signs.split():
        assert parse_typed(template.format(f" {sign} ")).prompt == prompt
        if sign == "v" or not sign[-1].isalpha():
            assert parse_typed(template.format(sign)).prompt == prompt


@pytest.mark.parametrize(
    ("typed", "formula"),
    [
        ("~a & b v c -> d", "( ( ( ( ~ a ) & b ) v c ) > d )"),
        ("a -> b -> c", "( a > ( b > c ) )"),
        ("a & b & c", "( ( a & b ) & c )"),
        ("(PvQ)&R", "( ( P v Q ) & R )"),
        ("p1vQv~(a)vb", "( ( ( p1 v Q ) v ( ~ a ) ) v b )"),
        ("Pv(Q)", "( P v Q )"),
        ("valid v tv -> nothing or order", "( ( valid v tv ) > ( nothing v order ) )"),
        ("|--p", "( ~ p )"),
        ("QED & fun", "( QED & fun )"),
    ],
)
def test_binding_and_tie_breaks(typed, formula):
    assert parse_typed(typed) == ((), formula)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("p & & q", "column 5"),
        ("p valid", "column 3"),
        ("(p -> q]", "column 8"),
        ("p, q |-", "column 8: the sequent breaks off"),
        ("E v F |- G", "F is ambiguous"),
    ],
)
def test_an_error_names_its_place_or_cause(typed, message):
    with pytest.raises(InputError, match=message):
        parse_typed(typed)


@given(oracles.prompts())
def test_what_is_drawn_reads_back(prompt):
    assert parse_typed(pretty_sequent(parse_prompt(prompt))).prompt == prompt


@given(st.text("pvqF1_ ()[]~-|>&,\\#é²\n"))
def test_any_text_gives_a_sequent_or_a_message(text):
    with contextlib.suppress(InputError):
        sequent = parse_typed(text)
        assert parse_prompt(sequent.prompt) == sequent
