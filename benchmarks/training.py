"""Training, against PyTorch with fused attention and each batch padded to its longest."""

import dataclasses
import functools
import random

import jax
import numpy as np
import torch

import natded
from benchmarks.timing import race, seconds, spread, study_1_data
from benchmarks.torch_decoder import DEVICE, has_bfloat16, twin_of
from natded.config import to_settings
from natded.formats.batching import micro_batches
from natded.model import devices
from natded.policies.policy import Model
from natded.policies.registry import make_policy
from natded.settings import TrainSettings
from natded.training.corpus import Corpus
from natded.training.trainer import Trainer

SIZES = {"Study 1's size": "nope:paper", "The default's size": "compact"}
# A small batch has the least padding, and so favours the peer. A GPU gets Study 1's.
BATCH, STEPS = (64, 8) if DEVICE == "cpu" else (1_024, 40)


def untrained(config, precision="float32"):
    settings = to_settings(natded.load_config(config, {"model.precision": precision}))
    policy = make_policy(settings.model)
    return Model(policy, policy.init(0))


def batches_for(policy, steps, batch=BATCH):
    rng, corpus = random.Random(0), Corpus(policy)
    proofs = [record["proof"] for record in study_1_data()["train"]]
    return [corpus.examples(rng.sample(proofs, batch)) for _ in range(steps)]


def ours(model, batches, **changes):
    settings = dataclasses.replace(TrainSettings(), **changes)
    trainer = Trainer(model.policy, model.policy.loss, settings)

    def run():
        state = trainer.start(model.params)
        for examples in batches:
            state, _ = trainer.step(state, examples, 2e-3)
        return jax.block_until_ready(state.params)

    return run


def theirs(model, batches, dtype):
    peer = twin_of(model)
    optimizer = torch.optim.AdamW(
        peer.parameters(), 1e-3, (0.9, 0.95), weight_decay=0.1, fused=True
    )
    stack = functools.partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)
    columns = [[[torch.tensor(e[at]).long() for e in b] for at in (0, 1)] for b in batches]

    def run():
        for batch in columns:
            tokens, answers = (stack(column).to(DEVICE, non_blocking=True) for column in batch)
            with torch.autocast(DEVICE, torch.bfloat16, enabled=dtype == "bfloat16"):
                logits = peer(tokens).logits.flatten(0, 1)
                loss = torch.nn.functional.cross_entropy(logits, answers.flatten(), ignore_index=0)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(peer.parameters(), 1.0)
            optimizer.step()
        return loss.item()

    return run


def main():
    for title, config in SIZES.items():
        model = untrained(config)
        batches = batches_for(
            model.policy, STEPS * (1 if "paper" in config or DEVICE != "cpu" else 3)
        )
        runners = {"natded, float32": ours(model, batches)}
        runners["PyTorch, float32"] = theirs(model, batches, "float32")
        if has_bfloat16():
            runners["PyTorch, bfloat16"] = theirs(model, batches, "bfloat16")
        race(f"{title}, proofs per second in batches of {BATCH}", BATCH * len(batches), runners)
        if DEVICE != "cpu" and has_bfloat16():
            runners = {"natded, bfloat16": ours(untrained(config, "bfloat16"), batches)} | runners
            del runners["natded, float32"], runners["PyTorch, float32"]
            race("The same in bfloat16", BATCH * len(batches), runners)
        host = [seconds(lambda b=b: list(micro_batches(b, devices.shapes()))) for b in batches]
        print(f"  Host milliseconds to stack a batch: {spread(1e3 * np.array(host), '.2f')}")
