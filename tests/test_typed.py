# ruff: noqa: RUF001
import contextlib
import json

import oracles
import pytest
from conftest import ROOT, rows
from hypothesis import given
from hypothesis import strategies as st

import natded
from natded.errors import InputError
from natded.logic.export.drawing import pretty_sequent
from natded.logic.notation.sequents import parse_typed
from natded.logic.sequent import parse_prompt

SPELLINGS = {
    "THM SEQ ( ~ p ) PRF": ("|- {}p", r"~ ¬ ∼ - − ! not \neg \lnot \sim"),
    "THM SEQ ( p & q ) PRF": ("p{}q", r"& ∧ ^ · • ⋅ . /\ && and \land \wedge"),
    "THM SEQ ( p v q ) PRF": ("p{}q", r"v ∨ \/ | || or \lor \vee"),
    "THM SEQ ( p > q ) PRF": (
        "p{}q",
        r"> -> --> => ==> → ⟶ ⇒ ⊃ \to \rightarrow \Rightarrow \implies \supset",
    ),
    "THM SEQ ( ( p > q ) & ( q > p ) ) PRF": (
        "p{}q",
        r"<-> <--> <=> ↔ ⟷ ⇔ ≡ \leftrightarrow \iff \equiv",
    ),
    "THM SEQ ( P > F ) PRF": ("P>{}", r"⊥ # False false FALSE \bot _|_"),
    "THM SEQ ( P > ( ~ F ) ) PRF": ("P>{}", r"⊤ True true \top"),
    "THM p SEQ q PRF": ("p{}q", r"|- |− |= :|-: ⊢ ⊦ ∴ ⊨ / therefore Therefore \vdash \therefore"),
    "THM p , q SEQ q PRF": ("p{}[q]|-q", ", ;"),
}
SHEETS = rows(ROOT / "tests/cases/sheets.jsonl")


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
        ("|- -p", "( ~ p )"),
        ("_|_->p₁ & 𝑝", "( F > ( p1 & p ) )"),
        ("{F v T}", "( F_ v T )"),
        ("word & Fa => EVEN", "( ( word & Fa ) > EVEN )"),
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
        ("p |-- q", "column 3: .* long turnstile"),
        ("p ||- q", "turnstile"),
        ("- p |- p", "bullet"),
        ("a. p |- p", "label"),
        ("p -> q => q -> p", "column 8: .* entails"),
        ("PVQ |- P", "one atom"),
        ("|- PandQ -> notP", "one atom"),
        ("PORQ, ~P |- Q", "one atom"),
        ("|- PvQVR", "one atom"),
        ("|- pvnotq", "one atom"),
        ("p |-− q", "long turnstile"),
        ("Ax.Fx |- Fa", "quantifier"),
        ("AxFx |- Fa", "quantifier"),
        ("Homework", "lone word"),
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


def verdicts(tmp_path, text, name="sheet.txt"):
    (tmp_path / name).write_text(text, "utf-8")
    return [answer["valid"] for answer in natded.solve_all(tmp_path / name)]


@pytest.mark.parametrize("case", SHEETS, ids=[case["name"] for case in SHEETS])
def test_no_sheet_gets_a_wrong_answer(case, tmp_path):
    try:
        found = verdicts(tmp_path, case["text"], case["file"])
    except InputError as error:
        found = str(error)
    if isinstance(found, str):
        assert ", line " in found
    else:
        assert found == case["valid"] or (case["may_refuse"] and found == [None])


def test_premises_on_their_own_lines_are_one_argument(tmp_path):
    text = "p v ~p\np |- q\nK -> L\nK\ntherefore L\n\nrain -> wet,\nwet / rain\n∴ p -> p"
    assert verdicts(tmp_path, text) == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Truth and falsity\np |- p", "line 1: .* title"),
        ("Homework\nK\n∴ K", "line 1: .* title"),
        ("HW1\nK\n∴ K", "line 1: .* title"),
        ("P & ~P\n\nQ / R", "line 1: a blank line"),
        ("K -> L\nK\n|- L", "line 3: the lines above"),
        ("p v ~p\n\nK\n∴ K", "line 1: a blank line"),
    ],
)
def test_a_sheet_with_two_readings_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        verdicts(tmp_path, text)


@pytest.mark.parametrize(
    ("typed", "unsaid", "as_letters", "as_constants"),
    [
        ("S -> F, F |- S", None, False, True),
        ("|- T", None, False, True),
        ("E v F, ~F |- E", True, True, True),
        ("E v F, T |- F", False, False, False),
    ],
)
def test_f_and_t_get_an_answer_that_holds_either_way(cli, typed, unsaid, as_letters, as_constants):
    flags = [], ["--noconstants"], ["--constants"]
    answers = [json.loads(cli("--mode=solve", f"--theorem={typed}", *f)[1]) for f in flags]
    assert [answer["valid"] for answer in answers] == [unsaid, as_letters, as_constants]
    assert natded.solve(answers[0], constants=True)["valid"] == as_constants
    assert "F_" not in natded.draw(answers[0])
    if unsaid is False:
        assert answers[0]["countermodel"] == {"E": True, "F_": False, "T": True}
