import json
import re
import shutil

import jax
import numpy as np
import pytest
from conftest import rows, tiny_flags

import natded
from natded.analysis.measures import measure
from natded.analysis.statistics import paired, rate
from natded.data.keys import theorem_key
from natded.logic.checker import Verdict, judge
from natded.logic.sequent import parse_prompt
from natded.settings import RLSettings
from natded.training.checkpoints import Stage
from natded.training.harvest import Harvest, Tally


def summary_of(workdir):
    return json.loads((workdir / "summary.json").read_text())


def same_weights(first, second):
    leaves = (jax.tree.leaves(natded.load_model(ckpt).params) for ckpt in (first, second))
    return all(map(np.array_equal, *leaves))


def test_the_harvest_holds_pruned_proofs_of_targets_alone(finished):
    targets = {record["prompt"] for record in rows(finished / "data/rl_targets.jsonl")}
    fresh = Stage(finished / "checkpoints/rl").newest().progress["posed"]["keys"]
    harvest = list(natded.verify(finished / "data/harvest.jsonl"))
    assert harvest
    for record in harvest:
        assert record["ok"]
        assert record["n_lines"] == record["pruned_lines"]
        if record["name"].startswith("fresh"):
            assert theorem_key(parse_prompt(record["prompt"])) in fresh
        else:
            assert record["prompt"] in targets
        assert record["round"] in (1, 2)


def test_the_summary_agrees_with_proving_and_verifying(finished):
    summary = summary_of(finished)
    assert (summary["track"], summary["oracles"]) == ("strict", [])
    assert summary["aids"] == ["lookback", "echo"]
    for name, ckpt in [("rl", finished), ("pretrained", finished / "checkpoints/pretrain")]:
        checked = natded.verify(natded.prove(ckpt, finished / "data/heldout.jsonl"))
        assert sum(r["ok"] for r in checked) == summary["greedy"][name]["heldout"]["solved"] > 0
    assert set(summary["paired"]) == {"frozen", "replay"}


def test_each_way_to_name_a_model(finished, tmp_path):
    natded.save_model(finished, tmp_path / "model.npz")
    for ckpt in (
        finished / "checkpoints/rl",
        finished / "checkpoints/rl/2",
        tmp_path / "model.npz",
    ):
        assert same_weights(finished, ckpt)
    assert not same_weights(finished, finished / "checkpoints/rl/1")


def test_the_report_is_self_contained_and_keeps_names_as_text(finished, tmp_path, cli):
    copy = shutil.copytree(finished, tmp_path / "copy")
    page = (finished / "report/index.html").read_text()
    assert page.count("<img") == 12
    assert not re.search(r'(src|href)="(?!data:)', page)
    shutil.rmtree(copy / "report")
    assert natded.report(copy).read_text() == page
    (copy / "summary.json").write_text(json.dumps(summary_of(copy) | {"name": "<script>"}))
    assert cli("--mode=report", f"--workdir={copy}", f"--workdir={finished}")[0] == 0
    both = (copy / "report/comparison.html").read_text()
    assert (both.count("<img"), "<script>" in both, "&lt;script&gt;" in both) == (5, False, True)


def test_the_paper_recipe_pools_a_twin_and_says_that_it_is_off_track(
    finished, tmp_path, cli, quick
):
    pooled = {"rl__twin": "rope", "rl__extra_attempts": 32, "rl__keep": "all", "rl__restart": True}
    # Targets within the cap are easy enough for both models to prove many, whatever the seed.
    pooled |= {"data__target_files": finished / "data/train.jsonl", "rl__fresh": 0, "rl__retry": 0}
    status, table, _ = cli("--mode=expert_iter", *tiny_flags(tmp_path, rl__rounds=1, **pooled))
    assert (status, "99.55%" in table) == (0, True)
    summary = summary_of(tmp_path)
    assert summary["track"] == "off-track"
    assert summary["frontier"]["attempts_each"] == (32 + 32 + 8) * 200
    assert summary["found"]["rl"] == summary["found"]["frozen"]
    origins = {(record["round"], record["by"]) for record in rows(tmp_path / "data/harvest.jsonl")}
    assert {(0, "model"), (0, "twin")} <= origins
    assert natded.load_model(tmp_path / "checkpoints/twin").policy.settings.positions == "rope"


def test_the_paper_variants_are_each_others_twin():
    nope, rope = natded.load_config("nope:paper"), natded.load_config("rope:paper")
    assert (nope.model.positions, nope.rl.twin) == (rope.rl.twin, rope.model.positions)
    assert (nope.rl.twin, nope.train.steps, nope.train.batch) == ("rope", 6000, 1024)


def test_wilson_and_mcnemar_against_worked_values():
    measured = rate([True] * 8 + [False] * 2)
    assert (measured["low"], measured["high"]) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    test = paired([True] * 9 + [False] * 3, [False] * 7 + [True] * 3 + [False] * 2)
    assert (test["wins"], test["losses"], test["p"]) == (7, 1, pytest.approx(2 * 9 / 256))


def test_a_solved_theorem_is_filed_under_the_smaller_length():
    short = judge(parse_prompt("THM P SEQ P PRF"), "N1 P : PR ; N2 P : R N1 ; QED")
    measured = measure([{"gen_lines": 9}] * 2 + [{}], [short, Verdict(kind="rule"), short])
    bins = {length: (m["solved"], m["n"]) for length, m in measured["by_length"].items()}
    assert bins == {"2": (1, 1), "9": (0, 1)}
    assert (measured["solved"], measured["errors"]) == (2, {"rule": 1})


def test_renumbered_and_padded_copies_count_as_one_proof():
    prompt, tally, harvest = "THM ( P & Q ) SEQ P PRF", Tally(), Harvest()
    texts = [f"N{n} ( P & Q ) : PR ; N{n + 1} P : ANDE1 N{n} ; QED" for n in range(1, 7)]
    texts.append("N1 ( P & Q ) : PR ; N2 Q : ANDE2 N1 ; N3 P : ANDE1 N1 ; QED")
    verdicts = [judge(parse_prompt(prompt), text) for text in texts]
    for _ in range(5):
        tally.add(prompt, verdicts)
        harvest.add({"name": "one", "prompt": prompt}, verdicts, RLSettings(), round=1)
    assert (tally.frontier, len(list(harvest.records()))) == (0, 1)
    for name in "ABCD":
        other = prompt.replace("Q )", f"( {name} v P ) )")
        tally.add(other, [judge(parse_prompt(other), texts[0].replace("Q )", f"( {name} v P ) )"))])
    assert tally.frontier == 2


def test_a_pilot_without_controls_learns_the_same(finished, tmp_path, cli, quick):
    for part in ("data", "checkpoints/pretrain"):
        shutil.copytree(finished / part, tmp_path / part)
    shutil.copy(finished / "config.json", tmp_path)
    status, table, _ = cli("--mode=expert_iter", *tiny_flags(tmp_path, rl__controls=False))
    assert (status, "replay control" in table) == (0, False)
    assert same_weights(finished, tmp_path)
    assert not any(
        "replay" in key or "frozen" in key for key in rows(tmp_path / "metrics.jsonl")[-1]
    )
