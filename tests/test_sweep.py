import json

import pytest
from conftest import rows, snapshot, stopped, tiny_flags

from natded.analysis.comparison import compare
from natded.analysis.results import Results, grouped


def test_a_killed_sweep_resumes_and_a_failed_run_stops_no_other(finished, tmp_path, cli):
    grid = "rl.attempts=8,-1,4"
    flags = "--mode=sweep", *tiny_flags(tmp_path, sweep__grid=grid, sweep__seeds=0)
    first, last = (tmp_path / f"rl.attempts={attempts}-seed=0" for attempts in (8, 4))
    stopped("training.rl.Loop._play_round", 2, *flags)
    before = snapshot(first)
    assert ("summary.json" in before, (last / "summary.json").exists()) == (True, False)
    status, table, _ = cli(*flags)
    assert (status, "rl.attempts=-1-seed=0 failed" in table) == (1, True)
    assert snapshot(first) == before
    assert rows(first / "metrics.jsonl") == rows(finished / "metrics.jsonl")
    assert snapshot(last / "checkpoints/pretrain/100") == snapshot(
        first / "checkpoints/pretrain/100"
    )
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert list(summary["groups"]) == ["compact-smoke rl.attempts=8", "compact-smoke rl.attempts=4"]
    page = (tmp_path / "report/index.html").read_text()
    assert cli("--mode=report", f"--workdir={tmp_path}")[0] == 0
    assert (tmp_path / "report/index.html").read_text() == page


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ("rl.atempts=1", "is it rl.attempts"),
        ("model.width", "no axis"),
        ("rl.steps=1,1", "two runs"),
    ],
)
def test_a_bad_grid_is_refused_before_any_run(tmp_path, cli, grid, cause):
    status, _, message = cli("--mode=sweep", *tiny_flags(tmp_path / "s", sweep__grid=grid))
    assert (status, cause in message, snapshot(tmp_path)) == (2, True, {})


def test_a_comparison_pairs_theorems_and_counts_each_once():
    def run(name, seed, solved):
        summary = {
            "name": name,
            "seed": seed,
            "rounds": 0,
            "hardware": "",
            "aids": [],
            "seconds": {"a": 60 * seed},
        }
        outcomes = [{"prompt": p, "pretrained": {"greedy": p in solved}} for p in "abcd"]
        return Results({"seed": seed}, summary, [], outcomes)

    runs = [
        run("x", 0, "abc"),
        run("x", 1, "ab"),
        run("x", 1, "ab"),
        run("y", 0, "d"),
        run("y", 1, "a"),
    ]
    result = compare(grouped(runs), lambda run: [])
    (test,) = result["paired"]
    assert (test["n"], test["wins"], test["losses"], test["p"]) == (4, 3, 1, pytest.approx(10 / 16))
    assert test["points"]["values"] == [50, 25]
    assert result["groups"]["x"]["figures"]["Minutes of training"]["values"] == [0, 1]
