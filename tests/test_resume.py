import errno
import json
import os
import shutil
from pathlib import Path

import filelock
import pytest
from conftest import ROOT, rows, snapshot, stopped, tiny_flags

import natded
from natded.training.checkpoints import DamagedError, Stage, read_checkpoint

pytestmark = pytest.mark.usefixtures("quick")

RL = "--mode=expert_iter"


def outcome(workdir):
    """The weights of each stage, the data and harvest, and the metric rows."""
    stages = (Stage(workdir / "checkpoints" / name).newest() for name in ("pretrain", "rl"))
    weights = [{name: array.tobytes() for name, array in s.arrays.items()} for s in stages]
    return weights, snapshot(workdir / "data"), rows(workdir / "metrics.jsonl")


def test_a_run_killed_at_each_stage_or_copied_ends_as_one_never_stopped(finished, tmp_path, cli):
    workdir, copy = tmp_path / "run", tmp_path / "copy"
    pretrain, flags = workdir / "checkpoints/pretrain", (RL, *tiny_flags(workdir))
    stopped("data.generator.Generator.long_splits", 1, *flags)
    assert list(snapshot(workdir)) == ["config.json"]
    stopped("training.checkpoints.write_json", 4, *flags)
    assert sorted(path.name for path in pretrain.iterdir()) == ["25", "50.saving"]
    shutil.copytree(workdir, copy)
    stopped("training.trainer.Trainer.step", 60, *flags)
    # A slow copy has the log of one moment and the checkpoints of another.
    shutil.copytree(pretrain / "75", copy / "checkpoints/pretrain/75")
    stopped("training.rl.Loop._update", 3, *flags)
    assert [path.name for path in workdir.glob("checkpoints/rl/*")] == ["1"]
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
    """Changes a digit if there is one, since JSON would not notice most other bytes."""
    content = bytearray(path.read_bytes() or b"0")
    digits = [at for at, byte in enumerate(content) if chr(byte) in "0123456789"]
    content[digits[len(digits) // 2] if digits else len(content) // 2] ^= 1
    path.write_bytes(content)


def halve(path):
    os.truncate(path, path.stat().st_size // 2 if path.stat().st_size else 1)


@pytest.mark.parametrize("damage", [halve, os.unlink, flip_a_bit])
def test_damage_to_any_file_of_a_checkpoint_is_noticed(moved, damage):
    step = moved / "checkpoints/rl/2"
    for name, content in snapshot(step).items():
        damage(step / name)
        with pytest.raises(DamagedError):
            read_checkpoint(step)
        (step / name).write_bytes(content)
    assert read_checkpoint(step).progress["round"] == 2


@pytest.mark.parametrize(
    "failing", ["pathlib.Path.read_bytes", "orbax.checkpoint.Checkpointer.restore"]
)
def test_a_passing_read_error_retires_nothing(moved, cli, monkeypatch, failing):
    def fail(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    before = snapshot(moved)
    with monkeypatch.context() as patch:
        patch.setattr(failing, fail)
        assert cli(RL, *tiny_flags(moved))[0] == 2
    assert snapshot(moved) == before


@pytest.mark.parametrize("mode", ["train", "expert_iter"])
@pytest.mark.parametrize("name", ["metrics.jsonl", "summary.json"])
def test_a_cut_result_is_made_again(finished, moved, cli, mode, name):
    halve(moved / name)
    assert cli(f"--mode={mode}", *tiny_flags(moved))[0] == 0
    assert (moved / name).read_bytes() == (finished / name).read_bytes()


def test_cut_data_and_an_output_in_its_place_are_refused(moved, cli):
    transfer = moved / "data/transfer.jsonl"
    transfer.write_text("".join(transfer.read_text().splitlines(keepends=True)[:3]))
    before = snapshot(moved)
    assert "transfer.jsonl: it had 30 theorems, and now 3" in cli(RL, *tiny_flags(moved))[2]
    flags = "--mode=eval", f"--ckpt={moved}", f"--in={transfer}", f"--out={moved / 'config.json'}"
    assert "a run has stored" in cli(*flags)[2]
    assert snapshot(moved) == before


def test_foreign_logs_are_kept(moved, cli):
    foreign = [moved / "tensorboard/events.out.tfevents.1.other", moved / ".notes.partial"]
    for path in foreign:
        path.write_text("mine")
    assert cli(RL, *tiny_flags(moved, measure__attempts=1))[0] == 0
    assert [path.read_text() for path in foreign] == ["mine", "mine"]


def test_a_refused_run_leaves_nothing_to_block_the_corrected_one(tmp_path, cli):
    record = {"typed": "p & q |- q", "proof": "N1 ( p & q ) : PR ; N2 q : ANDE2 N1 ; QED"}
    (tmp_path / "one.jsonl").write_text(json.dumps(record))
    own = {"data__proof_files": tmp_path / "one.jsonl", "data__exclude_benchmarks": False}
    status, _, message = cli(*tiny_flags(tmp_path / "run", **own))
    assert (status, "no theorem for heldout" in message) == (2, True)
    assert snapshot(tmp_path / "run") == {}
    assert cli("--mode=generate", *tiny_flags(tmp_path / "run", model__max_prompt=16))[0] == 0
    assert cli("--mode=generate", *tiny_flags(tmp_path / "run"))[0] == 0


def test_a_changed_input_file_is_named_and_a_renamed_one_is_taken(tmp_path, cli):
    def generate(name):
        return cli(
            "--mode=generate", *tiny_flags(tmp_path / "run", data__eval_files=tmp_path / name)
        )

    (tmp_path / "exam.txt").write_text("p & q, r |- r & p")
    assert generate("exam.txt")[0] == 0
    before = snapshot(tmp_path / "run/data")
    (tmp_path / "exam.txt").rename(tmp_path / "final.txt")
    assert generate("final.txt")[0] == 0
    (tmp_path / "final.txt").write_text("p & q, r |- r & q")
    assert "final.txt in data.eval_files has changed" in generate("final.txt")[2]
    assert snapshot(tmp_path / "run/data") == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"model__layers": 3}, "model.layers was 2"),
        ({"rl__attempts": 3}, "rl.attempts was 8"),
        ({"rl__rounds": 1}, "2 have run"),
        ({"data__exclude_benchmarks": False}, "data.exclude_benchmarks was True"),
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


def test_a_workdir_of_release_0_3_0_opens_reports_and_extends(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/stored/release_0_3_0", tmp_path / "old"))
    run = Path("run")
    data, metrics = snapshot(run / "data"), rows(run / "metrics.jsonl")
    assert natded.evaluate(run, run / "data/heldout.jsonl")["solved"] == 10
    page = natded.report(run).read_text()
    assert "<b>off-track</b> (RL used the oracle hasty)" in page
    assert "<b>lookback, echo, tree</b>" in page
    flags = RL, "--config=run/config.json", "--workdir=run"
    Path("other.txt").write_text("p & q |- q")
    status, _, message = cli(*flags, "--config.data.eval_files=other.txt")
    assert (status, "other.txt" in message) == (2, True)
    assert "nothing to do" in cli(*flags)[2]
    assert json.loads((run / "config.json").read_text())["format_version"] == 1
    status, table, _ = cli(*flags, "--config.rl.rounds=2")
    assert (status, "eval_exam" in table, "transfer_clean" in table) == (0, True, True)
    assert rows(run / "metrics.jsonl")[:-1] == metrics
    after = snapshot(run / "data")
    assert set(data.pop("harvest.jsonl").splitlines()) <= set(
        after.pop("harvest.jsonl").splitlines()
    )
    assert after == data
