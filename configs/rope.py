"""A plain transformer with rotary positions. Otherwise it is `nope`, in every variant."""

from ml_collections import ConfigDict

from natded.config import load_config


def get_config(variant: str = "") -> ConfigDict:
    config = load_config(f"nope:{variant}")
    config.model.positions = "rope"
    if config.rl.twin:
        config.rl.twin = "nope"
    return config
