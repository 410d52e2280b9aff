import gc
import importlib.metadata
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import pytest
from hypothesis import settings

import natded
from natded.cli.main import main
from natded.data.exclusion import Exclusion
from natded.data.splits import make_splits
from natded.data.user_files import UserData
from natded.files import read_json, write_json
from natded.logic.bulk.checking import check_texts
from natded.logic.proof import GARBAGE_THRESHOLD
from natded.search.shortest.bounds import shortest
from natded.settings import DataSettings, ModelSettings, Settings

ROOT = Path(__file__).parent.parent

# The tests compile hundreds of tiny programs and hardly run them, so XLA need not optimise.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
if importlib.metadata.version("jaxlib").startswith("0.10."):
    os.environ["XLA_FLAGS"] += " --xla_cpu_use_fusion_emitters=false"
    os.environ["XLA_FLAGS"] += " --xla_cpu_parallel_codegen_split_count=1"

os.environ["JAX_INCLUDE_FULL_TRACEBACKS_IN_LOCATIONS"] = "0"
gc.set_threshold(GARBAGE_THRESHOLD)
# The tests start many processes, which should not each compile natded's source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# With a low cap and many small targets, a tiny model harvests a dozen proofs and needs no luck.
TINY = {
    "data.cap": 3,
    "data.longest": 4,
    "data.targets": 60,
    "data.per_length": 400,
    "data.compound": 0.2,
    "data.skeleton_draws": 2000,
    "model.width": 32,
    "model.max_steps": 32,
    "model.max_prompt": 32,
    "model.tree": False,
    "train.steps": 100,
    "train.eval_every": 50,
    "train.rate": 0.01,
    "rl.max_steps": 32,
    "data.atoms": 4,
    "rl.fresh": 150,
    "rl.largest": 5,
    "rl.attempts": 8,
    "rl.steps": 10,
}


def generate(data, seed, exclusion):
    settings = Settings(seed=seed, data=data, model=ModelSettings(atoms=10))
    return make_splits(settings, UserData([], [], {}, exclusion, {}))[0]


def tiny_flags(workdir, **changes):
    overrides = TINY | {key.replace("__", "."): value for key, value in changes.items()}
    listed = [f"--config.{key}={value}" for key, value in overrides.items()]
    return ["--config=compact:smoke", f"--workdir={workdir}", *listed]


def spawn(*flags, **options):
    return subprocess.Popen([sys.executable, ROOT / "main.py", *flags], text=True, **options)


def stopped(function, call, *flags, signal="SIGKILL"):
    """Runs natded until just before a call of a function, and gives its messages."""
    command = [sys.executable, ROOT / "tests/stopping.py", f"natded.{function}", str(call), signal]
    # The pipes close only once no worker is left behind.
    done = subprocess.run(
        [*command, *flags], capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == (-9 if signal == "SIGKILL" else 130), done.stderr
    return done.stderr


def rows(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def snapshot(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def cli(capsys):
    def run(*flags):
        capsys.readouterr()
        status = main([str(flag) for flag in flags])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def quick(monkeypatch):
    """No graphs, and no new processes for the data. `finished` is made with both."""
    monkeypatch.setattr("natded.analysis.study1.draw_graphs", lambda run: {})
    monkeypatch.setattr("natded.workers.processes", lambda: ThreadPoolExecutor(1))


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Makes a file or folder once for all of pytest's processes."""
    base = tmp_path_factory.getbasetemp()

    def make(name, write):
        path = (base if worker_id == "master" else base.parent) / name
        with filelock.FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write(path)
        return path

    return make


@pytest.fixture(scope="session", autouse=True)
def _numba_compiles_once(once, worker_id):
    """Each process would otherwise compile the same code at the same time."""
    theorem = natded.parse("p & q |- q")
    jobs = {
        "search": lambda path: (shortest(theorem), path.touch()),
        "checker": lambda path: (check_texts(theorem.prompt, "QED"), path.touch()),
    }
    for name in sorted(jobs, reverse=worker_id == "gw0"):
        once(name, jobs[name])


@pytest.fixture(scope="session")
def finished(once):
    """The workdir of a tiny run that was never stopped. Tests must not change it."""
    config = natded.load_config("compact:smoke", TINY)
    return once("finished", lambda path: natded.expert_iter(config, path))


@pytest.fixture(scope="session")
def splits(once):
    data = DataSettings(
        per_length=600, heldout=30, nested=100, skeleton_draws=8000, targets=10, transfer=10
    )
    return read_json(once("splits", lambda path: write_json(path, generate(data, 0, Exclusion()))))
