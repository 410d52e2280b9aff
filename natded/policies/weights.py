"""Weights by name, and a model as one file."""

import dataclasses
import json
import zipfile
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from natded.errors import InputError
from natded.files import PathLike, replacing
from natded.policies.policy import Model
from natded.policies.registry import make_policy
from natded.settings import Settings
from natded.versions import stamp, stamped_settings
from natded.workdir import FILE_KEYS

Arrays = dict[str, Any]


def flatten(tree: Any) -> Arrays:
    """The leaves of a tree as NumPy arrays, by dotted path."""
    return {_name(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(tree)}


def unflatten(arrays: Arrays, like: Any, place: PathLike) -> Any:
    """The tree with the structure and shapes of `like`. Other arrays are ignored."""

    def leaf(path: tuple[Any, ...], expected: Any) -> jax.Array:
        name = _name(path)
        if name not in arrays or arrays[name].shape != expected.shape:
            raise InputError(f"{place}: {name} is missing, or not of shape {expected.shape}")
        return jnp.array(arrays[name])

    return jax.tree.map_with_path(leaf, like)


def model_from(arrays: Arrays, settings: Settings, place: PathLike) -> Model:
    policy = make_policy(settings.model, settings.data.logic)
    return Model(policy, unflatten(arrays, {"params": policy.shapes()}, place)["params"])


def write_model(path: PathLike, model: Model, settings: Settings) -> None:
    """Writes an .npz file of the weights and the settings that trained them."""
    # The file is for sharing, and paths mean nothing on another machine.
    blanks: dict[str, Any] = {key.removeprefix("data."): "" for key in FILE_KEYS}
    data = dataclasses.replace(settings.data, **blanks)
    train = dataclasses.replace(settings.train, start=Path(settings.train.start).name)
    settings = dataclasses.replace(settings, data=data, train=train)
    with replacing(path, "wb") as file:
        np.savez(file, settings=json.dumps(stamp(settings)), **flatten({"params": model.params}))


def read_model(path: Path) -> tuple[Model, Settings]:
    """Reads what `write_model` wrote. No code in the file can run."""
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        stored = json.loads(str(arrays["settings"]))
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path}: not a natded model file") from None
    settings = stamped_settings(stored, path)
    return model_from(arrays, settings, path), settings


def _name(path: tuple[Any, ...]) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")
