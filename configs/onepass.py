"""The strict track's best: goal-first proofs in one pass, and RL on endless targets."""

from ml_collections import ConfigDict

from natded.config import defaults, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = defaults()
    config.data.update(atoms=6, reductio=True, unused=0.25, per_length=10_000, nested=3_000)
    config.data.update(skeleton_draws=100_000, longest=20, targets=300, transfer=70)
    config.model.update(format="goal-first", atoms=10, layers=4, width=64, max_steps=480)
    config.train.update(optimizer="muon", steps=1_000, batch=64, rate=6e-3, warmup=30)
    config.rl.update(targets=30, fresh=300, retry=100, largest=17, growth_rounds=20)
    config.rl.update(rounds=40, attempts=8, temperature=1.2, extra_attempts=0, max_steps=200)
    config.rl.update(keep="shortest", memory=12, restart=False, replay=0.1)
    config.rl.update(steps=30, batch=32, rate=3e-3, warmup=2, final_share=0.3, anneal_rounds=44)
    config.rl.update(frozen_every=10, eval_every=10)
    return with_variant(config, variant)
