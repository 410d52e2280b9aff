"""Checks and times `solve`. For your own files, run `python -m benchmarks.solving FILE...`.

With `LOGIC=intuitionistic` in the environment, it solves in that logic.
"""

import collections
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time

import natded
from natded.data.random_formulas import ATOMS, random_formula
from natded.data.random_sequents import valid_sequents
from natded.data.records import read_records
from natded.files import Record
from natded.logic.kripke import refutes
from natded.logic.sequent import Sequent, parse_prompt
from natded.logic.truth import value

FRESH = int(os.environ.get("FRESH", "2000"))
LOGIC = os.environ.get("LOGIC", "classical")
REPEATS = 3


def fresh_prompts() -> list[str]:
    """Half are valid by construction, and half are uniformly random and mostly invalid."""
    rng = random.Random("benchmark")
    sequents = list(itertools.islice(valid_sequents(rng, 6, 21), FRESH // 2))
    while len(sequents) < FRESH:
        pool = ATOMS[: rng.randint(1, 8)]
        formulas = [random_formula(rng, pool, rng.randint(0, 8)) for _ in range(rng.randint(1, 5))]
        sequents.append(Sequent(tuple(formulas[1:]), formulas[0]))
    return [sequent.prompt for sequent in sequents]


def is_right(answer: Record) -> bool:
    if answer.get("constructive") not in (None, answer["valid"]) and LOGIC != "classical":
        return False
    if "kripke" in answer:
        return refutes(answer["kripke"], parse_prompt(answer["prompt"]))
    if "countermodel" not in answer:
        return bool(next(natded.verify([answer], logic=LOGIC))["ok"])
    *premises, conclusion = (
        value(formula, answer["countermodel"])
        for formula in parse_prompt(answer["prompt"]).formulas
    )
    return all(premises) and not conclusion


def report(name: str, theorems: list[Record] | list[str], *, warm: bool) -> None:
    if warm:
        list(natded.solve_all(theorems, logic=LOGIC))
    start = time.perf_counter()
    answers = list(natded.solve_all(theorems, logic=LOGIC))
    each = 1000 * (time.perf_counter() - start) / len(answers)
    kinds = collections.Counter(a.get("by") or a.get("reason", "countermodel") for a in answers)
    print(f"{name}: {sum(map(is_right, answers))} of {len(answers)} right, {each:.1f} ms each")
    print(f"  {dict(kinds.most_common())}")
    if ratios := [
        a["proof"].count(";") / a["min_lines"]
        for a in answers
        if "min_lines" in a and a.get("proof")
    ]:
        print(f"  lines over min_lines: {statistics.fmean(ratios):.3f}")


def wall(*arguments: str, **environment: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start


def cold_start() -> None:
    command = "main.py", "--mode=solve", "--theorem=p -> q, ~q |- ~p"
    times = collections.defaultdict(list)
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as cache:
            times["import flax.nnx"].append(wall("-c", "import flax.nnx"))
            times["solve, first ever"].append(wall(*command, XDG_CACHE_HOME=cache))
            times["solve, later"].append(wall(*command, XDG_CACHE_HOME=cache))
    for name, seconds in times.items():
        print(
            f"{name}: {statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"
        )


def main() -> None:
    cold_start()
    report("fresh", fresh_prompts(), warm=False)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        report(os.path.basename(path), read_records(path), warm=True)
