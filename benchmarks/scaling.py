"""Each mode on 1, 1,000 and 10,000 fresh items, from the command and from Python."""

import itertools
import random
import tempfile
from pathlib import Path

import natded
from benchmarks.timing import command, seconds, study_1_data
from natded.data.random_sequents import valid_sequents
from natded.files import write_records

SIZES = (1, 1_000, 10_000)
MILLION = 1_000_000
SHORTEST_SECONDS = 0.02
MODES = {
    "verify": ((), lambda path: list(natded.verify(path))),
    "prove": (("--ckpt=stepwise",), lambda path: natded.prove("stepwise", path)),
    "eval": (("--ckpt=stepwise",), lambda path: natded.evaluate("stepwise", path)),
    "solve": ((), lambda path: list(natded.solve_all(path))),
    "shortest": (
        (f"--seconds={SHORTEST_SECONDS}",),
        lambda path: list(natded.shortest(path, seconds=SHORTEST_SECONDS)),
    ),
}


def fresh(mode, count, seed):
    rng = random.Random(f"scaling {count} {seed}")
    if mode == "verify":
        return rng.sample(study_1_data()["train"], count)
    return [{"prompt": s.prompt} for s in itertools.islice(valid_sequents(rng, 3, 5), count)]


def timed(mode, interface, size, folder):
    """The mean over fresh batches. One batch of 1,000 may hold no hard theorem."""
    (flags, call), source, times = MODES[mode], Path(folder, "in.jsonl"), []
    for batch in range(3 if size == 1_000 and interface == "Python" else 1):
        write_records(source, fresh(mode, size, f"{interface} {batch}"))
        if interface == "command":
            times.append(
                command(f"--mode={mode}", f"--in={source}", f"--out={folder}/out", *flags)[0]
            )
        else:
            times.append(seconds(lambda: call(source)))
    return sum(times) / len(times)


def main():
    print(f"  Seconds for {', '.join(f'{size:,}' for size in SIZES)} items, and the last ratio")
    with tempfile.TemporaryDirectory() as folder:
        for mode, (_, call) in MODES.items():
            call(fresh(mode, 100, "warm"))
            for interface in ("command", "Python"):
                times = [timed(mode, interface, size, folder) for size in SIZES]
                shown = "".join(f"{time:9.3f}" for time in times)
                print(f"  {mode:<9}{interface:<8}{shown}{times[-1] / times[-2]:7.1f}", flush=True)
        source = Path(folder, "million.jsonl")
        write_records(source, itertools.islice(itertools.cycle(study_1_data()["train"]), MILLION))
        time, megabytes = command("--mode=verify", f"--in={source}", f"--out={folder}/out")
        print(f"  verify on a million proofs: {time:.1f} s and {megabytes:.0f} MB")
