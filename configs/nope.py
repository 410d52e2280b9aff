"""Study 1 with no position encoding: sized for a laptop, or `:paper` for the study's recipe."""

from ml_collections import ConfigDict

from natded.config import defaults, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = defaults()
    if variant == "paper":
        config.rl.twin = "rope"
        return config
    config.data.update(atoms=5, nested=10_000, targets=1_200, transfer=100)
    config.model.update(prefix=True, atoms=7, layers=5, width=96, lookback=4, max_steps=320)
    config.train.update(optimizer="muon", steps=6_000, batch=64, rate=4e-3, warmup=50)
    config.rl.update(rounds=24, targets=1_000, attempts=4, extra_attempts=0, max_steps=160)
    config.rl.update(keep="shortest", restart=False, replay=0.25, eval_every=4)
    config.rl.update(steps=60, batch=64, rate=1.5e-3, warmup=5, anneal_rounds=28)
    return with_variant(config, variant)
