"""What the recipes for a laptop share: the data, the optimiser, and many short rounds of RL."""

from ml_collections import ConfigDict

from natded.config import defaults, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = defaults()
    config.data.update(atoms=6, reductio=True, unused=0.25, nested=10_000)
    config.data.update(targets=2_000, transfer=100)
    config.model.update(atoms=7, layers=5, width=96, max_steps=320)
    config.train.update(optimizer="muon", steps=12_000, batch=40, rate=4e-3, warmup=50)
    config.train.update(eval_every=2_000)
    config.rl.update(rounds=36, targets=800, fresh=1_000, largest=13, growth_rounds=12, retry=200)
    config.rl.update(attempts=8, temperature=1.1, extra_attempts=0, max_steps=200)
    config.rl.update(keep="shortest", memory=12, restart=False, replay=0.2)
    config.rl.update(steps=110, batch=32, rate=1.5e-3, warmup=5, final_share=1.0, anneal_rounds=37)
    config.rl.update(frozen_every=6, eval_every=6)
    return with_variant(config, variant)
