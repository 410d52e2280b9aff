"""The machine track: goal-first proofs in one pass, and RL on endless targets."""

from ml_collections import ConfigDict

from natded.config import defaults, load_config, with_variant

# The textual formats have no pointer, so they get more layers. Steps and attempts are set
# so that pretraining and a round take about as long as they do for goal-first.
_DECODER = {"atoms": 10, "layers": 4, "positions": "rope", "lookback": 4}
_TEXTUAL = {
    "compact": {
        "model": _DECODER | {"prefix": True},
        "train": {"steps": 2_400, "eval_every": 800},
        "rl": {"steps": 120, "attempts": 16},
    },
    "full": {
        "model": _DECODER | {"format": "full", "max_steps": 640},
        "train": {"steps": 1_000, "eval_every": 500},
        "rl": {"steps": 60, "max_steps": 320},
    },
}


def get_config(variant: str = "") -> ConfigDict:
    config = load_config("base")
    config.data.update(per_length=10_000, nested=3_000, skeleton_draws=100_000, targets=100)
    config.model.update(layers=2, width=64, max_steps=480)
    config.train.update(steps=600, batch=64, rate=6e-3, warmup=30, eval_every=200)
    config.rl.update(rounds=56, anneal_rounds=58, targets=20, fresh=330, retry=80, largest=17)
    config.rl.update(growth_rounds=15, attempts=4, max_steps=240, memory=14, replay=0.06)
    config.rl.update(steps=40, rate=3e-3, warmup=2, final_share=0.3, frozen_every=14, eval_every=14)
    if variant in _TEXTUAL:
        config.update(_TEXTUAL[variant])
        return config
    # Atoms have no names in this format, so their number goes back to its default.
    config.model.update(format="goal-first", atoms=defaults().model.atoms)
    config.rl.update(dead_ends=True, hasty=True)
    return with_variant(config, variant)
