import os
import socket
import subprocess
import time

import numpy as np
from conftest import rows, snapshot, spawn, tiny_flags

SHORT = {"train__steps": 60, "train__eval_every": 60, "train__log_every": 5, "rl__steps": 3}
QUIET = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def start_hosts(workdir):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = tiny_flags(workdir, train__save_seconds=0.2, **SHORT)
    together = "--mode=expert_iter", f"--coordinator=127.0.0.1:{port}", "--hosts=2"
    return [spawn(*together, f"--host={host}", *flags, **QUIET) for host in (0, 1)]


def losses(workdir):
    found = rows(workdir / "metrics.jsonl")
    return [row[key] for row in found for key in ("loss", "loss_replay") if key in row]


def test_two_hosts_and_four_devices_follow_one_device_and_resume(tmp_path, cli):
    one, two, four = (tmp_path / name for name in ("one", "two", "four"))
    assert cli("--mode=expert_iter", *tiny_flags(one, **SHORT))[0] == 0

    hosts = start_hosts(two)
    while not any(path.name.isdigit() for path in two.glob("checkpoints/pretrain/*")):
        assert all(host.poll() is None for host in hosts), hosts[0].communicate(timeout=5)
        time.sleep(0.005)
    for host in reversed(hosts):
        host.kill()
        host.communicate()
    subprocess.run(["cp", "-r", two, four], check=True)
    outputs = [(*host.communicate(timeout=300), host.returncode) for host in start_hosts(two)]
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
