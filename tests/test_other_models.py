import collections
import json
import subprocess
import sys

import jax
import numpy as np
import oracles
import pytest
import safetensors.numpy
from conftest import ROOT, rows
from hypothesis import given, settings
from hypothesis import strategies as st

import natded
from natded.policies.policy import Model
from natded.policies.registry import make_policy
from natded.settings import ModelSettings

RIGHT = "1. p & q  PR\n2. q  &E 1"


def test_tasks_are_distinct_even_and_as_long_as_they_say():
    tasks = natded.tasks(12, lines=(4, 5), seed=1)
    assert collections.Counter(task["min_lines"] for task in tasks) == {4: 6, 5: 6}
    assert len({oracles.brute_key(task["prompt"]) for task in tasks}) == 12
    for task in sorted(tasks, key=lambda task: len(task["prompt"]))[:3]:
        written = task["min_lines"] - len(natded.parse(task).premises)
        assert oracles.fewest_lines(task["prompt"], written - 1) is None
    assert all(task["typed"] in task["question"] for task in tasks)
    assert natded.reward(map(natded.draw, tasks), tasks) == [1] * 12
    assert natded.reward([task["question"] for task in tasks], tasks) == [0] * 12
    assert natded.tasks(12, lines=(4, 5), seed=1) == tasks != natded.tasks(12, (4, 5), 2)


def test_the_command_takes_a_logic_and_theorems_to_leave_out(cli, tmp_path):
    flags = "--mode=tasks", "--n=6", "--lines=7-8", "--logic=intuitionistic"
    assert cli(*flags, f"--out={tmp_path / 'a.jsonl'}")[0] == 0
    first = rows(tmp_path / "a.jsonl")
    second = map(json.loads, cli(*flags, f"--exclude={tmp_path / 'a.jsonl'}")[1].splitlines())
    assert {task["prompt"] for task in first}.isdisjoint(task["prompt"] for task in second)
    assert all(oracles.is_constructive(t["prompt"]) and "DNE" not in t["question"] for t in first)
    for wrong in ("--lines=9-7", "--lines=many", "--n=0", "--logic=linear"):
        assert cli(*flags, wrong)[0] == 2


def test_the_example_in_a_question_is_a_proof():
    (task,) = natded.tasks(1, lines=(4, 4))
    assert natded.reward([task["question"]], ["A -> B, ~B |- ~A"]) == [1]


def test_reward_reads_text_and_chat_in_the_tasks_logic():
    asked, reply = {"role": "user", "content": RIGHT}, {"role": "assistant", "content": RIGHT}
    parts = {"role": "assistant", "content": [{"type": "text", "text": RIGHT}]}
    completions = [RIGHT, [reply], reply, [asked, parts], [asked], [reply, reply | {"content": ""}]]
    assert natded.reward(completions, ["p & q |- q"] * 6) == [1, 1, 1, 1, 0, 0]
    tasks = [{"typed": "~~p |- p", "logic": logic} for logic in ("classical", "intuitionistic")]
    assert natded.reward(["1. ~~p PR\n2. p DNE 1"] * 3, tasks) == [1, 0, 0]


ANYTHING = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["role", "content", "prompt", "typed", "logic"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=30)
@given(ANYTHING, ANYTHING)
def test_reward_never_raises(completion, task):
    assert natded.reward([completion] * 2, [task, "p |- q"]) == [0, 0]


def test_the_example_runs_without_jax():
    command = [sys.executable, "-X", "importtime", ROOT / "examples/score_answers.py"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.endswith("Mean reward: 0.50\n")
    assert ("natded.logic" in done.stderr, " jax" in done.stderr) == (True, False)


def stock_logits(folder, tokens):
    """The forward pass of the stock class, from its description, in NumPy."""
    config = json.loads((folder / "config.json").read_text())
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    heads, length = config["num_attention_heads"], len(tokens)
    half = config["hidden_size"] // heads // 2
    speeds = config["rope_theta"] ** (-np.arange(half) / half)
    angles = np.outer(range(length), speeds) / (config["rope_scaling"] or {"factor": 1})["factor"]

    def norm(x, name):
        scale = np.sqrt((x**2).mean(-1, keepdims=True) + config["rms_norm_eps"])
        return x / scale * weights[f"{name}.weight"]

    def turned(x):
        z = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angles)
        return np.concatenate([z.real, z.imag], -1)

    x = weights["model.embed_tokens.weight"][tokens]
    for at in (f"model.layers.{layer}" for layer in range(config["num_hidden_layers"])):
        read = norm(x, f"{at}.input_layernorm")
        q, k, v = (
            (read @ weights[f"{at}.self_attn.{p}_proj.weight"].T)
            .reshape(length, heads, -1)
            .swapaxes(0, 1)
            for p in "qkv"
        )
        scores = np.exp(turned(q) @ turned(k).mT / np.sqrt(2 * half)) * np.tri(length)
        mixed = (scores / scores.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(length, -1)
        x = x + mixed @ weights[f"{at}.self_attn.o_proj.weight"].T
        up = norm(x, f"{at}.post_attention_layernorm") @ weights[f"{at}.mlp.up_proj.weight"].T
        gelu = up / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (up + 0.044715 * up**3)))
        x = x + gelu @ weights[f"{at}.mlp.down_proj.weight"].T
    return norm(x, "model.norm") @ weights["lm_head.weight"].T


@pytest.mark.parametrize("positions", ["nope", "rope"])
def test_an_exported_model_gives_our_logits(positions, tmp_path):
    policy = make_policy(
        ModelSettings("interleaved", layers=2, width=16, heads=2, positions=positions)
    )
    model = Model(policy, jax.tree.map(lambda weight: 2 * weight, policy.init(0)))
    natded.export_model(model, tmp_path)
    ids = json.loads((tmp_path / "tokenizer.json").read_text())["model"]["vocab"]
    text = natded.encode(model, "a & b |- b")
    assert text == "THM & P Q SEQ Q PRF"
    tokens = np.array([ids[word] for word in text.split()])
    ours = policy.apply(model.params, tokens[None])[0][0]
    np.testing.assert_allclose(stock_logits(tmp_path, tokens), ours, atol=1e-4)
    proof = natded.decode(model, "a & b |- b", "ANDE2 & P Q GOT Q QED <pad>")
    assert proof == "N1 ( a & b ) : PR ; N2 b : ANDE2 N1 ; QED"
    assert natded.decode(model, "a & b |- b", "ANDE2 & P Q") == ""
    with pytest.raises(natded.InputError, match="new or empty"):
        natded.export_model(model, tmp_path)


@pytest.mark.parametrize(("name", "cause"), [("compact", "lookback"), ("stepwise", "as words")])
def test_only_a_plain_model_is_exported(cli, tmp_path, name, cause):
    flags = "--mode=export", "--to=transformers", f"--ckpt={name}", f"--out={tmp_path / 'm'}"
    assert cause in cli(*flags)[2]
    assert "needs" in cli(*flags[:3])[2]
    assert not (tmp_path / "m").exists()
