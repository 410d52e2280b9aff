"""Study 1 with no position encoding: sized for a laptop, or `:paper` for the study's recipe."""

from ml_collections import ConfigDict

from natded.config import defaults, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = defaults()
    if variant == "paper":
        config.rl.twin = "rope"
        return config
    config.data.update(atoms=6, reductio=True, unused=0.25, nested=10_000)
    config.data.update(targets=1_200, transfer=100)
    config.model.update(prefix=True, atoms=7, layers=5, width=96, lookback=4, max_steps=320)
    config.train.update(optimizer="muon", steps=7_000, batch=48, rate=5e-3, warmup=50)
    config.train.eval_every = 1_000
    config.rl.update(rounds=24, targets=500, fresh=1_500, largest=9, growth_rounds=8, retry=300)
    config.rl.update(attempts=8, temperature=1.2, extra_attempts=0, max_steps=160)
    config.rl.update(keep="shortest", restart=False, replay=0.25, eval_every=4)
    config.rl.update(steps=110, batch=32, rate=1e-3, warmup=5, final_share=1.0, anneal_rounds=25)
    return with_variant(config, variant)
