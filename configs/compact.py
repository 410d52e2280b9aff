"""The compact format, written top-down, with three aids that help the network to copy."""

from ml_collections import ConfigDict

from natded.config import load_config, with_variant


def get_config(variant: str = "") -> ConfigDict:
    config = load_config("base")
    config.model.update(prefix=True, top_down=True, lookback=4, echo=8, tree=True)
    config.train.update(steps=5_000, eval_every=1_000)
    return with_variant(config, variant)
