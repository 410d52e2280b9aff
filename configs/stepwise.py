"""The stepwise track: one action per state, on the data and targets of `onepass`."""

from ml_collections import ConfigDict

from natded.config import load_config, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = load_config("onepass")
    config.data.atoms = 40
    config.model.update(format="stepwise", layers=5, marks=True, reach=True)
    config.model.update(max_prompt=2_048, max_steps=2_000)
    config.train.update(steps=400, batch=48)
    config.rl.update(rounds=40, anneal_rounds=41, fresh=150, largest=25, growth_rounds=6)
    config.rl.update(variants=250, edits=6, symbols=130, deepen=0.2)
    config.rl.update(retry=0, stumbles=300, temperature=1.1, max_steps=120)
    config.rl.update(memory=6, steps=56, batch=12, replay=0.08, frozen_every=20, eval_every=10)
    return with_variant(config, variant)
