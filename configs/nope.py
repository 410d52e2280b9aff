"""A plain transformer with no positions: sized for a laptop, or `:paper` for Study 1's recipe."""

from ml_collections import ConfigDict

from natded.config import defaults, load_config, with_variant


def get_config(variant: str = "") -> ConfigDict:
    if variant == "paper":
        config = defaults()
        config.data.study_pools = True
        config.rl.twin = "rope"
        return config
    config = load_config("base")
    config.model.update(prefix=True, top_down=True)
    return with_variant(config, variant)
