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
    config.train.steps = 6_000
    config.rl.update(rounds=42, anneal_rounds=43, targets=600, fresh=1_200, max_steps=320)
    config.rl.update(frozen_every=14, eval_every=7)
    return with_variant(config, variant)
