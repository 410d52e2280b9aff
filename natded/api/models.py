"""Loading and saving a trained model."""

from natded.files import PathLike
from natded.policies.policy import Model
from natded.policies.weights import write_model
from natded.training.loading import find_model


def load_model(ckpt: PathLike | Model) -> Model:
    """Loads a shipped model by name, a model file, or the newest model of a workdir or stage."""
    return ckpt if isinstance(ckpt, Model) else find_model(ckpt)[0]


def save_model(ckpt: PathLike, path: PathLike) -> None:
    """Writes the model that `ckpt` names as one .npz file, the form in which models ship."""
    write_model(path, *find_model(ckpt))
