"""Each rule of the table, through everything that knows rules."""

import contextlib
import functools
import itertools
import os
import random
import re
import subprocess
import sys

import oracles
import pytest
from conftest import ROOT
from test_export import run

from natded.data.detours import is_direct
from natded.data.skeletons import draw_skeleton
from natded.errors import LimitError
from natded.formats import stepwise
from natded.formats.compact import CompactFormat
from natded.formats.full import FullFormat
from natded.formats.goal_first import GoalFirstFormat
from natded.formats.interleaved import InterleavedFormat
from natded.logic.bulk.checking import check_texts
from natded.logic.calculus import (
    BACKWARD,
    CASES,
    CLASSICAL,
    FORWARD,
    REDUCTIO,
    RULES,
    Calculus,
    rule,
)
from natded.logic.checker import check, judge
from natded.logic.export import Named, fitch, latex, lean
from natded.logic.formula import compound, subformulas
from natded.logic.patterns import PATTERNS
from natded.logic.proof import proof_text, sequent_of
from natded.search.machine import Machine, played
from natded.search.proof_to_actions import actions_of, steps_of
from natded.search.shortest.bounds import shortest

FORMATS = [FullFormat(6), CompactFormat(6), CompactFormat(6, prefix=True, top_down=True)]
each_rule = pytest.mark.parametrize("name", RULES)


@functools.cache
def generated():
    """For each rule, the generator's shortest few proofs that use it."""
    rng = random.Random(0)
    drawn = (draw_skeleton(rng, rng.randint(2, 7), reductio=False) for _ in range(6000))
    skeletons = sorted({skeleton for skeleton in drawn if skeleton and is_direct(skeleton)})
    skeletons.sort(key=len)
    return {name: [s for s in skeletons if PATTERNS[name](s)][:6] for name in RULES}


def uses(name):
    assert generated()[name], "the generator never writes it"
    return [(sequent_of(proof), proof) for proof in generated()[name]]


@each_rule
def test_both_checkers_take_it_and_agree_on_each_change_of_a_formula(name):
    accepted = 0
    for _, proof in uses(name):
        formulas = subformulas(line.formula for line in proof)
        formulas += [compound("~", formula) for formula in formulas]
        for at, formula in itertools.product(range(len(proof)), formulas):
            changed = (*proof[:at], proof[at]._replace(formula=formula), *proof[at + 1 :])
            sequent = sequent_of(changed)
            verdict = judge(sequent, changed)
            found = check_texts(sequent.prompt, proof_text(changed))
            sure = verdict.ok or verdict.kind == "rule"
            assert found == ((len(changed), len(verdict.pruned), verdict.reason) if sure else None)
            assert verdict.ok or changed != proof
            assert not verdict.ok or oracles.is_valid(sequent.prompt)
            accepted += verdict.ok
    assert accepted


@each_rule
def test_the_formats_and_the_machine_write_it(name):
    written = set()
    for sequent, proof in uses(name):
        for format in FORMATS:
            decoded = format.decode(sequent, format.encode_proof(sequent, proof))
            assert judge(sequent, decoded).proof == proof
        actions = list(actions_of(steps_of(proof)))
        for _, state, action in stepwise.states(sequent, actions, marks=False):
            assert state.action(state.choice(action)) == action
        on_machine = check(sequent, played(sequent, actions).proof)
        interleaved = InterleavedFormat(6)
        decoded = interleaved.decode(sequent, interleaved.encode_proof(sequent, proof))
        assert check(sequent, decoded) == on_machine
        with contextlib.suppress(LimitError):
            goal_first = GoalFirstFormat()
            assert goal_first.decode(sequent, goal_first.encode_proof(sequent, proof)) == on_machine
            written |= {line.rule for line in on_machine}
    assert name in written


@each_rule
def test_the_search_certifies_no_bound_past_a_proof_with_it(name):
    for sequent, proof in uses(name):
        lower, found = shortest(sequent)
        assert lower == len(found) <= len(proof)


def test_the_exports_show_every_rule(tmp_path):
    proofs = [Named(name, *uses(name)[0]) for name in RULES]
    for writer in (fitch, latex):
        text = "\n".join(writer.document(proofs))
        signs = latex._RULE_SIGNS if writer is latex else {}
        assert all(f"{RULES[name].printed or name} ".translate(signs) in text for name in RULES)
    checked = run(tmp_path, "lean", "Rules.lean", "\n".join(lean.document(proofs)))
    assert (checked.returncode, checked.stdout) == (0, b"")


def test_a_calculus_without_a_rule_does_without_it_everywhere():
    weaker = Calculus({n: RULES[n] for n in RULES if n != "DN"}, CLASSICAL.countermodel)
    sequent, proof = uses("DN")[0]
    assert judge(sequent, proof, weaker).reason.endswith("DN is not a rule of this logic")
    assert {a.rule for a in Machine(sequent, weaker).legal_actions()}.isdisjoint({"DN", REDUCTIO})
    assert shortest(sequent, most=6, calculus=weaker) == (7, ())
    rng = random.Random(0)
    drawn = [draw_skeleton(rng, 6, reductio=True, calculus=weaker) or () for _ in range(300)]
    assert "DN" not in {line.rule for skeleton in drawn for line in skeleton}


@pytest.mark.parametrize(
    ("name", "patterns", "changes", "cause"),
    [
        ("AC", ["A", "( A > B )", "B"], {}, "not sound"),
        ("HS", ["( A > C )", "( A > B )", "( B > C )"], {}, "would have to guess"),
        ("TOP", ["( A > A )"], {"use": BACKWARD}, "must cite"),
        ("SAME", ["E", "( E & E )"], {}, "over the letters"),
        ("TWICE", ["( A & A )", "A"], {}, "no formula to take apart"),
        ("IDEM", ["A", "( A v A )"], {"use": CASES}, "argue by cases"),
        ("IDEM", ["A", "( A v A )"], {"weight": 0}, "a weight"),
        ("IDEM", ["A", "( A v A )"], {"lean": "sorry"}, "Lean term"),
        ("SWAP", ["( B & A )", "( A & B )"], {}, "search does not try"),
        ("IDEM", ["A", "( A v A )"], {}, "not in the table"),
        ("P", ["A", "( A v A )"], {}, "needs a name"),
    ],
)
def test_a_rule_that_some_part_cannot_take_is_refused(name, patterns, changes, cause):
    added = rule(*patterns, **{"use": FORWARD, "weight": 1, "lean": "{0}"} | changes)
    with pytest.raises(ValueError, match=cause):
        Calculus(RULES | {name: added}, CLASSICAL.countermodel)


def test_rules_added_to_the_table_pass_all_of_these():
    plugin = {"PYTHONPATH": str(ROOT / "tests")}
    options = "-q", "-p", "added_rules", "-k", "MT or TRIPLE or SYLL or CASEN or exports"
    command = [sys.executable, "-m", "pytest", __file__, *options]
    done = subprocess.run(command, env=os.environ | plugin, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout.decode()
    assert int(re.search(rb"(\d+) passed", done.stdout)[1]) >= 12
