"""What exclusion removes, and what keeps the splits apart."""

import itertools
import json
import random

import oracles
import pytest
from conftest import ROOT, generate, rows, tiny_flags

import natded
from natded import shipped
from natded.data.exclusion import Exclusion
from natded.data.keys import theorem_key
from natded.data.relatives import Relatives
from natded.data.user_files import read_user_data
from natded.logic.sequent import parse_prompt
from natded.settings import DataSettings

pytestmark = pytest.mark.usefixtures("quick")


def with_fewer_premises(prompt):
    premises, conclusion = oracles.sides(prompt)
    subsets = (s for n in range(len(premises) + 1) for s in itertools.combinations(premises, n))
    return {oracles.brute_key(oracles.prompt_of(subset, conclusion)) for subset in subsets}


def related(first, second):
    """Whether some theorem of one list is one of the other with premises added."""
    return any(
        not {oracles.brute_key(p) for p in small}.isdisjoint(
            set().union(*map(with_fewer_premises, large))
        )
        for small, large in ((first, second), (second, first))
    )


def prompts(records):
    return [record["prompt"] for record in records]


def test_the_shipped_hashes_leave_every_kind_of_conclusion():
    data = DataSettings(
        per_length=400, nested=0, skeleton_draws=8000, longest=7, targets=1, transfer=1
    )
    train = generate(data, 0, Exclusion(hashes=shipped.HASHES.read_text().split()))["train"]
    shapes = [
        oracles.renamed(oracles.sides(p)[1], dict.fromkeys("QRS", "P")) for p in prompts(train)
    ]
    assert min(map(shapes.count, ["P", "( ~ P )", "( P > P )"])) > 0.01 * len(shapes)


def test_a_folder_excludes_the_valid_sequents_of_every_file(tmp_path):
    (tmp_path / ".elsewhere").mkdir()
    (tmp_path / "linked").symlink_to(tmp_path / ".elsewhere")
    (tmp_path / "linked/sheet.txt").write_text("|- p\np & q |- q v r\n")
    (tmp_path / "README.md").write_text("Not a sequent.")
    exclusion = read_user_data(
        DataSettings(exclude=str(tmp_path), exclude_benchmarks=False)
    ).exclusion
    assert exclusion.matches(natded.parse("s, r & p |- p v q"))
    assert not exclusion.matches(natded.parse("p & q |- q"))


def test_relatives_are_those_that_trying_every_subset_finds():
    rng, found = random.Random(0), []

    def draw():
        pairs = (f"( {rng.choice('PQR')} > {rng.choice('PQR')} )" for _ in range(rng.randint(1, 4)))
        return oracles.prompt_of(list(pairs), rng.choice("PF"))

    for _ in range(1500):
        members, asked = [draw(), draw()], draw()
        found.append(Relatives(map(parse_prompt, members)).include(parse_prompt(asked)))
        assert found[-1] == related(members, [asked])
    assert 200 < sum(found) < 1300


def test_no_split_holds_a_relative_of_a_test_theorem_and_transfer_needs_more_than_the_cap():
    sizes = {"per_length": 300, "nested": 0, "skeleton_draws": 4000, "targets": 60, "transfer": 25}
    data = DataSettings(cap=4, longest=6, unused=0.25, **sizes)
    splits = {name: prompts(records) for name, records in generate(data, 0, Exclusion()).items()}
    for first, second in itertools.combinations(splits.values(), 2):
        assert not related(first, second)
    for prompt in splits["transfer"]:
        assert oracles.fewest_lines(prompt, 4 - len(oracles.sides(prompt)[0])) in (None, 5, 6)


def test_study_1s_pools_report_clean_figures_beside_their_own(tmp_path, cli):
    status, table, messages = cli(*tiny_flags(tmp_path, data__study_pools=True, train__steps=1))
    assert (status, "heldout_clean" in table, "Exclusion removed" in messages) == (0, True, True)
    summary = json.loads((tmp_path / "summary.json").read_text())
    train, heldout = (prompts(rows(tmp_path / f"data/{s}.jsonl")) for s in ("train", "heldout"))
    smaller, keys = (
        set().union(*map(with_fewer_premises, train)),
        set(map(oracles.brute_key, train)),
    )
    clean = [
        p
        for p in heldout
        if oracles.brute_key(p) not in smaller and keys.isdisjoint(with_fewer_premises(p))
    ]
    assert summary["greedy"]["pretrained"]["heldout_clean"]["n"] == len(clean) < len(heldout)
    assert 0 < summary["exclusion"]["excluded"] < summary["exclusion"]["drawn"]


@pytest.mark.parametrize(
    "typed",
    [
        ", ".join(f"p{i} -> p{i + 1}" for i in range(40)) + " |- p0 -> p40",
        ", ".join(f"p{i}" for i in range(500)) + " |- p0",
        oracles.pigeons(6),
    ],
    ids=["chain", "atoms", "pigeons"],
)
def test_large_and_symmetric_theorems_get_a_key_and_are_excluded(typed):
    sequent = natded.parse(typed)
    turned = parse_prompt(
        sequent._replace(premises=sequent.premises[::-1]).prompt.replace("p", "q")
    )
    assert theorem_key(sequent) == theorem_key(turned)
    assert Exclusion([sequent]).matches(turned)
    assert not Exclusion([natded.parse("p & q |- p")]).matches(turned)


def test_nope_and_rope_are_plain_and_differ_in_positions_alone():
    nope, rope = (natded.load_config(str(ROOT / f"configs/{n}.py")) for n in ("nope", "rope"))
    assert (nope.model.lookback, nope.model.echo, nope.model.tree) == (0, 0, False)
    assert (nope.model.positions, nope.rl.hasty, nope.rl.dead_ends) == ("nope", False, False)
    nope.name, nope.model.positions = "rope", "rope"
    assert nope.to_dict() == rope.to_dict()
