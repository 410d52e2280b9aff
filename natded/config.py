"""Config files: finding, loading and overriding them."""

import dataclasses
import difflib
import re
import runpy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import flags
from ml_collections import ConfigDict, config_flags

from natded.errors import InputError
from natded.files import expanded, read_json
from natded.policies.registry import check_format
from natded.settings import Settings, flattened
from natded.versions import stamped_settings

_PACKAGE = Path(__file__).parent
# A wheel holds the configs inside the package, and a checkout beside it.
_SHIPPED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

_SMOKE = {
    "data": {
        "per_length": 1_000,
        "heldout": 10,
        "nested": 20,
        "skeleton_draws": 4_000,
        "longest": 8,
        "targets": 100,
        "transfer": 30,
    },
    "model": {"layers": 2, "width": 48, "heads": 2, "max_steps": 64},
    "train": {"steps": 400, "batch": 32, "warmup": 10, "log_every": 10, "eval_every": 200},
    "derivations": {"problems": 2_000, "width": 32, "decoder_layers": 1, "epochs": 2},
    "measure": {"attempts": 2, "k": 16, "theorems": 8},
    "rl": {"rounds": 2, "targets": 200, "attempts": 4, "max_steps": 64},
}
_SMOKE["rl"].update(steps=5, batch=16, warmup=1, frozen_every=1, eval_every=1)


def defaults() -> ConfigDict:
    """Study 1's recipe, for a config file to change."""
    return ConfigDict(dataclasses.asdict(Settings())).lock()


def with_variant(config: ConfigDict, variant: str) -> ConfigDict:
    """Applies a variant that every config has: none, or `smoke`."""
    if variant == "smoke":
        config.update(_SMOKE)
        for key, most in {"fresh": 50, "retry": 20, "stumbles": 20, "variants": 50}.items():
            config.rl[key] = min(config.rl[key], most)
    elif variant:
        raise InputError(f"there is no variant {variant!r}")
    return config


def load_config(spec: str, overrides: Mapping[str, Any] | None = None) -> ConfigDict:
    """Loads a file or a shipped name, as in `configs/nope.py` or `nope:smoke`.

    Args:
      spec: The config, with an optional `:variant`, or the config.json of a workdir.
      overrides: Values by dotted key. Text is read as the setting's type.
    """
    if spec.lower().endswith(".json") and expanded(spec).is_file():
        return overridden(stamped_settings(read_json(expanded(spec)), spec), overrides or {})
    source, colon, variant = spec.rpartition(":")
    if not colon or variant.endswith(".py"):
        source, variant = spec, ""
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.py"))}
    path = shipped.get(source, expanded(source))
    if not path.is_file():
        raise InputError(f"{source}: no such config file, and not one of {', '.join(shipped)}")
    try:
        get_config = runpy.run_path(str(path))["get_config"]
        config = ConfigDict(get_config(variant) if variant else get_config())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        raise InputError(f"{path}: get_config failed: {type(error).__name__}: {error}") from None
    name = f"{path.stem}-{variant}" if variant else path.stem
    return overridden(Settings.from_dict(config.to_dict()), {"name": name, **(overrides or {})})


def overridden(settings: Settings, overrides: Mapping[str, Any]) -> ConfigDict:
    """A config of `settings` with changes by dotted key. Text is read as the setting's type."""
    config = ConfigDict(dataclasses.asdict(settings)).lock()
    return with_flags(config, [f"--config.{key}={value}" for key, value in overrides.items()])


def with_flags(config: ConfigDict, arguments: Sequence[str]) -> ConfigDict:
    """The config after flags such as `--config.train.steps=100`."""
    known = flattened(config.to_dict())
    for key in re.findall(r"(?m)^--?(?:no)?config\.([^=\n]*)", "\n".join(arguments)):
        if key not in known:
            near = difflib.get_close_matches(key, known, n=1)
            raise InputError(f"{key}: no such setting" + (f"; is it {near[0]}?" if near else ""))
    values, argv = flags.FlagValues(), ["natded", *arguments]
    values.set_gnu_getopt()
    config_flags.DEFINE_config_dict("config", config, flag_values=values, sys_argv=argv)
    try:
        stray = values(argv)[1:]
    except flags.Error as error:
        raise InputError(str(error)) from None
    if stray:
        raise InputError(f"{stray[0]}: not a flag; flags are written --name=value")
    return values.config


def to_settings(config: ConfigDict | str) -> Settings:
    """The checked settings of a config, or of its name."""
    config = load_config(config) if isinstance(config, str) else config
    settings = Settings.from_dict(config.to_dict())
    check_format(settings)
    return settings
