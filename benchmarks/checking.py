"""Checking a file of attempts, against a plain Python checker."""

import random
import tempfile
from pathlib import Path

import natded
from benchmarks import plain_checker
from benchmarks.timing import race, study_1_data
from natded.data.records import read_records
from natded.files import write_records


def attempts(records):
    """The records, with one citation spoilt in a fifth of them."""
    rng = random.Random(0)
    spoilt = (record["proof"].replace(" N1 ", " N2 ", rng.random() < 0.2) for record in records)
    return [record | {"proof": proof} for record, proof in zip(records, spoilt, strict=True)]


def compare(title, records):
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (
            Path(folder, name) for name in ("in.jsonl", "ours.jsonl", "theirs.jsonl")
        )
        write_records(source, attempts(records))
        runners = {
            "natded": lambda: write_records(ours, natded.verify(source)),
            "plain Python": lambda: plain_checker.verify(source, theirs),
        }
        race(f"{title}, proofs per second from file to file", len(records), runners)
        verdicts = [[r.get("pruned_lines") for r in read_records(path)] for path in (ours, theirs)]
        assert verdicts[0] == verdicts[1]


def main():
    data = study_1_data()
    compare("Up to 6 lines", data["train"])
    compare("7 to 16 lines", 5 * (data["rl_targets"] + data["transfer"]))
