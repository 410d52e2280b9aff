import collections

import oracles
import pytest
from conftest import generate

from natded import workers
from natded.data.detours import is_direct
from natded.data.exclusion import Exclusion
from natded.logic.calculus import RULE_NAMES
from natded.logic.checker import judge
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.settings import DataSettings

SMALL = DataSettings(
    per_length=150, nested=10, skeleton_draws=2000, longest=8, targets=9, transfer=9
)
MAJOR = {"ANDE1": 0, "ANDE2": 0, "IMPE": 0, "DN": 0, "ORE": 0, "BOTE": 0, "NEGE": 1}


def everything(splits):
    return [record for records in splits.values() for record in records]


def assumption_is_used(proof, start, end):
    inside = proof[start + 1 : end + 1]
    return start == end or any(start in line.cites for line in inside)


def test_every_proof_is_right_and_has_no_dead_line(splits):
    for record in everything(splits):
        verdict = judge(parse_prompt(record["prompt"]), record["proof"])
        assert len(verdict.pruned) == len(verdict.proof) == record["gen_lines"]
    assert all(oracles.is_valid(record["prompt"]) for record in everything(splits)[::10])


def test_every_proof_is_lean(splits):
    for record in everything(splits):
        proof = parse_proof(record["proof"])
        premises = [line.formula for line in proof if line.rule == "PR"]
        cited = {cite for line in proof for cite in line.cites}
        assert cited == set(range(len(proof) - 1))
        assert len(set(premises)) == len(premises)
        for depth, formula, rule, cites in proof:
            if rule in MAJOR:
                assert proof[cites[MAJOR[rule]]].rule in {"PR", "AS", *MAJOR}
            if rule in ("NEGI", "ORE"):
                assert assumption_is_used(proof, *cites[-2:])
            if rule == "ORE":
                assert assumption_is_used(proof, *cites[1:3])
            if rule == "R":
                assert proof[cites[0]].depth < depth or len(proof) == 2
            elif rule != "PR":
                assert formula not in premises


@pytest.mark.parametrize(
    "text",
    [
        "N1 ( P & P ) : PR ; N2 P : ANDE1 N1 ; N3 P : ANDE2 N1 ; N4 ( P v Q ) : ORI1 N3 ; QED",
        "N1 ( ~ ( ~ F ) ) : PR ; N2 | F : AS ; N3 ( ~ F ) : NEGI N2 N2 ; N4 F : NEGE N3 N1 ; QED",
    ],
)
def test_a_repeated_line_or_goal_is_not_lean(text):
    assert not is_direct(parse_proof(text))


def test_quotas_and_shares(splits):
    def lengths(name):
        return collections.Counter(record["gen_lines"] for record in splits[name])

    assert lengths("train") == {2: 570, 3: 570, 4: 570, 5: 570, 6: 670}
    assert lengths("heldout") == dict.fromkeys(range(2, 7), 30)
    assert lengths("rl_targets") == lengths("transfer") == dict.fromkeys(range(7, 17), 10)
    assert all("| |" in record["proof"] for record in splits["train"][-100:])
    proofs = [parse_proof(record["proof"]) for record in splits["train"]]
    assert {line.rule for proof in proofs for line in proof} == set(RULE_NAMES)
    used = [assumption_is_used(p, *line.cites) for p in proofs for line in p if line.rule == "IMPI"]
    assert 0.08 < used.count(False) / len(used) < 0.16
    assert 0 < sum(len(proof) == 2 and proof[1].rule == "R" for proof in proofs) <= 6


def test_no_key_occurs_twice(splits):
    keys = [oracles.brute_key(record["prompt"]) for record in everything(splits)]
    assert len(set(keys)) == len(keys)


def test_the_data_depends_on_the_seed_and_not_on_the_cores(monkeypatch):
    results = []
    for cores, seed in [(1, 5), (3, 5), (3, 6)]:
        monkeypatch.setattr(workers, "cores", lambda cores=cores: cores)
        results.append(generate(SMALL, seed, Exclusion()))
    assert results[0] == results[1] != results[2]


def test_excluded_theorems_are_in_no_split(quick):
    before = [record["prompt"] for record in everything(generate(SMALL, 0, Exclusion()))]
    swapped = [oracles.renamed(prompt, {"P": "Q", "Q": "P"}) for prompt in before[::2]]
    after = everything(generate(SMALL, 0, Exclusion(map(parse_prompt, swapped))))
    keys = {oracles.brute_key(record["prompt"]) for record in after}
    assert keys.isdisjoint(map(oracles.brute_key, swapped))
    assert not keys.isdisjoint(map(oracles.brute_key, before[1::2]))


def test_a_quota_that_no_proof_can_fill_ends(quick):
    # In four lines, boxes two deep always leave an assumption unused.
    data = DataSettings(cap=4, per_length=50, skeleton_draws=2000, longest=5, reductio=True)
    assert len(generate(data, 0, Exclusion())["train"]) == 3 * 40
