import random
import subprocess
import sys

import fuzz
import pytest
from conftest import ROOT, rows, stopped, tiny_flags

import natded

pytestmark = pytest.mark.usefixtures("quick")

QUIET = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
FULL_DISK = """
import resource, sys, time
from natded.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
status = main()
time.sleep(0.5)  # For the writes that were under way.
sys.exit(status)
"""


@pytest.mark.parametrize("target", fuzz.TARGETS.values())
def test_mutated_input_is_answered_or_refused(target):
    assert 10 < sum(target(random.Random(case)) for case in range(1000)) < 930


def test_verify_says_the_same_in_bulk_as_one_by_one(monkeypatch):
    cases = rows(ROOT / "tests/cases/checker_cases.jsonl")
    monkeypatch.delitem(sys.modules, "natded.logic.bulk.checking")
    alone = list(natded.verify(cases))
    assert [record["ok"] for record in alone] == [case["expect"] for case in cases]
    assert "natded.logic.bulk.checking" not in sys.modules
    assert list(natded.verify(cases * 70))[-len(cases) :] == alone
    assert "natded.logic.bulk.checking" in sys.modules


def test_a_run_stopped_by_a_failed_write_or_ctrl_c_resumes(finished, tmp_path, cli):
    flags = "--mode=expert_iter", *tiny_flags(tmp_path)
    assert cli("--mode=generate", *flags[1:])[0] == 0
    full = subprocess.run(
        [sys.executable, "-c", FULL_DISK, *flags, "--config.train.save_seconds=0"],
        text=True,
        check=False,
        **QUIET,
    )
    assert (full.returncode, "Traceback" in full.stderr) == (2, False), full.stderr
    assert "could not be saved" in full.stderr.splitlines()[-1]
    assert "Traceback" not in stopped("training.trainer.Trainer.step", 30, *flags, signal="SIGINT")
    assert cli(*flags)[0] == 0
    assert rows(tmp_path / "metrics.jsonl") == rows(finished / "metrics.jsonl")
