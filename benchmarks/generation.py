"""The time to make Study 1's data."""

import tempfile

from benchmarks.timing import command


def main():
    with tempfile.TemporaryDirectory() as workdir:
        seconds, _ = command("--mode=generate", "--config=nope:paper", f"--workdir={workdir}")
        with open(f"{workdir}/data/train.jsonl") as lines:
            print(f"  {sum(1 for _ in lines):,} training theorems in {seconds:.1f} s")
