import random
import resource
import signal
import subprocess
import sys
import time

import fuzz
import pytest
from conftest import ROOT, rows, spawn, tiny_flags

import natded

QUIET = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.mark.parametrize("target", fuzz.TARGETS.values())
def test_mutated_input_is_answered_or_refused(target):
    assert 10 < sum(target(random.Random(case)) for case in range(1500)) < 1400


def test_verify_says_the_same_in_bulk_as_one_by_one(monkeypatch):
    cases = rows(ROOT / "tests/cases/checker_cases.jsonl")
    monkeypatch.delitem(sys.modules, "natded.logic.bulk.checking")
    alone = list(natded.verify(cases))
    assert [record["ok"] for record in alone] == [case["expect"] for case in cases]
    assert "natded.logic.bulk.checking" not in sys.modules
    assert list(natded.verify(cases * 70))[-len(cases) :] == alone
    assert "natded.logic.bulk.checking" in sys.modules


def test_a_run_stopped_by_a_failed_write_or_ctrl_c_resumes(finished, tmp_path, cli):
    flags = "--mode=expert_iter", *tiny_flags(tmp_path, train__save_seconds=0.3)
    assert cli("--mode=generate", *flags[1:])[0] == 0
    full = spawn(*flags, **QUIET)
    resource.prlimit(full.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
    message = full.communicate(timeout=200)[1]
    assert (full.returncode, "Traceback" in message) == (2, False), message
    stopped = spawn(*flags, **QUIET)
    while not any(path.name.isdigit() for path in tmp_path.glob("checkpoints/pretrain/*")):
        assert stopped.poll() is None
        time.sleep(0.01)
    stopped.send_signal(signal.SIGINT)
    message = stopped.communicate(timeout=60)[1]
    assert (stopped.returncode, "Traceback" in message) == (130, False), message
    assert cli(*flags)[0] == 0
    assert rows(tmp_path / "metrics.jsonl") == rows(finished / "metrics.jsonl")


def test_a_failed_write_among_many_gives_one_line(tmp_path, cli):
    flags = tiny_flags(tmp_path, model__layers=8, train__steps=1)
    assert cli("--mode=generate", *flags)[0] == 0
    script = """
import resource, sys, time
from natded.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
status = main()
time.sleep(0.5)  # For the writes that were under way.
sys.exit(status)
"""
    ended = subprocess.run([sys.executable, "-c", script, *flags], text=True, check=False, **QUIET)
    assert (ended.returncode, "Traceback" in ended.stderr) == (2, False), ended.stderr
    assert "could not be saved" in ended.stderr.splitlines()[-1]
