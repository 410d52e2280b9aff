import html
import os
import re
import shutil
import subprocess

import pytest
from conftest import rows

import natded
from natded.logic.calculus import RULE_NAMES

NAME = "a_b 50% -/ </script> \\end{document}\nsorry é 漢"
THEOREMS = [
    {"name": NAME, "typed": "fun -> QED, fun & Or |- ~~QED v Classical"},
    {"typed": "p v (q & r), ~p, ~~s |- (r & s) & (t -> s)"},
    {"typed": "|- ~h1 v h1"},
    {"typed": "F, T |- F & (T & true)"},
    {"typed": "p |- p"},
    {"typed": "~(p <-> (q <-> Iff)) v (p <-> q) -> r, p <-> q |- r & ((q <-> p) v s)"},
    {"typed": "p <-> q |- (p -> q) & (q -> p)"},
    {"name": "invalid", "typed": "p <-> q |- p"},
]


@pytest.fixture(scope="module")
def solved():
    answers = list(natded.solve_all(THEOREMS))
    assert {word for answer in answers for word in answer.get("proof", "").split()} >= set(
        RULE_NAMES
    )
    return answers


def run(tmp_path, program, name, text, *options):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    (tmp_path / name).write_text(text, "utf-8")
    return subprocess.run([program, *options, name], cwd=tmp_path, capture_output=True, check=False)


def test_names_stay_text(solved):
    lean, latex = (natded.export(solved, to).text for to in ("lean", "latex"))
    code = re.sub(r"--.*|«\w+»", "", lean)
    assert not re.search(r"sorry|script|QED|\bby\b|import", code)
    assert "(«fun» «QED» «Or» «Classical» : Prop)" in lean
    assert latex.count(r"\end{document}") == 1
    assert not re.search("[_%/<]", latex.partition(r"\begin{document}")[2])
    shown = natded.check("p |- p", "N1 </script> : PR ; QED")._repr_html_()
    assert ("</script>" in shown, "</script>" in html.unescape(shown)) == (False, True)


def test_lean_accepts_the_export_and_rejects_a_changed_step(solved, tmp_path):
    text = natded.export(solved, "lean").text
    checked = run(tmp_path, "lean", "Good.lean", text)
    assert (checked.returncode, checked.stdout) == (0, b"")
    assert run(tmp_path, "lean", "Bad.lean", text.replace("And.left", "And.right")).returncode


def test_the_latex_compiles(solved, tmp_path):
    text = natded.export(solved, "latex").text
    assert run(tmp_path, "pdflatex", "a.tex", text, "-interaction=nonstopmode").returncode == 0
    unescaped = text.replace(r"\texttt{\symbol{95}}", "_")
    assert run(tmp_path, "pdflatex", "b.tex", unescaped, "-interaction=nonstopmode").returncode


def test_a_handout_keeps_the_users_biconditionals_and_gives_countermodels(solved):
    fitch, latex, lean = (natded.export(solved[-2:], to).text for to in ("fitch", "latex", "lean"))
    assert "p ↔ q ⊢ (p → q) ∧ (q → p)" in fitch
    assert "premise     p ↔ q   true\nconclusion  p       false" in fitch
    assert r"\modelline{premise}{p \leftrightarrow q}{true}" in latex
    assert "(h₁ : p ↔ q)\n    : (p → q) ∧ (q → p) :=" in lean
    assert "-- Not valid." in lean
    drawn = natded.draw(natded.solve("p <-> q |- q <-> p"))
    assert re.findall("[↔∧][IE]", drawn) == ["↔E", "↔E", "↔I"]


@pytest.mark.parametrize(
    "fields",
    [
        {"countermodel": {"p": True, "q": True}},
        {"countermodel": {"p": True}},
        {"countermodel": {"p": True, "q": False, "}\\input{x": True}},
        {"countermodel": 3},
        {"kripke": []},
        {"kripke": [{"true": ["p"], "sees": [1]}, {"true": [], "sees": []}]},
        {"kripke": [{"true": ["p"], "sees": [2]}]},
    ],
)
def test_a_wrong_countermodel_is_not_exported(fields):
    document = natded.export([{"name": "x", "typed": "p |- q"} | fields], "fitch")
    assert document == ("", [], ["x: its countermodel does not refute it"])


def test_only_checked_proofs_are_exported(tmp_path, cli):
    (tmp_path / "in").write_text(
        '{"name": "good", "text": "THM ( p & q ) SEQ q PRF'
        ' N1 ( p & q ) : PR ; N2 q : ANDE2 N1 ; QED"}\n'
        '{"name": "bad", "typed": "p |- q", "proof": "N1 p : PR ; QED"}\n{"typed": "p |- q"}'
    )
    status, text, message = cli("--mode=export", "--to=fitch", f"--in={tmp_path / 'in'}")
    assert text == "good\np ∧ q ⊢ q\n\n1 │ p ∧ q   PR\n  ├───\n2 │ q       ∧E 1\n\n"
    assert (status, "bad: line N1" in message, "Theorem 3: no proof" in message) == (1, True, True)


def test_a_text_file_holds_one_sequent_on_each_line(tmp_path, cli):
    (tmp_path / "in.txt").write_bytes("\ufeff[p → q], p ⊢ q\r\n\r\nTHM P SEQ Q PRF".encode())
    flags = "--mode=solve", f"--in={tmp_path / 'in.txt'}", f"--out={tmp_path / 'out'}"
    assert cli(*flags)[0] == 1
    assert [(r["name"], r["valid"]) for r in rows(tmp_path / "out")] == [
        ("line 1", True),
        ("line 3", False),
    ]
    (tmp_path / "in.txt").write_text("p |- p\n  p & |- q\n")
    assert "in.txt, line 2, column 7" in cli(*flags)[2]


def test_answers_draw_themselves_and_never_call_a_wrong_proof_checked():
    assert "Countermodel" in natded.solve("p |- q")._repr_html_()
    assert "Not a proof" in natded.draw(
        {"typed": "p |- q", "valid": True, "by": "greedy", "proof": "N1 p : PR ; QED"}
    )
    attempts = natded.sample("stepwise", natded.parse("p & q |- q & p"), 6, temperature=3)
    assert [a["ok"] for a in attempts] == ["Checked proof" in a._repr_html_() for a in attempts]
