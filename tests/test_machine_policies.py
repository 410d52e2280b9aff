import contextlib
import json
import shutil
import sys
import threading

import jax
import jax.numpy as jnp
import numpy as np
import oracles
import pytest
from conftest import rows, snapshot, tiny_flags
from hypothesis import given
from hypothesis import strategies as st

import natded
from natded.analysis.audit import audit
from natded.formats import goal_first, stepwise
from natded.formats.batching import Shapes, micro_batches
from natded.logic.checker import judge
from natded.logic.proof import ProofError, parse_proof
from natded.logic.sequent import parse_prompt
from natded.model import devices
from natded.policies.policy import Sampling
from natded.policies.registry import make_policy
from natded.search.machine import Machine, played
from natded.settings import ModelSettings
from natded.training.evaluation import try_all
from natded.workdir import Workdir

FORMAT = goal_first.GoalFirstFormat()
CASES = "THM ( S v T ) , ( T > S ) SEQ ( ( U > U ) & S ) PRF"
CASES_PROOF = (
    "N1 ( S v T ) : PR ; N2 ( T > S ) : PR ; N3 | U : AS ; N4 ( U > U ) : IMPI N3 N3 ;"
    " N5 | S : AS ; N6 | T : AS ; N7 | S : IMPE N2 N6 ; N8 S : ORE N1 N5 N5 N6 N7 ;"
    " N9 ( ( U > U ) & S ) : ANDI N4 N8 ; QED"
)


def untrained(format):
    policy = make_policy(ModelSettings(format=format, layers=2, width=16, heads=2))
    return policy, jax.tree.map(lambda w: 2 * w if w.ndim == 2 else w, policy.init(0))


def cases_tokens():
    sequent = parse_prompt(CASES)
    return FORMAT.encode_prompt(sequent), FORMAT.encode_proof(sequent, parse_proof(CASES_PROOF))


def test_goal_first_round_trip(splits):
    assert FORMAT.decode(parse_prompt(CASES), cases_tokens()[1]) == parse_proof(CASES_PROOF)
    for record in splits["heldout"] + splits["transfer"]:
        sequent = parse_prompt(record["prompt"])
        text = FORMAT.decode(sequent, FORMAT.encode_proof(sequent, parse_proof(record["proof"])))
        assert 0 < len(judge(sequent, text).pruned) <= record["gen_lines"]


def test_decoding_reads_the_actions_alone():
    actions = [t for t in cases_tokens()[1] if t % goal_first.WRITTEN_KINDS >= goal_first.REFUTE]
    assert len(actions) == 4
    assert FORMAT.decode(parse_prompt(CASES), actions) == parse_proof(CASES_PROOF)


@given(st.lists(st.integers(0, 12 * goal_first.WRITTEN_KINDS)))
def test_any_tokens_decode_to_a_proof_or_a_reason(tokens):
    with contextlib.suppress(ProofError):
        assert judge(parse_prompt(CASES), FORMAT.decode(parse_prompt(CASES), tokens)).ok


def test_the_goal_first_decoder_is_causal_and_agrees_with_its_cache():
    policy, params = untrained("goal-first")
    apply, (prompt, proof) = jax.jit(policy.apply), cases_tokens()
    tokens = np.array([prompt + proof])
    whole = apply(params, tokens)[0]
    padded = np.pad(tokens, [(0, 0), (3, 0)])
    start = 3 + len(prompt)
    cache = apply(params, padded[:, :start])[1]
    cache = jax.tree.map(lambda x: jnp.pad(x, [(0, 0)] * 3 + [(0, len(proof))]), cache)
    for at in range(start, padded.shape[1]):
        so_far = np.where(np.arange(padded.shape[1]) <= at, padded, 0)
        logits, cache = apply(params, so_far, at, cache)
        np.testing.assert_allclose(logits[0, 0], whole[0, at - 3], atol=1e-3)


def test_a_finished_box_is_hidden_from_what_follows():
    policy, params = untrained("goal-first")
    prompt, proof = cases_tokens()
    kinds = [token % goal_first.WRITTEN_KINDS for token in proof]
    assumed, shut = (len(prompt) + kinds.index(k) for k in (goal_first.ASSUME, goal_first.SHUT))
    tokens = np.array([prompt + proof] * 2)
    tokens[1, assumed] += goal_first.WRITTEN_KINDS
    gap = np.abs(np.subtract(*jax.jit(policy.apply)(params, tokens)[0])).max(axis=-1)
    assert gap[assumed:shut].min() > 1e-3
    assert gap[shut:].max() < 1e-5


@pytest.mark.parametrize("format", ["goal-first", "stepwise"])
def test_no_logit_is_masked(format):
    policy, params = untrained(format)
    tokens = policy.examples(parse_prompt(CASES), parse_proof(CASES_PROOF))[0].tokens
    assert np.abs(jax.tree.leaves(policy.apply(params, tokens[None]))[0]).max() < 1e3
    (tried,) = policy.attempts(params, [parse_prompt(CASES)], Sampling(48, 200, temperature=50.0))
    assert "illegal" in {attempt.kind for attempt in tried}


@contextlib.contextmanager
def calls():
    """The code of every function that is called, on any of the sampler's threads too."""
    called = set()
    hook = lambda frame, *_: called.add(frame.f_code)  # noqa: E731
    devices.threads.cache_clear()
    threading.setprofile(hook)
    sys.setprofile(hook)
    try:
        yield called
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
        devices.threads.cache_clear()


def oracles_among(called):
    """Whole modules are forbidden, so that a new way into one is too."""
    modules = ("checker.py", "compiled.py", "truth.py", "validity.py")
    ours = (code for code in called if "natded" in code.co_filename and code.co_name[0] != "<")
    return {
        code.co_qualname
        for code in ours
        if code.co_filename.endswith(modules) or code is Machine.legal_actions.__code__
    }


@pytest.mark.parametrize("name", ["compact", "onepass", "stepwise"])
def test_prove_uses_no_checker_and_asks_nothing_about_what_is_legal(name):
    theorems = ["THM ( S & T ) SEQ T PRF", "THM S SEQ T PRF"]
    natded.evaluate(name, theorems)  # Compiling is slow while calls are watched.
    with calls() as called:
        proved, unprovable = natded.prove(name, theorems)
    assert parse_prompt.__code__ in called
    assert not oracles_among(called)
    with calls() as called:
        natded.evaluate(name, theorems)
    assert oracles_among(called)
    assert [record["ok"] for record in natded.verify([proved, unprovable])] == [True, False]


def test_onepass_writes_the_likeliest_token_every_time():
    policy, params = natded.load_model("onepass")
    prompt = np.array(cases_tokens()[0], np.int32)
    written = list(policy.sampler.sample(params, {0: prompt}, Sampling(200))[0][0].tokens)
    logits = policy.apply(params, np.array([[*prompt, *written]]))[0][0]
    assert logits[len(prompt) - 1 : -1].argmax(axis=-1).tolist() == written


@pytest.mark.parametrize("name", ["onepass", "stepwise"])
def test_shipped_models_take_ten_atoms_and_premises_in_any_company(name, splits):
    chain = oracles.prompt_of(["A0", *(f"( A{i} > A{i + 1} )" for i in range(9))], "A9")
    prompts = [chain] + [record["prompt"] for record in splits["transfer"][::8]]
    together = natded.prove(name, prompts)
    assert next(natded.verify(together))["ok"]
    assert [natded.prove(name, [prompt])[0] for prompt in prompts] == together


def test_stepwise_samples_a_proof_as_often_as_the_loss_says():
    policy, params = untrained("stepwise")
    params = jax.tree.map(lambda w: w / 4, params)
    sequent = parse_prompt("THM ( S & T ) SEQ T PRF")
    text = "N1 ( S & T ) : PR ; N2 T : ANDE2 N1 ; QED"
    ((_, batch),) = micro_batches(policy.examples(sequent, parse_proof(text)), Shapes(8))
    (tried,) = policy.attempts(params, [sequent], Sampling(1, 20_000, temperature=1.0))
    share = sum(attempt.text == text for attempt in tried) / len(tried)
    assert share == pytest.approx(np.exp(-policy.loss(params, batch)), rel=0.15)


def test_giving_up_at_a_dead_end_changes_no_text(splits):
    model = natded.load_model("stepwise")
    sequents = [parse_prompt(record["prompt"]) for record in splits["transfer"][::4]]
    patient, hasty = (
        model.attempts(sequents, Sampling(60, 8, 3.0, dead_ends=g)) for g in (False, True)
    )
    assert [[a.text for a in t] for t in patient] == [[a.text for a in t] for t in hasty]
    assert "dead end" in {attempt.kind for tried in hasty for attempt in tried}


@pytest.mark.parametrize(
    ("name", "temperature", "steps"),
    [("stepwise", 3, 60), ("onepass", 2, 200), ("compact", 1, 200)],
)
def test_giving_up_saves_steps_and_loses_no_proof(splits, name, temperature, steps):
    model = natded.load_model(name)
    sequents = [parse_prompt(record["prompt"]) for record in splits["transfer"][::4]]
    proofs, taken = [], []
    for give_up in (False, True):
        sampling = Sampling(steps, 8, temperature, give_up=give_up, dead_ends=give_up)
        results = try_all(model, sequents, sampling)
        proofs.append([verdict.pruned for tried in results for verdict in tried.verdicts])
        taken.append(sum(len(attempt.trace) for tried in results for attempt in tried.attempts))
    assert any(proofs[0])
    assert proofs[0] == proofs[1]
    assert taken[1] < taken[0]


def test_a_stumble_is_a_valid_state_in_which_the_model_would_go_wrong_as_before(splits):
    model = natded.load_model("stepwise")
    sequents = [parse_prompt(record["prompt"]) for record in splits["transfer"]]
    sampling = Sampling(60, 2, 3.0, dead_ends=True)
    results = zip(sequents, model.attempts(sequents, sampling), strict=True)
    wrong = [(s, a) for s, attempts in results for a in attempts if a.kind == "dead end"]
    assert any(len(attempt.trace) > 1 for _, attempt in wrong)
    for sequent, attempt in wrong:
        state = model.policy.last_state(sequent, attempt.trace)
        assert oracles.is_valid(state.prompt)
        after = played(state, attempt.trace[-1:])
        assert not oracles.is_valid(oracles.prompt_of(list(after.scope), after.goal))
        (again,), within = (
            model.policy.encode(*pair)
            for pair in ((state, attempt.trace[-1:]), (sequent, attempt.trace))
        )
        # A theorem of its own has no open goals, so the marks are gone.
        within[-1].tokens[:, 0] %= stepwise.VOCABULARY_SIZE
        np.testing.assert_equal(again, within[-1])


def endless_flags(workdir, **changes):
    # A stumble is where the model is surest of a wrong action, so proving one takes many hot tries.
    changes |= {"rl__attempts": 16, "rl__temperature": 1.5}
    flags = tiny_flags(
        workdir, train__steps=60, rl__steps=4, rl__targets=5, rl__fresh=100, rl__retry=20, **changes
    )
    return ["--mode=expert_iter", "--config=stepwise:smoke", *flags[1:]]


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("endless")
    assert natded.cli.main.main(endless_flags(workdir)) == 0
    return workdir


def test_endless_targets_are_new_and_resume_exactly(endless, tmp_path, cli, quick):
    harvest = rows(endless / "data/harvest.jsonl")
    fresh = [record for record in harvest if record["name"].startswith(("fresh", "variant"))]
    stumbles = [record for record in harvest if record["name"].startswith("stumble")]
    others = rows(endless / "data/heldout.jsonl") + rows(endless / "data/transfer.jsonl")
    keys = [oracles.brute_key(record["prompt"]) for record in fresh + stumbles + others]
    assert len(fresh) > 20
    assert stumbles
    assert len(set(keys)) == len(keys)
    first, second = (row for row in rows(endless / "metrics.jsonl") if row["stage"] == "rl")
    assert second["posed"] == first["posed"] + 20 + 50 + min(20, first["posed"] - first["solved"])
    for rounds in (1, 2):
        assert cli(*endless_flags(tmp_path, rl__rounds=rounds))[0] == 0
    assert snapshot(tmp_path / "data") == snapshot(endless / "data")
    assert rows(tmp_path / "metrics.jsonl") == rows(endless / "metrics.jsonl")


SEVEN_LINES = {
    "prompt": "THM ( S & T ) SEQ ( ( T & S ) & ( ( S v T ) & S ) ) PRF",
    "proof": "N1 ( S & T ) : PR ; N2 S : ANDE1 N1 ; N3 T : ANDE2 N1 ; N4 ( T & S ) : ANDI N3 N2 ;"
    " N5 ( S v T ) : ORI1 N2 ; N6 ( ( S v T ) & S ) : ANDI N5 N2 ;"
    " N7 ( ( T & S ) & ( ( S v T ) & S ) ) : ANDI N4 N6 ; QED",
}


@pytest.mark.parametrize(
    ("split", "origin", "fault"),
    [
        ("train", {}, "a supervised proof has 7 lines"),
        ("harvest", {}, "name no round"),
        ("harvest", {"round": 3, "by": "model"}, "name no round"),
        ("harvest", {"round": 1, "by": "twin"}, "name no round"),
    ],
)
def test_the_audit_fails_on_a_planted_proof(endless, tmp_path, split, origin, fault):
    summary = json.loads((endless / "summary.json").read_text())
    assert (summary["audit"]["passed"], summary["track"]) == (True, "stepwise")
    assert summary["oracles"] == ["dead_ends", "hasty"]
    assert summary["random_legal"]["transfer"]["solved"] > 0
    workdir = Workdir(shutil.copytree(endless, tmp_path / "copy"))
    with workdir.data(split).open("a") as file:
        file.write(json.dumps(SEVEN_LINES | origin) + "\n")
    audited = audit(workdir, rounds=2)
    assert not audited["passed"]
    assert [fault in text for text in audited["faults"]] == [True]


@pytest.mark.parametrize("name", ["compact", "onepass", "stepwise"])
def test_giving_up_asks_no_oracle_unless_told_to(name, splits):
    model = natded.load_model(name)
    sequents = [parse_prompt(record["prompt"]) for record in splits["transfer"][::20]]
    sampling = Sampling(100, 8, 2.0, give_up=True)
    attempts = model.attempts(sequents, sampling)
    with calls() as called:
        model.attempts(sequents, sampling)
    assert not oracles_among(called)
    assert {a.kind for tried in attempts for a in tried}.isdisjoint({"loop", "dead end"})
