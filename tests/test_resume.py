import json
import os
import shutil
import subprocess
import time

import filelock
import numpy as np
import pytest
from conftest import ROOT, rows, snapshot, spawn, tiny_flags

import natded
from natded.training.checkpoints import DamagedError, Stage, read_checkpoint

RL = "--mode=expert_iter"


def outcome(workdir):
    """The weights of each stage, the data and harvest, and the metric rows."""
    stages = (Stage(workdir / "checkpoints" / name).newest() for name in ("pretrain", "rl"))
    weights = [{name: array.tobytes() for name, array in s.arrays.items()} for s in stages]
    return weights, snapshot(workdir / "data"), rows(workdir / "metrics.jsonl")


def kill_when(happened, workdir, copy_to=None):
    flags = tiny_flags(workdir, train__save_seconds=0.3)
    with spawn(RL, *flags, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not happened():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.002)
        if copy_to:
            subprocess.run(["cp", "-r", workdir, copy_to], check=False, capture_output=True)
        process.kill()
        # The pipes close only once no worker is left behind.
        process.communicate(timeout=60)
    assert not (workdir / "summary.json").exists()


def test_a_run_killed_at_each_stage_or_copied_ends_as_one_never_stopped(finished, tmp_path, cli):
    workdir, copy = tmp_path / "run", tmp_path / "copy"
    pretrain, rl = workdir / "checkpoints/pretrain", workdir / "checkpoints/rl"

    def generating():
        started = (workdir / "config.json").exists()
        time.sleep(0.3 * started)
        return started

    kill_when(generating, workdir)
    assert not (workdir / "data/train.jsonl").exists()
    kill_when(lambda: any(p.name.isdigit() for p in pretrain.glob("*")), workdir)
    kill_when(lambda: any(pretrain.glob("*tmp*")), workdir)
    kill_when(lambda: any(pretrain.glob("1[0-9][0-9]")), workdir, copy_to=copy)
    kill_when((rl / "1").exists, workdir)
    assert not (rl / "2").exists()
    assert rows(finished / "data/harvest.jsonl")
    for folder in (workdir, copy):
        status, _, messages = cli(RL, *tiny_flags(folder))
        assert (status, "Resuming" in messages) == (0, True)
        assert outcome(folder) == outcome(finished)


@pytest.fixture
def moved(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


@pytest.mark.parametrize("mode", ["train", "expert_iter"])
def test_a_finished_run_does_nothing_and_says_so(moved, cli, mode):
    before = snapshot(moved)
    status, _, messages = cli(f"--mode={mode}", *tiny_flags(moved))
    assert (status, "nothing to do" in messages) == (0, True)
    assert snapshot(moved) == before


def test_a_run_made_in_stages_equals_one_made_at_once(finished, tmp_path, cli):
    assert cli("--mode=generate", *tiny_flags(tmp_path))[0] == 0
    assert not (tmp_path / "checkpoints").exists()
    assert cli(*tiny_flags(tmp_path, rl__attempts=3))[0] == 0
    assert "nothing to do" in cli(*tiny_flags(tmp_path))[2]
    for rounds in (1, 2):
        assert cli(RL, *tiny_flags(tmp_path, rl__rounds=rounds))[0] == 0
        assert json.loads((tmp_path / "summary.json").read_text())["rounds"] == rounds
    assert outcome(tmp_path) == outcome(finished)


def test_a_damaged_checkpoint_is_named_and_redone(finished, moved, cli):
    files = (path for path in (moved / "checkpoints/rl/2/arrays").rglob("*") if path.is_file())
    largest = max(files, key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:1000])
    status, _, messages = cli(RL, *tiny_flags(moved))
    assert (status, "rl/2: the checkpoint is damaged" in messages) == (0, True)
    assert outcome(moved) == outcome(finished)


def flip_a_bit(path):
    content = bytearray(path.read_bytes() or b"0")
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize(("damage", "fatal"), [(halve, 4), (os.unlink, 4), (flip_a_bit, 3)])
def test_damage_to_any_file_gives_the_same_weights_or_one_message(tmp_path, capfd, damage, fatal):
    step = shutil.copytree(ROOT / "tests/stored/format_1/checkpoints/pretrain/60", tmp_path / "60")
    whole, refused = read_checkpoint(step), 0
    for name, content in snapshot(step).items():
        damage(step / name)
        try:
            np.testing.assert_equal(read_checkpoint(step), whole)
        except DamagedError:
            refused += 1
        (step / name).write_bytes(content)
    assert refused >= fatal
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"model__layers": 3}, "model.layers was 2"),
        ({"rl__attempts": 3}, "rl.attempts was 8"),
        ({"rl__rounds": 1}, "2 have run"),
        ({"data__exclude_benchmarks": False}, "data.exclude now covers other theorems"),
    ],
)
def test_other_settings_are_refused_and_change_nothing(moved, cli, change, message):
    before = snapshot(moved)
    status, _, messages = cli(RL, *tiny_flags(moved, **change))
    assert (status, message in messages) == (2, True)
    assert "nothing to do" in cli(RL, messages.split()[-1], f"--workdir={moved}")[2]
    assert snapshot(moved) == before


def test_a_busy_workdir_is_refused(moved, cli):
    with filelock.FileLock(moved / ".lock"):
        status, _, messages = cli(RL, *tiny_flags(moved))
    assert (status, "another run" in messages) == (2, True)


def test_a_later_format_version_is_refused(moved, cli):
    config = json.loads((moved / "config.json").read_text())
    (moved / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    status, _, messages = cli(RL, *tiny_flags(moved))
    assert (status, "format version 99" in messages) == (2, True)


def test_a_mistyped_config_json_is_refused_with_its_line(tmp_path, cli):
    (tmp_path / "A.JSON").write_text('{\n "format_version": 1,\n "seed": one\n}')
    status, _, messages = cli(f"--config={tmp_path / 'A.JSON'}")
    assert (status, "A.JSON, line 3, column 10: not JSON" in messages) == (2, True)


def test_a_folder_of_other_files_is_not_overwritten(tmp_path, cli):
    (tmp_path / "summary.json").write_text("mine")
    assert cli(*tiny_flags(tmp_path))[0] == 2
    assert snapshot(tmp_path) == {"summary.json": b"mine"}


def test_a_workdir_of_format_1_opens_and_goes_on(tmp_path):
    workdir = shutil.copytree(ROOT / "tests/stored/format_1", tmp_path / "old")
    before = rows(workdir / "metrics.jsonl")
    solved = json.loads((workdir / "summary.json").read_text())["greedy"]["rl"]["heldout"]["solved"]
    assert natded.evaluate(workdir, workdir / "data/heldout.jsonl")["solved"] == solved > 0
    config = natded.load_config(str(workdir / "config.json"), {"rl.rounds": 2})
    assert natded.expert_iter(config, workdir)["rounds"] == 2
    assert rows(workdir / "metrics.jsonl")[:-1] == before
