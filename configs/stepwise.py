"""The stepwise track: one action per state, on the data and targets of `onepass`."""

from ml_collections import ConfigDict

from natded.config import load_config, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = load_config("onepass")
    config.model.update(format="stepwise", layers=6, max_prompt=512, max_steps=160)
    config.train.update(steps=400, batch=48)
    config.rl.update(rounds=48, anneal_rounds=50, fresh=650, retry=100, growth_rounds=8)
    config.rl.update(attempts=8, temperature=1.2, max_steps=64, memory=10, steps=25, replay=0.04)
    config.rl.update(frozen_every=16, eval_every=16)
    return with_variant(config, variant)
