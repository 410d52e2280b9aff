"""The stepwise track: one action per state, on the data and targets of `onepass`."""

from ml_collections import ConfigDict

from natded.config import load_config, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = load_config("onepass")
    config.model.update(format="stepwise", layers=6, max_prompt=512, max_steps=160)
    config.train.update(steps=600, batch=48)
    config.rl.update(max_steps=64, batch=20)
    return with_variant(config, variant)
