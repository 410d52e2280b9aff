import itertools
import random

import oracles
import pytest
from conftest import generate

from natded.data.exclusion import Exclusion
from natded.data.random_sequents import valid_sequents
from natded.errors import LimitError
from natded.logic.calculus import RULE_NAMES
from natded.logic.checker import judge
from natded.logic.formula import parse_formula
from natded.logic.proof import ProofError, parse_proof, proof_text
from natded.logic.sequent import parse_prompt
from natded.policies.controls import Control
from natded.policies.policy import Sampling
from natded.search.machine import ACTIONS, Action, Machine
from natded.search.proof_to_actions import actions_of, steps_of
from natded.settings import DataSettings


def play(prompt, *moves):
    machine = Machine(parse_prompt(prompt))
    for rule, _, line in (move.partition(" ") for move in moves):
        machine.apply(Action(rule, parse_formula(line) if line else machine.goal))
    return machine


def replayed(sequent, proof):
    machine = Machine(sequent)
    for action in actions_of(steps_of(proof)):
        machine.apply(action)
    assert machine.finished
    return proof_text(machine.proof)


def test_reductio_expands_to_negi_and_dn():
    machine = play(
        "THM ( ( ~ S ) > S ) SEQ S PRF", "reductio", "NEGE ( ~ S )", "IMPE ( ( ~ S ) > S )"
    )
    assert proof_text(machine.proof) == (
        "N1 ( ( ~ S ) > S ) : PR ; N2 | ( ~ S ) : AS ; N3 | S : IMPE N1 N2 ; N4 | F : NEGE N3 N2 ;"
        " N5 ( ~ ( ~ S ) ) : NEGI N2 N4 ; N6 S : DN N5 ; QED"
    )


def test_a_goal_in_scope_closes_by_itself_with_r_where_a_box_needs_it():
    assert play("THM S , T SEQ S PRF").finished
    rules = [line.rule for line in play("THM S SEQ ( T > S ) PRF", "IMPI").proof]
    assert rules == ["PR", "AS", "R", "IMPI"]


def test_a_line_leaves_the_scope_with_its_box():
    machine = play("THM SEQ ( ( ( S & T ) > S ) & U ) PRF", "ANDI", "IMPI", "ANDE1 ( S & T )")
    assert (machine.goal, list(machine.scope)) == ("U", ["( ( S & T ) > S )"])


@pytest.mark.parametrize("move", ["IMPI", "ANDE1 ( T & U )", "DN ( S & T )", "ANDE1 ( S & T )"])
def test_an_illegal_action_is_refused(move):
    with pytest.raises(ProofError, match="not legal"):
        play("THM ( S & T ) , S SEQ U PRF", move)


def test_a_loop_is_seen():
    assert not play("THM ( ~ S ) SEQ F PRF", "NEGE ( ~ S )").is_looping
    assert play("THM ( ~ S ) SEQ F PRF", "NEGE ( ~ S )", "BOTE").is_looping


def test_fresh_targets_are_valid_and_mostly_need_every_premise():
    sequents = list(itertools.islice(valid_sequents(random.Random(0), 4, 11), 200))
    assert all(oracles.is_valid(sequent.prompt) for sequent in sequents)
    assert {len(sequent.premises) for sequent in sequents} >= {0, 1, 2, 3, 4}
    spare = [
        any(oracles.is_valid(oracles.prompt_of(rest, conclusion)) for rest in fewer)
        for premises, conclusion in sequents
        for fewer in [itertools.combinations(premises, len(premises) - 1) if premises else []]
    ]
    assert 0 < sum(spare) < 60


def test_whatever_the_machine_finishes_is_a_proof_and_reads_back_as_actions():
    sequents = list(itertools.islice(valid_sequents(random.Random(1), 3, 7), 200))
    used, read = set(), 0
    for sequent, tried in zip(
        sequents, Control("random-legal").attempts(sequents, Sampling(40, 8)), strict=True
    ):
        for verdict in (judge(sequent, attempt.text) for attempt in tried if attempt.text):
            assert verdict.ok
            try:
                assert judge(sequent, replayed(sequent, verdict.pruned)).ok
            except LimitError:
                continue
            used |= {action.rule for action in actions_of(steps_of(verdict.pruned))}
            read += 1
    assert (read > 200, used) == (True, set(ACTIONS))


def test_pretraining_data_covers_every_action_and_stays_within_the_cap_on_the_machine(quick):
    settings = {"per_length": 500, "nested": 50, "skeleton_draws": 8000, "longest": 7}
    records = generate(DataSettings(reductio=True, unused=0.25, **settings), 0, Exclusion())[
        "train"
    ]
    rules, actions, unused = set(), set(), 0
    for record in records:
        sequent, proof = parse_prompt(record["prompt"]), parse_proof(record["proof"])
        assert len(judge(sequent, replayed(sequent, proof)).pruned) <= len(proof) <= 6
        rules |= {line.rule for line in proof}
        actions |= {action.rule for action in actions_of(steps_of(proof))}
        unused += len({cite for line in proof for cite in line.cites}) < len(proof) - 1
    assert (rules, actions) == (set(RULE_NAMES), set(ACTIONS))
    assert 0.05 < unused / len(records) < 0.4
