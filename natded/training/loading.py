"""Finding a trained model."""

import functools
from pathlib import Path

from natded import shipped
from natded.errors import InputError
from natded.files import PathLike, expanded
from natded.messages import say
from natded.policies.policy import Model
from natded.policies.weights import model_from, read_model
from natded.settings import Settings
from natded.versions import stamped_settings
from natded.workdir import Workdir

_read_shipped = functools.cache(read_model)


def find_model(ckpt: PathLike) -> tuple[Model, Settings]:
    """A shipped model, a model file, or the newest model of a workdir or stage."""
    if isinstance(ckpt, str) and (name := ckpt.removeprefix("shipped:")) in shipped.MODELS:
        if name == ckpt:
            _check_unambiguous(name)
        return _read_shipped(shipped.MODELS[name])
    path = expanded(ckpt)
    if path.is_file():
        return read_model(path)
    if not path.is_dir():
        names = ", ".join(shipped.MODELS)
        raise InputError(f"{ckpt}: no such workdir or file, and not one of {names}")
    # Orbax is slow to import, and a model file does without it.
    from natded.training.checkpoints import Stage, read_checkpoint  # noqa: PLC0415

    if (path / "notes").is_dir():
        saved = read_checkpoint(path)
    else:
        stages = [Stage(Workdir(path).checkpoints / name) for name in ("rl", "pretrain")]
        found = next(filter(None, (stage.newest() for stage in (*stages, Stage(path)))), None)
        if found is None:
            raise InputError(f"{ckpt}: holds no checkpoint of a prover")
        saved = found
    settings = stamped_settings(saved.settings, saved.path)
    return model_from(saved.arrays, settings, saved.path), settings


def _check_unambiguous(name: str) -> None:
    if Path(name).is_file() or Workdir(name).config.exists():
        raise InputError(f"{name} is shipped and also a path: write shipped:{name} or ./{name}")
    if (default := Workdir.of(name, None)).config.exists():
        say(f"{name} is the shipped model. For your own run, give {default.root}")
