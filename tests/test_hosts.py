import os
import shutil
import socket
import subprocess

import numpy as np
import pytest
from conftest import rows, snapshot, spawn, stopped, tiny_flags

pytestmark = pytest.mark.usefixtures("quick")

SHORT = {"train__steps": 60, "train__eval_every": 60, "train__log_every": 5, "rl__steps": 3}
SHORT |= {
    "model__layers": 1,
    "model__echo": 0,
    "model__max_steps": 16,
    "model__max_prompt": 16,
    "rl__max_steps": 16,
    "measure__theorems": 0,
    "rl__fresh": 20,
}
QUIET = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def host_flags(workdir):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    together = "--mode=expert_iter", f"--coordinator=127.0.0.1:{port}", "--hosts=2"
    # The second host has no need of the workdir.
    folders = enumerate([workdir, workdir.with_name("unused")])
    return [(*together, f"--host={host}", *tiny_flags(f, **SHORT)) for host, f in folders]


def losses(workdir):
    found = rows(workdir / "metrics.jsonl")
    return [row[key] for row in found for key in ("loss", "loss_replay") if key in row]


def test_two_hosts_and_four_devices_follow_one_device_and_resume(tmp_path, cli):
    one, two, four = (tmp_path / name for name in ("one", "two", "four"))
    assert cli("--mode=expert_iter", *tiny_flags(one, **SHORT))[0] == 0

    leader, helper = host_flags(two)
    with spawn(*helper, **QUIET) as process:
        try:
            stopped("training.trainer.Trainer.step", 30, *leader)
        finally:
            process.kill()
    shutil.copytree(two, four)
    hosts = [spawn(*flags, **QUIET) for flags in host_flags(two)]
    outputs = [(*host.communicate(timeout=300), host.returncode) for host in hosts]
    assert not (tmp_path / "unused").exists()
    assert [status for *_, status in outputs] == [0, 0], outputs
    assert "Resuming pretrain" in outputs[0][1]

    devices = os.environ | {"JAX_NUM_CPU_DEVICES": "4"}
    sharded = spawn("--mode=expert_iter", *tiny_flags(four, **SHORT), env=devices, **QUIET)
    assert "Resuming pretrain" in sharded.communicate(timeout=300)[1]
    assert sharded.returncode == 0
    for workdir in (two, four):
        np.testing.assert_allclose(losses(workdir), losses(one), rtol=2e-3)
        assert snapshot(workdir / "data")["train.jsonl"] == snapshot(one / "data")["train.jsonl"]
    assert rows(two / "outcomes.jsonl") == rows(one / "outcomes.jsonl")
