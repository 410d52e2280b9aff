"""Side-by-side timing, and the data that the benchmarks share."""

import functools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence

import natded
from natded.data.records import read_records
from natded.files import Record

REPEATS = 3

_MEASURED = """
import re, sys
from natded.cli.main import main
status = main()
if sys.platform == "linux":
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
else:
    print(0)
sys.exit(status)
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*flags: str) -> tuple[float, float]:
    """Runs natded in a new process. Gives its seconds and, on Linux, its peak megabytes."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, *flags], capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, int(done.stdout.split()[-1]) / 1024


def spread(values: Sequence[float], form: str = ",.0f") -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def race(title: str, count: int, runners: Mapping[str, Callable[[], object]]) -> None:
    """Warms each runner up, then times them in turn. Ratios are of the first to each other."""
    for work in runners.values():
        work()
    rounds = [[count / seconds(work) for work in runners.values()] for _ in range(REPEATS)]
    print(title)
    for at, name in enumerate(runners):
        ratio = f"   ratio {spread([rates[0] / rates[at] for rates in rounds], '.2f')}" * (at > 0)
        print(f"  {name:<28}{spread([rates[at] for rates in rounds])}{ratio}", flush=True)


@functools.cache
def study_1_data() -> dict[str, list[Record]]:
    """A small sample from the generator of `nope:paper`."""
    changes = {"data.per_length": 4_000, "data.nested": 500, "data.skeleton_draws": 40_000}
    with tempfile.TemporaryDirectory() as workdir:
        folder = natded.generate(natded.load_config("nope:paper", changes), workdir)
        return {path.stem: read_records(path) for path in folder.iterdir()}
