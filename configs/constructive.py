"""The stepwise recipe in intuitionistic logic."""

from ml_collections import ConfigDict

from natded.config import load_config


def get_config(variant: str = "") -> ConfigDict:
    config = load_config(f"stepwise:{variant}")
    config.data.logic = "intuitionistic"
    return config
