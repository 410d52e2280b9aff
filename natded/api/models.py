"""Finding a trained model."""

import functools
from pathlib import Path

from natded.api.data import SHIPPED
from natded.errors import InputError
from natded.model.policy import Model
from natded.model.weights import model_from, read_model, write_model
from natded.records import PathLike
from natded.settings import Settings
from natded.workdir import Workdir, stamped_settings

_read_shipped = functools.cache(read_model)


def load_model(ckpt: PathLike) -> Model:
    """Loads a shipped model by name, a model file, or the newest model of a workdir or stage."""
    return _load(ckpt)[0]


def save_model(ckpt: PathLike, path: PathLike) -> None:
    """Writes the model that `ckpt` names as one .npz file, the form in which models ship."""
    write_model(path, *_load(ckpt))


def _load(ckpt: PathLike) -> tuple[Model, Settings]:
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.npz"))}
    if isinstance(ckpt, str) and ckpt in shipped:
        return _read_shipped(shipped[ckpt])
    path = Path(ckpt)
    if path.is_file():
        return read_model(path)
    if not path.is_dir():
        raise InputError(f"{ckpt}: no such workdir or file, and not one of {', '.join(shipped)}")
    # Orbax is slow to import, and a model file does without it.
    from natded.training.checkpoints import Stage, read_checkpoint  # noqa: PLC0415

    if (path / "notes").is_dir():
        saved = read_checkpoint(path)
    else:
        stages = [Stage(Workdir(path).checkpoints / name) for name in ("rl", "pretrain")]
        found = next(filter(None, (stage.newest() for stage in (*stages, Stage(path)))), None)
        if found is None:
            raise InputError(f"{ckpt}: holds no checkpoint")
        saved = found
    settings = stamped_settings(saved.settings, saved.path)
    return model_from(saved.arrays, settings, saved.path), settings
