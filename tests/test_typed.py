# ruff: noqa: RUF001
import contextlib
import json
import re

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
def test_each_sheet_gets_its_answer(case, tmp_path):
    try:
        found = verdicts(tmp_path, case["text"], case["file"])
    except InputError as error:
        found = str(error)
    if isinstance(found, str):
        assert case["may_refuse"], found
        assert ", line " in found
    else:
        assert found == case["valid"] or (case["may_refuse"] and found == [None])


def test_premises_on_their_own_lines_are_one_argument(tmp_path):
    text = "p v ~p\np |- q\nK -> L\nK\ntherefore L\n\nrain -> wet,\nwet / rain\n∴ p -> p"
    assert verdicts(tmp_path, text) == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("p |- p\nrain or snow", "line 2: .* title"),
        ("if it rains then wet\nrains\n∴ wet", "line 1, column 4"),
        ("# |- p", "line 1: '#' may start"),
        ("K -> L\nK\n---\nL", "line 3: a rule may"),
        ("- p |- p -> q\n- q |- q -> p", "line 1, .* bullet"),
        ("a. p |- p", "line 1, .* label"),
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


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("Truth and falsity\np |- p", {"line 2": "p |- p"}),
        ("Homework\nK\n∴ K", {"line 2": "K |- K"}),
        ("rain\nrain -> wet\n∴ wet", {"line 1": "rain, rain -> wet |- wet"}),
        ("Logic 101 - Week 3\n======\nDue 3/4/2027\nProve these:\n\n[1] p |- p.", {"1": "p |- p"}),
        ("a. p |- p\nb. q |- q  # easy\n% c. r |- r", {"a": "p |- p", "b": "q |- q"}),
        (
            "(iv) p |- p\n(c) |- q > q\n(p) |- p",
            {"iv": "p |- p", "c": "|- q > q", "line 3": "p |- p"},
        ),
        ("(p) v q |- q v p\nq1 v q2 |- q", {"line 1": "p v q |- q v p", "line 2": "q1 v q2 |- q"}),
        ("- ~p |- ~p\n- p -> # |- ~p", {"line 1": "~p |- ~p", "line 2": "p -> ⊥ |- ~p"}),
        ("Exercise 2\n1. K\n# next\n2. L\n-----\n∴ K", {"line 2": "K, L |- K"}),
        ("(a) K\n    L\n    ∴ K\nMP: p, p > q |- q", {"a": "K, L |- K", "MP": "p, p > q |- q"}),
        (
            "\\section*{Sheet}\n\\begin{enumerate}\n\\item[(x)] Show $p_{1} \\vdash p_1$.\n"
            "\\item \\(p,\\; q \\models \\left(p\\right)\\) \\\\\n\\end{enumerate}",
            {"(x)": "p_1 |- p_1", "line 4": "p, q |- p"},
        ),
        (
            'Name;Sequent;Marks\nQ1;p, q |- p;3\n;;\nQ2;"p; q |- q";1',
            {"Q1": "p, q |- p", "Q2": "p, q |- q"},
        ),
        (
            '[\n {"name": "a", "typed": "p |- p"},\n\n {"name": "b", "typed": "q |- q"}\n]',
            {"a": "p |- p", "b": "q |- q"},
        ),
    ],
)
def test_a_sheet_gives_its_sequents_under_their_labels(tmp_path, text, items):
    (tmp_path / "sheet.txt").write_text(text, "utf-8")
    read = {r["name"]: r["prompt"] for r in natded.verify(tmp_path / "sheet.txt")}
    assert read == {name: parse_typed(typed).prompt for name, typed in items.items()}


def test_every_unreadable_line_is_reported_with_a_spelling_that_works(cli, tmp_path):
    lines = {
        "1. p q |- p": "column 6.* 'p & q'",
        "2. (p & q |- p": "brackets",
        "3. p ⊕ q |- p": "the signs are",
        "4. p |- p, q": "one conclusion",
        "5. p & |- p": "formula is missing",
        "6. P(x) |- P(x)": "outside this logic",
        "7. ∃x Fx |- Fa": "outside this logic",
    }
    (tmp_path / "sheet.txt").write_text("\n".join(lines), "utf-8")
    status, out, messages = cli("--mode=solve", f"--in={tmp_path / 'sheet.txt'}")
    assert (status, out) == (2, "")
    for number, pair in enumerate(zip(messages.splitlines(), lines.values(), strict=True), 1):
        assert re.search(f"line {number}, .*{pair[1]}", pair[0])


@pytest.mark.parametrize("case", rows(ROOT / "tests/cases/more_sheets.jsonl"))
def test_an_odd_sheet_is_read_as_meant_or_refused(case, tmp_path):
    (tmp_path / case["file"]).write_text(case["text"], "utf-8")
    try:
        read = [record["prompt"] for record in natded.verify(tmp_path / case["file"])]
    except InputError:
        assert case["may_refuse"]
    else:
        assert read == [parse_typed(typed).prompt for typed in case["meant"]]
