import contextlib
import random
import re
import time

import oracles
import pytest
from conftest import ROOT, rows
from hypothesis import given
from hypothesis import strategies as st

import natded
from natded.data.random_sequents import valid_sequents
from natded.errors import InputError
from natded.logic.calculus import RULES
from natded.logic.checker import check
from natded.logic.export.drawing import Signs, pretty
from natded.logic.proof import parse_proof
from natded.logic.truth import refuting_row
from natded.search.expansion import judge_written
from natded.search.tableau import tableau_proof

CASES = rows(ROOT / "tests/cases/written.jsonl") + rows(ROOT / "tests/cases/more_written.jsonl")
SIGNS = [
    Signs(),
    Signs("~", "&", "v", "->", "_|_"),
    Signs("-", "/\\", "\\/", ">", "#"),
    Signs(r"\neg ", r"\land ", r"\lor ", r"\to ", r"\bot "),
]
WORDS = {
    "PR": "Premise",
    "AS": "Assumption",
    "R": "Reiteration",
    "ANDI": "Conj",
    "ANDE": "Simp",
    "ORI": "or-intro",
    "ORE": "Disjunction Elimination",
    "IMPI": "CP",
    "IMPE": "Modus Ponens",
    "NEGI": "RAA",
    "NEGE": "contradiction",
    "BOTE": "Ex falso",
    "DN": "double negation",
}
LAYOUTS = [
    "{n} | {bars}{formula}  {rule} {cites}",
    "{n:3} │ {drawn}{formula}\t{rule} {cites}",
    "{indent}{formula} :{rule} {cites}",
    "{n}. {indent}{formula}   ({cites} {rule})",
    "({n}) {formula}   [{rule} {cites}]",
    "| {n} | {drawn}${formula}$ | {rule} {cites} |",
    "{indent}**{n}.** {formula} — {rule}, {cites}",
]


def written(rng, proof, layout):
    signs, style, lines = rng.choice(SIGNS), rng.randrange(3), []
    symbols = str.maketrans(dict(zip(Signs()[:4], signs, strict=False)))
    for n, (depth, formula, name, cites) in enumerate(proof, 1):
        rule, cited = name, []
        if name in RULES:
            plain, boxes = RULES[name].split([str(cite + 1) for cite in cites])
            cited = rng.sample([*plain, *map("-".join, boxes)], len(plain) + len(boxes))
            rule = (RULES[name].printed or name).translate(symbols) if style else name
        lines.append(
            layout.format(
                n=n,
                formula=pretty(formula, signs),
                rule=WORDS[name.rstrip("12")] if style == 2 else rule,
                cites=", ".join(cited),
                bars="| " * depth,
                drawn="│ " * depth,
                indent="    " * depth,
            )
            .replace(",  ", " ")
            .rstrip(", ")
        )
    text = "\n".join(lines)
    return rng.choice([text, f"Here it is:\n\n```\n{text}\n```\n\n1. So it follows.\n2. Done"])


def proofs(seed, count):
    rng = random.Random(seed)
    for sequent, _ in zip(valid_sequents(rng, 4, 9), range(count), strict=False):
        yield rng, sequent, check(sequent, tableau_proof(sequent, 10))


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_each_case_gets_its_answer(case):
    (result,) = natded.verify([case])
    assert result["ok"] == case["expect"], result["reason"]
    assert natded.check(case["typed"], case["written"])["ok"] == case["expect"]
    if result["ok"]:
        assert next(natded.verify([{"prompt": result["prompt"], "proof": result["proof"]}]))["ok"]
    else:
        assert re.match(r"line \d: ", result["reason"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_right_proof_reads_back_in_each_style(layout):
    for rng, sequent, proof in proofs(layout, 40):
        text = written(rng, proof, layout)
        verdict = judge_written(sequent, text)
        assert verdict.ok, f"{verdict.reason}\n{text}"
        assert [line[:2] for line in verdict.proof] == [line[:2] for line in proof]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_mutation_gets_an_invalid_sequent_accepted(layout):
    tried = 0
    for rng, sequent, proof in proofs(layout, 25):
        weaker = sequent._replace(premises=sequent.premises[1:])
        if refuting_row(weaker) is None:
            continue
        lines = written(rng, proof, layout).splitlines()
        pieces = [*" ".join(lines).split(), "", "AS", "IP", "LEM", "DeM", "R 1", "X", "|"]
        for _ in range(8):
            mutant, at = list(lines), rng.randrange(len(lines))
            old = rng.choice(mutant[at].split() or [""])
            mutant[at] = mutant[at].replace(old, rng.choice(pieces), 1)
            text = re.sub(
                "PR|Premise", rng.choice(["AS", "PR", "R 1", ""]), "\n".join(mutant), count=1
            )
            assert not judge_written(weaker, text).ok, text
            tried += 1
    assert tried > 100


@pytest.mark.parametrize(
    ("typed", "text", "constructive"),
    [
        ("~(p & q) |- ~p v ~q", "1 ~(p & q) PR\n2 ~p v ~q DeM 1", False),
        ("~p v ~q |- ~(p & q)", "1 ~p v ~q PR\n2 ~(p & q) DeM 1", True),
        ("~(p v q) |- ~p & ~q", "1 ~(p v q) PR\n2 ~p & ~q De Morgan 1", True),
        ("~p & ~q |- ~(p v q)", "1 ~p & ~q PR\n2 ~(p v q) DeM 1", True),
        ("p v q, ~q |- p", "1 ~q PR\n2 p v q PR\n3 p DS 1, 2", True),
        ("~~p |- p", "1 ~~p PR\n2 p DNE 1", False),
        ("|- p <-> p", "1 || p AS\n2 || p AS\n3 | p <-> p <->I 1-1, 2-2", True),
        (
            "|- p v ~p",
            "1 || p AS\n2 || p v ~p vI 1\n3 || ~p AS\n4 || p v ~p vI 3\n5 | p v ~p LEM 3-4, 1-2",
            False,
        ),
        ("p, q |- p", "1. p Assumption", True),
        (
            "p |- q -> p",
            "1 | p\n  |---\n2 | | q\n  | |---\n3 | | p  R 1\n4 | q -> p  ->I 2-3",
            True,
        ),
        ("F, F -> E |- E", "1 F PR\n2 F -> E PR\n3 E ->E 1,2", True),
        ("p, ~p |- q", "1 p PR\n2 ~p PR\n3 F ~E 1 2\n4 q by explosion from line 3", True),
    ],
)
def test_derived_rules_and_loose_forms_expand(typed, text, constructive):
    assert natded.check(typed, text)["reason"] == ""
    assert natded.check(typed, text, logic="intuitionistic")["ok"] == constructive


@pytest.mark.parametrize(
    ("typed", "text", "reason"),
    [
        (
            "p -> q, q |- p",
            "7. p ⊃ q  PR\n8. q  PR\n9. p  MP 7, 8",
            "line 9: MP does not give p from p ⊃ q and q",
        ),
        (
            "p -> q, ~q |- ~p & r",
            "1 p -> q PR\n2 ~q PR\n3 ~p MT 1,2\n4 | r AS\n5 ~p & r &I 3,4",
            "line 5: line 4 is in a box that has ended",
        ),
        ("p |- p & p", "1 p PR\n2 p & p &I 1", "line 2: &I must cite 2 lines"),
        ("p & q |- q", "1 p & q PR\n2 p &E 1", "line 2: the proof ends on p, which is not the"),
        ("p & q |- q", "1 p & q PR\n2 p obviously\n3 q &E 1", "line 2: 'p obviously' does not end"),
        ("p & q |- q", "1 p & q PR\n2 (q &E 1", "line 2: in '(q', column 3"),
        ("p & q |- q", "1 p & q PR\n2 q", "line 2: q has no rule"),
        ("p |- q", "```\n1 p PR\n2 q R 1\n```\nProved by MP.", "line 2: R does not give"),
        ("p |- p", "It is plain.", "no line has a formula and a rule"),
    ],
)
def test_a_rejection_is_in_the_writers_own_terms(typed, text, reason):
    assert natded.check(typed, text)["reason"].startswith(reason)


def test_the_public_format_stays_strict():
    swapped = "N1 ( p > q ) : PR ; N2 p : PR ; N3 q : IMPE N2 N1 ; QED"
    record = {"typed": "p -> q, p |- q"}
    assert not natded.check(record, swapped)["ok"]
    assert not next(natded.verify([record | {"proof": "1 p -> q PR\n2 p PR\n3 q MP 1,2"}]))["ok"]
    assert next(natded.verify([record | {"written": swapped}]))["ok"]


def test_our_fitch_export_reads_back(cli, tmp_path):
    typed = ["p <-> q |- (q <-> p) v r", "|- p v ~p", "F & q |- F", "p v q |- p"]
    answers = list(natded.solve_all([{"name": "p and q", "typed": text} for text in typed]))
    (tmp_path / "sheet.txt").write_text(natded.export(answers, "fitch").text, "utf-8")
    again = list(natded.verify(tmp_path / "sheet.txt"))
    assert [record["ok"] for record in again] == [True, True, True, False]
    assert [record["prompt"] for record in again] == [answer["prompt"] for answer in answers]
    assert parse_proof(again[1]["proof"]) == parse_proof(answers[1]["proof"])
    (tmp_path / "one.txt").write_text(natded.draw(answers[0]), "utf-8")
    flags = "--mode=verify", f"--proof={tmp_path / 'one.txt'}"
    assert cli(*flags, f"--theorem={typed[0]}")[0] == 0
    assert cli(*flags, f"--theorem={typed[1]}")[0] == 1
    assert cli(*flags)[0] == 2


@given(oracles.prompts(), st.text("pqF123 |\n()~->&vIERPAS,.:`"))
def test_any_text_gets_a_verdict(prompt, text):
    result = natded.check(prompt, text)
    assert result["ok"] != bool(result["reason"])


@pytest.mark.parametrize(
    "piece", [" ", "| ", "1 ", "(", "p & ", "R 1 ", "1, ", "; ", "_{", "# ", "a. ", "1", "$"]
)
def test_a_long_line_of_anything_is_read_quickly(piece, tmp_path):
    line = f"1 p{piece * (150_000 // len(piece))} R 1"
    (tmp_path / "sheet.txt").write_text(line)
    start = time.process_time()
    natded.check("p |- p", line)
    with contextlib.suppress(InputError):
        list(natded.verify(tmp_path / "sheet.txt"))
    # Quadratic time would take minutes.
    assert time.process_time() - start < 30
