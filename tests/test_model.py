import collections

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

import natded
from natded.formats.base import END
from natded.formats.batching import Shapes, micro_batches
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.model import aids
from natded.model.blocks import readout
from natded.policies.learner import Learner
from natded.policies.policy import Sampling
from natded.policies.registry import make_policy
from natded.policies.weights import flatten
from natded.settings import ModelSettings, TrainSettings
from natded.training.trainer import Trainer, learning_rate

TOKENS = np.random.default_rng(0).integers(2, 34, (3, 12))


def untrained(positions="nope", lookback=2, **more):
    """A policy, and weights large enough that attention matters."""
    settings = ModelSettings(
        layers=2, width=16, heads=2, positions=positions, lookback=lookback, **more
    )
    policy = make_policy(settings)
    return policy, jax.tree.map(lambda w: 3 * w if w.ndim == 2 else w, policy.init(0))


@pytest.fixture(scope="module", params=["nope", "rope", "alibi", "structure"])
def model(request):
    if request.param == "structure":
        return untrained(prefix=True, tree=True, echo=3)
    return untrained(request.param)


def test_the_decoder_is_causal(model):
    policy, params = model
    changed = TOKENS.copy()
    changed[:, 7] = 1
    before, after = (jax.jit(policy.apply)(params, tokens)[0] for tokens in (TOKENS, changed))
    np.testing.assert_array_equal(before[:, :7], after[:, :7])
    assert np.abs(before - after)[:, 7:].max(axis=-1).min() > 1e-4


def test_cached_and_uncached_logits_agree(model):
    policy, params = model
    apply = jax.jit(policy.apply)
    whole = apply(params, TOKENS)[0]
    cache = apply(params, TOKENS[:, :5])[1]
    cache = jax.tree.map(lambda x: jnp.pad(x, [(0, 0)] * 3 + [(0, 7)]), cache)
    for at in range(5, 12):
        logits, cache = apply(params, TOKENS, at, cache)
        np.testing.assert_allclose(logits[:, 0], whole[:, at], atol=2e-4)


def test_padding_on_either_side_changes_no_logit(model):
    policy, params = model
    apply = jax.jit(policy.apply)
    padded = apply(params, np.pad(TOKENS, [(0, 0), (9, 4)]))[0]
    np.testing.assert_allclose(padded[:, 9:21], apply(params, TOKENS)[0], atol=2e-4)


def test_the_echo_grows_with_the_match_and_fades_with_distance():
    tokens = np.random.default_rng(0).integers(2, 4, 20).tolist()
    bias = aids.echo_bias(jnp.array([tokens]), 3, lambda x: x)[0]
    for query in range(20):
        for key in range(query + 1):
            ours, theirs = tokens[query::-1], tokens[:key][::-1]
            match = max(n for n in range(min(key, 3) + 1) if ours[:n] == theirs[:n])
            assert bias[query, key] == pytest.approx(1.5 * match - 0.04 * (query - key), abs=1e-5)


def test_tree_places_count_the_parts_to_come_and_the_open_connectives():
    words, arities = ",P~>", (aids.NO_SYMBOL, 0, 1, 2)
    tokens = jnp.array([[words.index(word) for word in ",>~>PP~P,P,~P"]])
    to_come, open_now = aids.tree_places(tokens, arities, lambda x: x)
    assert to_come[0].tolist() == [0, 2, 2, 3, 2, 1, 1, 0, 0, 0, 0, 1, 0]
    assert (open_now[0] - 8).tolist() == [0, 1, 2, 3, 3, 1, 2, 0, 0, 0, 0, 1, 0]


def test_the_position_schemes_differ():
    schemes = [untrained(positions) for positions in ("nope", "rope", "alibi")]
    logits = [jax.jit(policy.apply)(params, TOKENS)[0] for policy, params in schemes]
    assert all(np.abs(logits[at] - logits[at - 1]).max() > 0.01 for at in range(3))


def test_greedy_sampling_equals_a_plain_loop_on_one_row(model):
    policy, params = model
    rng, apply = np.random.default_rng(1), jax.jit(policy.apply)
    prompts = [rng.integers(2, 34, n).astype(np.int32) for n in rng.integers(3, 30, 20)]
    sampled = policy.sampler.sample(params, dict(enumerate(prompts)), Sampling(20)).values()
    for prompt, (sample,) in zip(prompts, sampled, strict=True):
        tokens = list(prompt)
        while len(tokens) < len(prompt) + 20 and tokens[-1] > END:
            logits = apply(params, np.pad(tokens, (0, 50 - len(tokens)))[None])[0]
            tokens.append(int(logits[0, len(tokens) - 1].argmax()))
        assert list(sample.tokens) == tokens[len(prompt) :]


def test_batch_order_and_company_change_no_greedy_proof(splits):
    model = natded.load_model("compact")
    prompts = [record["prompt"] for record in splits["heldout"][::3] + splits["transfer"][::9]]
    together = natded.prove(model, prompts)
    assert natded.prove(model, prompts[::-1])[::-1] == together
    assert [natded.prove(model, [prompt])[0] for prompt in prompts[::7]] == together[::7]


def test_samples_follow_the_models_distribution():
    policy, params = untrained()
    prompt = TOKENS[0].astype(np.int32)
    samples = policy.sampler.sample(params, {0: prompt}, Sampling(1, 3000, temperature=2.0))[0]
    counts = collections.Counter(sample.tokens[0] for sample in samples)
    expected = jax.nn.softmax(policy.apply(params, prompt[None])[0][0, -1] / 2.0)
    np.testing.assert_allclose([counts[token] / 3000 for token in range(34)], expected, atol=0.025)


def test_attempts_that_share_a_row_are_those_that_each_would_make_alone(splits):
    policy, params = natded.load_model("compact")
    prompt = policy.format.encode_prompt(parse_prompt(splits["transfer"][30]["prompt"]))
    sampling, apply = Sampling(40, 24, temperature=1.5), jax.jit(policy.apply)
    samples = policy.sampler.sample(params, {0: np.array(prompt, np.int32)}, sampling)[0]
    assert 3 < len(set(samples)) < 24
    start = -(-len(prompt) // 16) * 16
    assert start + 48 <= 128
    draws = np.hstack([sampling.draws(24 * 16, 0, start + n).reshape(24, 16) for n in (0, 16, 32)])
    for sample, drawn in zip(samples, draws, strict=True):
        tokens = np.pad([*prompt, *sample.tokens], (0, 128 - len(prompt) - len(sample.tokens)))
        below = jax.nn.softmax(apply(params, tokens[None])[0][0, len(prompt) - 1 :] / 1.5).cumsum(1)
        picked = (np.asarray(below)[:48] > drawn[:, None]).argmax(axis=1)
        assert tuple(picked[: len(sample.tokens)]) == sample.tokens


def examples_of(policy, records):
    pairs = ((parse_prompt(r["prompt"]), parse_proof(r["proof"])) for r in records)
    return [example for pair in pairs for example in policy.examples(*pair)]


def test_the_loss_is_on_the_proof_alone(splits):
    policy, params = untrained()
    record = splits["heldout"][40]
    sequent = parse_prompt(record["prompt"])
    prompt = policy.format.encode_prompt(sequent)
    tokens = prompt + policy.format.encode_proof(sequent, parse_proof(record["proof"]))
    log_probs = jax.nn.log_softmax(policy.apply(params, np.array([tokens]))[0][0])
    expected = sum(log_probs[at - 1, tokens[at]] for at in range(len(prompt), len(tokens)))
    ((_, batch),) = micro_batches(examples_of(policy, [record]), Shapes(256))
    assert float(policy.loss(params, batch)) == pytest.approx(-float(expected), rel=1e-4)


def test_accumulating_gradients_equals_one_large_batch(splits):
    policy, params = untrained()
    examples, moments = examples_of(policy, splits["heldout"][:12]), []
    for tokens in (100, 2000):
        trainer = Trainer(policy, policy.loss, TrainSettings(micro_tokens=tokens, clip=1e6))
        moments.append(trainer.step(trainer.start(params), examples, 1e-3)[0].optimizer)
    for small, large in zip(*map(jax.tree.leaves, moments), strict=True):
        np.testing.assert_allclose(small, large, atol=1e-5)


def test_the_paper_model_and_schedule_are_those_of_study_1():
    shapes = make_policy(ModelSettings()).shapes()
    assert round(sum(weight.size for weight in jax.tree.leaves(shapes)), -5) == 3_200_000
    rates = [learning_rate(step, 6000, 200, 1e-3, 1e-4) for step in (99, 200, 3100, 6000)]
    assert rates == pytest.approx([5e-4, 1e-3, 5.5e-4, 1e-4])


def test_muon_takes_hidden_matrices_whatever_they_are_called():
    class Network(nnx.Module):
        def __init__(self, rngs):
            self.table = nnx.Embed(8, 4, rngs=rngs)
            self.anything = nnx.Linear(4, 4, rngs=rngs)
            self.last = readout(4, 8, rngs)

    class Mine(Learner):
        network, loss = staticmethod(Network), None

    learner = Mine()
    state = Trainer(learner, lambda *_: 0, TrainSettings(optimizer="muon")).start(learner.init(0))
    assert [name for name in flatten(state.optimizer) if ".muon." in name and ".mu." in name] == [
        "1.inner_states.muon.inner_state.0.mu.anything.kernel"
    ]
