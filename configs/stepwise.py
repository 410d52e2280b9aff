"""The stepwise track: one action per state, on targets that grow as the model learns."""

from ml_collections import ConfigDict

from natded.config import load_config, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = load_config("onepass")
    config.data.atoms = 40
    config.model.update(format="stepwise", layers=5, marks=True, reach=True)
    config.model.update(max_prompt=2_048, max_steps=2_000)
    config.train.update(steps=400, batch=48)
    config.rl.update(rounds=52, anneal_rounds=53, largest=21, growth_rounds=6, deepen=0.2)
    config.rl.update(fresh=400, retry=0, stumbles=250)
    config.rl.update(variants=350, edits=6, rephrase=0.4, symbols=130)
    config.rl.update(attempts=5, temperature=1.1, max_steps=120)
    config.rl.update(tighten=True, brevity=4.0, mistakes=56, memory=6)
    config.rl.update(steps=56, batch=12, replay=0.08, frozen_every=52, eval_every=13)
    config.measure.k = 256
    return with_variant(config, variant)
