"""The stepwise track: one action per state, on the data and targets of `onepass`."""

from ml_collections import ConfigDict

from natded.config import load_config, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = load_config("onepass")
    config.model.update(format="stepwise", layers=6, max_prompt=512, max_steps=160)
    config.train.update(steps=400, batch=48)
    config.rl.update(rounds=36, anneal_rounds=37, fresh=600, largest=21, growth_rounds=5)
    config.rl.update(retry=100, stumbles=400, temperature=1.2, max_steps=80)
    config.rl.update(memory=6, steps=64, batch=12, replay=0.08, frozen_every=12, eval_every=12)
    return with_variant(config, variant)
