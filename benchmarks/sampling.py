"""32 attempts at each theorem, against Hugging Face's `generate` with its cache."""

import numpy as np
import torch

import natded
from benchmarks import training
from benchmarks.timing import race, study_1_data
from benchmarks.torch_decoder import DEVICE, has_bfloat16, twin_of
from natded.data.records import sequents_of
from natded.formats.base import END, PAD
from natded.policies.policy import Sampling
from natded.training.run import evenly

ATTEMPTS, MAX_STEPS = 32, 160
# The theorems, and how many the peer takes at once.
THEOREMS, AT_ONCE = (16, 4) if DEVICE == "cpu" else (512, 64)


def briefly_trained():
    """Study 1's network, trained until its attempts look like proofs and end."""
    model = training.untrained("nope:paper", "auto")
    batches = training.batches_for(model.policy, 200, 48 if DEVICE == "cpu" else 1_024)
    return model._replace(params=training.ours(model, batches, optimizer="muon")())


def theirs(model, prompts, dtype):
    peer = twin_of(model).to(dtype).eval()
    ordered = sorted(map(torch.tensor, prompts), key=len)
    options = {"do_sample": True, "top_k": 0, "num_return_sequences": ATTEMPTS, "use_cache": True}
    options |= {"max_new_tokens": MAX_STEPS, "eos_token_id": END, "pad_token_id": PAD}

    @torch.inference_mode()
    def run():
        run.written = 0
        for start in range(0, len(ordered), AT_ONCE):
            rows = ordered[start : start + AT_ONCE]
            ids = torch.nn.utils.rnn.pad_sequence(rows, True, padding_side="left").to(DEVICE)
            out = peer.generate(ids, attention_mask=ids != PAD, **options)
            run.written += int((out[:, ids.shape[1] :] != PAD).sum())

    return run


def compare(title, model):
    sequents = sequents_of(evenly(study_1_data()["rl_targets"], THEOREMS))
    prompts = [model.policy.format.encode_prompt(sequent) for sequent in sequents]
    numbered = {at: np.array(prompt, np.int32) for at, prompt in enumerate(prompts)}
    sampling = Sampling(MAX_STEPS, ATTEMPTS, 1.0)

    def ours():
        return model.policy.sampler.sample(model.params, numbered, sampling)

    dtype = torch.bfloat16 if DEVICE != "cpu" and has_bfloat16() else torch.float32
    peer = theirs(model, prompts, dtype)
    race(
        f"{title}, attempts per second",
        THEOREMS * ATTEMPTS,
        {"natded": ours, f"generate, {dtype}": peer},
    )
    samples = [[sample.tokens for sample in found] for found in ours().values()]
    length = np.mean([len(tokens) for found in samples for tokens in found])
    distinct = np.mean([len(set(found)) for found in samples])
    theirs_long = peer.written / THEOREMS / ATTEMPTS
    print(f"  Tokens per attempt: {length:.0f}, and the peer's {theirs_long:.0f}")
    print(f"  Distinct attempts per theorem: {distinct:.0f}")


def main():
    compare("Study 1's size", briefly_trained())
    compare("The default's size", natded.load_model("compact"))
