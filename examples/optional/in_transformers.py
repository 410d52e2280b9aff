"""Runs an exported model under `transformers`, and compares it with natded's own.

pip install torch transformers
python examples/optional/in_transformers.py nope
"""

import sys
import tempfile

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import natded

if __name__ == "__main__":
    ours = natded.load_model(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        natded.export_model(ours, folder)
        theirs = AutoModelForCausalLM.from_pretrained(folder)
        tokenizer = AutoTokenizer.from_pretrained(folder)
    tasks, same, gap = natded.tasks(40, lines=(5, 12)), 0, 0.0
    for task, attempt in zip(tasks, natded.prove(ours, tasks), strict=True):
        prompt = tokenizer(natded.encode(ours, task), return_tensors="pt")
        tokens = theirs.generate(**prompt, do_sample=False, max_new_tokens=ours.max_steps)
        written = tokenizer.decode(tokens[0, prompt.input_ids.shape[1] :])
        same += natded.decode(ours, task, written) == attempt["proof"]
        with torch.no_grad():
            logits = theirs(tokens).logits.numpy()
        # natded compiles once for each length, so the tokens are padded to a round one.
        padded = np.pad(tokens.numpy(), [(0, 0), (0, -tokens.shape[1] % 256)])
        own = np.asarray(ours.policy.apply(ours.params, padded)[0])[:, : tokens.shape[1]]
        gap = max(gap, np.abs(logits - own).max())
    print(f"{same} of {len(tasks)} greedy attempts agree, and logits differ by at most {gap:.1e}")
