"""The one place that tells the two studies apart."""

import importlib
from types import ModuleType
from typing import NamedTuple

from natded.workdir import SPLITS


class Modules(NamedTuple):
    """What a study is made of. Each module is loaded only when it is needed.

    Attributes:
      data: It has `make_splits`.
      run: It has `stage_ends` and `finish`.
      report: It has `page` and `printed` for one run, and `figures` and `compared` for several.
    """

    data: str
    run: str
    report: str


_MODULES = {
    "proofs": Modules("data.splits", "api.study1_run", "analysis.study1"),
    "derivations": Modules("study2.data", "study2.run", "study2.report"),
}
# The files in data/, and the folders that one run of a sweep can copy from another.
STORED_SPLITS = {"proofs": SPLITS, "derivations": ("train", "heldout", "transfer")}
SHAREABLE = {"proofs": ("data", "checkpoints/pretrain"), "derivations": ("data",)}


def module_of(study: str, role: str) -> ModuleType:
    return importlib.import_module(f"natded.{getattr(_MODULES[study], role)}")
