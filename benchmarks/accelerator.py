"""Checks an accelerator against the CPU: each shipped model's loss, gradient and greedy proofs."""

import dataclasses
import os
import pickle
import subprocess
import sys

import jax
import numpy as np
from jax.flatten_util import ravel_pytree

import natded
from benchmarks.timing import study_1_data
from natded import shipped
from natded.formats.batching import Shapes, micro_batches
from natded.model import devices
from natded.policies.policy import Model
from natded.policies.registry import make_policy
from natded.training.corpus import Corpus
from natded.training.evaluation import greedy
from natded.training.run import evenly

# The relative error of the gradient. An accelerator's float32 products keep ten bits.
TOLERANCES = {"float32": 0.02, "auto": 0.15}
LEAST_AGREEMENT = 0.95


def observed(name, precision, records):
    stored = natded.load_model(name)
    policy = make_policy(dataclasses.replace(stored.policy.settings, precision=precision))
    examples = Corpus(policy).examples(record["proof"] for record in records)
    _, batch = next(micro_batches(examples, Shapes(8_192)))
    loss, gradient = devices.compiled(jax.value_and_grad(policy.loss))(stored.params, batch)
    solved = [verdict.ok for verdict in greedy(Model(policy, stored.params), records)]
    return float(loss), np.asarray(ravel_pytree(gradient)[0]), np.array(solved)


def main():
    records = [r for r in evenly(study_1_data()["transfer"], 400) if len(r["prompt"].split()) < 48]
    command = [sys.executable, "-m", "benchmarks.accelerator"]
    on_cpu = os.environ | {"JAX_PLATFORMS": "cpu"}
    made = subprocess.run(
        command, input=pickle.dumps(records), env=on_cpu, stdout=subprocess.PIPE, check=True
    )
    passed = True
    for name, (loss, gradient, solved) in pickle.loads(made.stdout).items():
        for precision, tolerance in TOLERANCES.items():
            ours = observed(name, precision, records)
            error = np.linalg.norm(ours[1] - gradient) / np.linalg.norm(gradient)
            agreement = np.mean(ours[2] == solved)
            passed &= bool(error < tolerance and agreement >= LEAST_AGREEMENT)
            print(
                f"  {name}, {precision}: loss off by {abs(ours[0] / loss - 1):.1e}, gradient by"
                f" {error:.1e}, and the same verdict on {agreement:.1%} of {len(records)} theorems",
                flush=True,
            )
    if not passed:
        sys.exit("The accelerator disagrees with the CPU.")


if __name__ == "__main__":
    given = pickle.load(sys.stdin.buffer)
    pickle.dump(
        {name: observed(name, "float32", given) for name in shipped.MODELS}, sys.stdout.buffer
    )
