import itertools
import json

import jax
import numpy as np
import pytest
from conftest import TINY, generate, rows, snapshot, tiny_flags
from tensorboardX.proto.event_pb2 import Event

import natded
from natded.analysis.frontier import frontier
from natded.analysis.statistics import mean, pass_at
from natded.data.exclusion import Exclusion
from natded.data.keys import theorem_key
from natded.files import write_records
from natded.formats.batching import Example, Shapes, micro_batches
from natded.logic.patterns import PATTERNS
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.policies.policy import Model, Sampling
from natded.policies.registry import make_policy
from natded.settings import DataSettings, ModelSettings
from natded.training.algorithms import as_sampled, grpo_loss
from natded.training.evaluation import try_all

pytestmark = pytest.mark.usefixtures("quick")

THEOREM = "p -> q, ~q |- ~p"


def model_of(name):
    if name != "full":
        return natded.load_model(name)
    policy = make_policy(ModelSettings("full", layers=1, width=16, heads=2, positions="rope"))
    return Model(policy, policy.init(0))


def keys(records):
    return {theorem_key(parse_prompt(record["prompt"])) for record in records}


@pytest.mark.parametrize("name", ["full", "compact", "onepass", "stepwise"])
def test_the_samplers_log_probabilities_equal_the_losss(name):
    policy, params = model = model_of(name)
    sequent = natded.parse("p v q, p -> r, ~q |- r & r")
    (tried,) = try_all(model, [sequent], Sampling(30, 12, temperature=2.5))
    assert not all(verdict.ok for verdict in tried.verdicts)
    examples = [e for at in range(12) for e in as_sampled(policy, tried, at, 0.5)]
    ((_, batch),) = micro_batches(examples, Shapes(len(examples) * 128))
    assert batch.log_probs.min() < -1
    scored = jax.jit(policy.log_probs)(params, Example(*batch[:2]), 2.5)
    np.testing.assert_allclose(scored, batch.log_probs, atol=2e-3)
    # Every ratio is then 1, so each choice gains its advantage.
    loss = jax.jit(grpo_loss(policy, 2.5, 0.2))(params, batch)
    assert loss == pytest.approx(-0.5 * np.count_nonzero(batch.answers), rel=1e-3)


def test_grpo_from_another_runs_model_makes_its_successes_likelier(finished, tmp_path):
    changes = {"train.start": finished / "checkpoints/pretrain", "train.steps": 0, "rl.rounds": 5}
    changes |= {
        "rl.algorithm": "grpo",
        "rl.targets": 780,
        "rl.steps": 12,
        "rl.batch": 256,
        "rl.replay": 0.0,
        "rl.rate": 1e-3,
        "rl.controls": False,
        "rl.fresh": 0,
        "rl.eval_every": 5,
    }
    changes["data.target_files"] = finished / "data/train.jsonl"
    summary = natded.expert_iter(natded.load_config("compact:smoke", TINY | changes), tmp_path)
    starts = (natded.load_model(w / "checkpoints/pretrain").params for w in (finished, tmp_path))
    jax.tree.map(np.testing.assert_array_equal, *starts)
    assert summary["track"] == "strict"
    assert summary["data"]["sizes"]["train"] > 400
    targets = rows(tmp_path / "data/rl_targets.jsonl")[::3]
    ends = (tmp_path / "checkpoints" / stage for stage in ("pretrain", "rl"))
    before, after = (natded.evaluate(end, targets, k=8)["solved_per_attempt"] for end in ends)
    assert after > 1.1 * before


def test_a_start_from_other_data_leaves_its_theorems_out_of_the_tests(finished, tmp_path, cli):
    start = {"train__start": finished, "seed": 1}
    assert cli("--mode=generate", *tiny_flags(tmp_path / "a", **start))[0] == 0
    trained = keys(rows(finished / "data/train.jsonl") + rows(finished / "data/harvest.jsonl"))
    tests = rows(tmp_path / "a/data/heldout.jsonl") + rows(tmp_path / "a/data/transfer.jsonl")
    assert trained.isdisjoint(keys(tests))
    for more, cause in [
        ({"data__eval_files": finished / "data/train.jsonl"}, "it was trained on"),
        ({"model__layers": 3}, "model.layers=2"),
    ]:
        status, _, message = cli(*tiny_flags(tmp_path / "b", **start, **more))
        assert (status, cause in message) == (2, True)


def test_own_files_are_used_and_leak_nothing(splits, tmp_path, cli):
    proofs = [record for record in splits["train"] if record["gen_lines"] <= 3][:300]
    posed = [
        {"prompt": r["prompt"].replace("P ", "A ")} for r in proofs[:20] + splits["transfer"][:5]
    ]
    files = {"proof": proofs, "target": proofs[50:55] + splits["transfer"][:20], "eval": posed}
    for name, records in files.items():
        write_records(tmp_path / f"{name}.jsonl", records)
    own = {f"data__{name}_files": tmp_path / f"{name}.jsonl" for name in files}
    status, table, _ = cli(*tiny_flags(tmp_path / "run", train__steps=5, **own))
    made = {path.stem: keys(rows(path)) for path in (tmp_path / "run/data").iterdir()}
    assert (status, "eval_eval" in table) == (0, True)
    assert all(a.isdisjoint(b) for a, b in itertools.combinations(made.values(), 2))
    assert 150 < len(made["train"] | made["heldout"]) <= 280
    assert made["train"] <= keys(proofs)
    assert made["rl_targets"] <= keys(splits["transfer"][5:20])
    write_records(tmp_path / "proof.jsonl", proofs[:-1])
    assert "has changed" in cli(*tiny_flags(tmp_path / "run", train__steps=5, **own))[2]


@pytest.mark.parametrize(
    ("setting", "record", "cause"),
    [
        ("target", {"typed": "p v q |- p"}, "not valid"),
        ("eval", {"typed": "|- #"}, "not valid"),
        ("proof", {"typed": "p |- p"}, "no proof"),
        ("proof", {"typed": "p |- q", "proof": "N1 p : PR ; QED"}, "wrong"),
        (
            "proof",
            {
                "typed": "p, q, r |- p",
                "proof": "N1 p : PR ; N2 q : PR ; N3 r : PR ; N4 p : R N1 ; QED",
            },
            "4 lines",
        ),
    ],
)
def test_a_fault_in_an_own_file_is_named_before_anything_is_written(
    tmp_path, cli, setting, record, cause
):
    write_records(tmp_path / "own.jsonl", [record])
    own = {f"data__{setting}_files": tmp_path / "own.jsonl"}
    status, _, message = cli(*tiny_flags(tmp_path / "run", **own))
    assert (status, "own.jsonl, line 1" in message, cause in message) == (2, True, True)
    assert list(snapshot(tmp_path)) == ["own.jsonl"]


def test_a_knock_out_removes_its_patterns_or_keeps_the_dose():
    def counts(**changes):
        sizes = {
            "per_length": 300,
            "nested": 30,
            "skeleton_draws": 6000,
            "targets": 2,
            "transfer": 2,
        }
        train = generate(
            DataSettings(reductio=True, longest=7, **sizes, **changes), 0, Exclusion()
        )["train"]
        texts = [record["proof"] for record in train]
        reductio = sum(PATTERNS["reductio"](parse_proof(text)) for text in texts)
        return sum(" ORE " in t for t in texts), sum("| |" in t for t in texts), reductio

    cases, nested, reductio = counts()
    assert min(cases, nested, reductio) > 10
    assert counts(knockout="ORE,nested,reductio") == (0, 0, 0)
    assert counts(knockout="ORE", dose=0.5)[0] == round(cases / 2)


def test_certified_pools_are_the_same_for_every_seed_and_need_their_lines():
    sizes = {"per_length": 20, "nested": 0, "skeleton_draws": 1000, "targets": 4, "transfer": 4}
    data = DataSettings(certified=True, longest=9, **sizes)
    first, second = (generate(data, seed, Exclusion()) for seed in (0, 1))
    assert (first["transfer"], first["rl_targets"]) == (second["transfer"], second["rl_targets"])
    assert keys(first["transfer"]).isdisjoint(keys(first["rl_targets"]))
    assert [record["lower"] for record in first["transfer"]] == [7] * 4 + [8] * 4 + [9] * 4
    assert [a["upper"] for a in natded.shortest(first["transfer"])] == [7] * 4 + [8] * 4 + [9] * 4


def test_the_statistics_against_worked_values():
    assert frontier([30, 9, 9, 12, 8, 9, 7]) == 9
    assert frontier([30] * 4) == 0
    subsets = list(itertools.combinations([1, 1, 0, 0, 0, 0, 0], 3))
    assert pass_at(3, 2, 7) == pytest.approx(sum(map(any, subsets)) / len(subsets))
    assert (mean([6, 18], most=100)["low"], mean([6, 98], most=100)["high"]) == (0, 100)
    assert mean([1, 2, 3])["high"] == pytest.approx(2 + 4.303 / 3**0.5, abs=1e-3)


def test_a_runs_outcomes_and_likelihoods_agree_with_the_public_calls(finished):
    outcomes, summary = (
        rows(finished / "outcomes.jsonl"),
        json.loads((finished / "summary.json").read_text()),
    )
    checked = natded.verify(natded.prove(finished, outcomes))
    assert [o["rl"]["greedy"] for o in outcomes] == [record["ok"] for record in checked]
    assert [o["lower"] for o in outcomes] == [a["lower"] for a in natded.shortest(outcomes)]
    proved = [o["lower"] for o in outcomes if any(o["rl"].values())]
    assert summary["certified"]["models"]["rl"]["frontier"] == frontier(proved)
    scored = rows(finished / "likelihoods.jsonl")
    expected = natded.log_probabilities(finished / "checkpoints/pretrain", scored)
    assert [r["log_probability"]["pretrained"] for r in scored] == pytest.approx(expected, abs=1e-4)


def test_tensorboard_gets_each_row_once(finished):
    (data,) = (path.read_bytes() for path in (finished / "tensorboard").iterdir())
    found = []
    while data:
        size = int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
        found += [
            (event.step, v.simple_value) for v in event.summary.value if v.tag == "pretrain/loss"
        ]
    logged = [(r["step"], r["loss"]) for r in rows(finished / "metrics.jsonl") if "loss" in r]
    np.testing.assert_allclose(found, logged, rtol=1e-6)


@pytest.mark.parametrize("name", ["compact", "onepass", "stepwise"])
def test_a_look_inside_is_aligned_and_can_be_patched(name):
    model = natded.load_model(name)
    seen, settings = natded.inspect(model, THEOREM), model.policy.settings
    count, layers = len(seen.tokens), settings.layers
    assert seen.proof == natded.prove(model, [THEOREM])[0]["proof"]
    assert seen.residual.shape == (layers + 1, count, settings.width)
    assert seen.feed_forward.shape == (layers, count, 4 * settings.width)
    np.testing.assert_allclose(seen.attention.sum(axis=-1), np.ones((layers, 4, count)), atol=1e-5)
    third = [token for token, line in zip(seen.tokens, seen.lines, strict=True) if line == 3]
    assert (
        set(third)
        == {
            "compact": {"|", "p", "AS"},
            "onepass": {"NEGI ( ~ p )", "ASSUME p"},
            "stepwise": {"p"},
        }[name]
    )

    def score(inspection):
        return sum(np.log(choice.probabilities[choice.taken]) for choice in inspection.choices)

    (expected,) = natded.log_probabilities(model, [{"typed": THEOREM, "proof": seen.proof}])
    assert score(seen) == pytest.approx(expected, abs=1e-3)
    for site in ("residual", "feed_forward", "attention"):
        same = natded.inspect(model, THEOREM, seen.proof, patch=(site, 1, lambda x: x))
        cut = natded.inspect(model, THEOREM, seen.proof, patch=(site, 1, np.zeros_like))
        np.testing.assert_allclose(same.residual, seen.residual, atol=1e-5)
        np.testing.assert_array_equal(cut.residual[0], seen.residual[0])
        assert not getattr(cut, site)[1].any()
        assert score(cut) != score(seen)
