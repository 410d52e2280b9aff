"""Short runs of all four formats on one certified pool. docs/findings.md has the results.

As a sweep, `instruments` compares the formats that drive the machine, and suits a CPU.
`instruments:text` compares the textual ones, and wants a GPU.
"""

from ml_collections import ConfigDict

from natded.config import load_config, with_variant

_GRPO = "rl.algorithm=grpo"
_MACHINE = f"""
    name=stepwise;
    name=stepwise-grpo {_GRPO} rl.rate=1e-3 rl.batch=128;
    name=stepwise-no-reductio data.knockout=reductio;
    name=goal-first model.format=goal-first model.layers=2 model.max_prompt=256
        model.max_steps=480 train.steps=500 train.batch=64 rl.attempts=4 rl.temperature=1.1
        rl.max_steps=240 rl.steps=40 rl.fresh=300 rl.replay=0.06
"""
_TEXT = f"""
    name=compact model.positions=nope,rope;
    name=compact-grpo {_GRPO} model.positions=rope rl.rate=2e-4;
    name=full model.format=full model.prefix=false model.positions=rope model.max_steps=640
        rl.max_steps=384
"""


def get_config(variant: str = "") -> ConfigDict:
    config = load_config("onepass")
    config.model.update(format="stepwise", layers=6, max_prompt=512, max_steps=160)
    config.train.update(steps=400, batch=48)
    config.data.update(certified=True, longest=32, transfer=20, targets=20)
    config.rl.update(rounds=10, anneal_rounds=12, fresh=400, retry=80, growth_rounds=5)
    # Every format gets the same kinds of target, so stepwise does without its stumbles.
    config.rl.update(largest=17, attempts=8, temperature=1.2, max_steps=64)
    config.rl.update(memory=10, steps=25, batch=32, replay=0.04, frozen_every=5, eval_every=5)
    config.measure.update(theorems=26, proofs=500)
    config.sweep.grid = _MACHINE
    if variant == "text":
        config.data.update(per_length=40_000, longest=16, transfer=50, targets=300)
        config.model.update(format="compact", prefix=True, layers=4, width=256, max_prompt=256)
        config.model.update(atoms=10, max_steps=320)
        config.train.update(steps=3_000, batch=192, rate=2e-3, eval_every=3_000)
        config.rl.update(targets=750, fresh=150, largest=9, attempts=8, temperature=1.0)
        config.rl.update(max_steps=192, steps=30, batch=192, rate=6e-4, replay=0.5, memory=0)
        config.rl.update(dead_ends=False, hasty=False)
        config.measure.theorems = 20
        config.sweep.grid = _TEXT
        return config
    return with_variant(config, variant)
