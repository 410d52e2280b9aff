import random

import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

from natded.logic.calculus import RULE_NAMES, RULES
from natded.logic.checker import judge
from natded.logic.formula import subformulas
from natded.logic.proof import parse_proof, proof_text
from natded.logic.sequent import Sequent, parse_prompt


def verdict(*lines):
    """Judges lines as a proof of their last formula from their PR lines."""
    text = "".join(f"N{number} {line} ; " for number, line in enumerate(lines, 1)) + "QED"
    return judge(claimed(parse_proof(text)), text)


def claimed(proof):
    return Sequent(tuple(line.formula for line in proof if line.rule == "PR"), proof[-1].formula)


CASES = ["( S v T ) : PR", "( S > U ) : PR", "U : PR", "| S : AS", "| U : IMPE N2 N4"]
CASES += ["| T : AS", "| U : R N3"]
PAIRS = {
    "R": (["S : PR"], "S : R N1", "T : R N1"),
    "ANDI": (["S : PR", "T : PR"], "( S & T ) : ANDI N1 N2", "( S & T ) : ANDI N2 N1"),
    "ANDE1": (["( S & T ) : PR"], "S : ANDE1 N1", "T : ANDE1 N1"),
    "ANDE2": (["( S & T ) : PR"], "T : ANDE2 N1", "S : ANDE2 N1"),
    "ORI1": (["S : PR"], "( S v T ) : ORI1 N1", "( T v S ) : ORI1 N1"),
    "ORI2": (["S : PR"], "( T v S ) : ORI2 N1", "( T & S ) : ORI2 N1"),
    "ORE": (CASES, "U : ORE N1 N4 N5 N6 N7", "U : ORE N1 N6 N7 N4 N5"),
    "IMPI": (CASES, "( T > U ) : IMPI N6 N7", "( U > T ) : IMPI N6 N7"),
    "IMPE": (["( S > T ) : PR", "S : PR", "T : PR"], "T : IMPE N1 N2", "S : IMPE N1 N3"),
    "NEGI": (["F : PR", "| S : AS", "| F : R N1"], "( ~ S ) : NEGI N2 N3", "S : NEGI N2 N3"),
    "NEGE": (["S : PR", "( ~ S ) : PR"], "F : NEGE N1 N2", "T : NEGE N1 N2"),
    "BOTE": (["F : PR", "S : PR"], "T : BOTE N1", "T : BOTE N2"),
    "DN": (["( ~ ( ~ S ) ) : PR"], "S : DN N1", "( ~ S ) : DN N1"),
}


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_has_a_right_and_a_wrong_use(rule):
    before, right, wrong = PAIRS[rule]
    assert verdict(*before, right).ok
    rejected = verdict(*before, wrong)
    assert rejected.kind == "rule"
    assert rejected.reason.startswith(f"line N{len(before) + 1}: {rule}")


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["( ~ S ) : NEGI N2 N2", "| F : AS", "( ~ S ) : R N1"], "N1: N2 is not an earlier line"),
        (["| S : AS", "S : R N1"], "N2: N1 is in a box that has ended"),
        (["| S : AS", "| T : AS", "| S : R N1"], "N3: N1 is in a box that has ended"),
        (["| S : AS", "| ( S > S ) : IMPI N1 N1"], "N2: the box N1 N1 has not ended"),
        (["| S : AS", "| | T : AS", "( T > T ) : IMPI N2 N2"], "N3: the box N2 N2 is inside"),
        (["| S : AS", "| | T : AS", "( S > T ) : IMPI N1 N2"], "N3: the box N1 N2 is not cited"),
        (["| S : AS", "| S : R N1", "( S > S ) : IMPI N1 N1"], "N3: the box N1 N1 is not cited"),
        (["S : PR", "( S > S ) : IMPI N1 N1"], "N2: the box N1 N1 does not start"),
        (["S : AS"], "N1: an assumption must open a box"),
        (["S : PR", "| S : R N1"], "N2: no assumption has opened"),
        (["| S : PR", "S : R N1"], "N1: no assumption has opened"),
        (["| S : AS"], "N1: the proof ends inside a box"),
        (["S : PR", "S : R N1 N1"], "N2: R takes 1 citations, not 2"),
        (["S : PR", "S : R N0"], "N2: N0 is not an earlier line"),
        (["S : PR", "S : R N1", "T : PR"], "N2: expected the premise T"),
    ],
)
def test_a_rejection_names_the_line_and_the_cause(lines, reason):
    assert verdict(*lines).reason.startswith(f"line {reason}")


def test_a_proof_may_not_stop_among_its_premises():
    assert judge(parse_prompt("THM S , T SEQ S PRF"), "N1 S : PR ; QED").kind == "premises"


def test_messages_use_the_numbers_of_the_proof():
    sequent = parse_prompt("THM S SEQ T PRF")
    assert judge(sequent, "N40 S : PR ;\nN41 T : R N40 ; QED").reason.startswith("line N41")
    assert judge(sequent, "N0 S : PR ; QED").kind == "numbering"


def test_pruning_drops_dead_lines_inside_boxes_and_keeps_premises():
    padded = ["U : PR", "| T : AS", "| S : AS", "| ( S & U ) : ANDI N3 N1", "| ( S v T ) : ORI1 N3"]
    lean = verdict("U : PR", "| S : AS", "| ( S v T ) : ORI1 N2", "( S > ( S v T ) ) : IMPI N2 N3")
    assert verdict(*padded, "( S > ( S v T ) ) : IMPI N3 N5").pruned == lean.proof


def mutate(rng, proof):
    lines, at = list(proof), rng.randrange(len(proof))
    line, other = lines[at], rng.choice(lines)
    parts = subformulas(each.formula for each in lines)
    old, new = rng.choice(parts), rng.choice(parts)
    match rng.randrange(7):
        case 0:
            lines[at] = line._replace(formula=new)
        case 1:
            lines[at] = line._replace(rule=rng.choice(RULE_NAMES))
        case 2:
            lines[at] = line._replace(depth=max(0, line.depth + rng.choice([-1, 1])))
        case 3:
            cites = (rng.choice([cite, rng.randrange(len(lines))]) for cite in line.cites)
            lines[at] = line._replace(cites=tuple(cites))
        case 4:
            lines = [*lines, other._replace(depth=0, rule="R", cites=(lines.index(other),))]
        case 5:
            lines = [*lines[:at], line._replace(depth=0)]
        case 6:
            lines = [each._replace(formula=new) if each.formula == old else each for each in lines]
    return tuple(lines)


def test_no_mutant_that_is_accepted_is_invalid(splits):
    rng, accepted, rejected = random.Random(0), set(), 0
    proofs = [parse_proof(r["proof"]) for r in splits["heldout"] + splits["transfer"]]
    for _ in range(20_000):
        proof = mutant = rng.choice(proofs)
        for _ in range(rng.randint(1, 3)):
            mutant = mutate(rng, mutant)
        sequent = claimed(mutant)
        judged = judge(sequent, proof_text(mutant))
        rejected += not judged.ok
        if judged.ok and sequent != claimed(proof):
            accepted.add(sequent.prompt)
            assert judge(sequent, proof_text(judged.pruned)).pruned == judged.pruned
    assert len(accepted) > 500
    assert rejected > 5000
    assert all(map(oracles.is_valid, accepted))


@given(st.lists(st.sampled_from([*"()~&v>|:;PF", "N1", "N2", "QED", "N٣", *RULE_NAMES])))
def test_token_soup_proves_nothing_false(tokens):
    assert not judge(parse_prompt("THM SEQ P PRF"), " ".join(tokens)).ok
