"""A plain transformer with no positions: sized for a laptop, or `:paper` for Study 1's recipe."""

from ml_collections import ConfigDict

from natded.config import defaults, load_config, with_variant


def get_config(variant: str = "") -> ConfigDict:
    if variant == "paper":
        config = defaults()
        config.data.study_pools = True
        config.rl.twin = "rope"
        return config
    config = load_config("base")
    config.data.atoms = 10
    config.model.update(format="interleaved", atoms=10, max_steps=768)
    config.train.update(steps=7_000, eval_every=3_500)
    config.rl.update(rounds=90, anneal_rounds=91, targets=500, fresh=1_400, deepen=0.4, retry=0)
    config.rl.update(variants=400, symbols=50, attempts=6, max_steps=352)
    config.rl.update(steps=90, rate=1.3e-3, replay=0.15, frozen_every=30, eval_every=15)
    return with_variant(config, variant)
