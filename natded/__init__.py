"""Small transformers that learn natural deduction.

Each function loads on first use, so that checking a proof never imports JAX.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from natded.api.data import generate
    from natded.api.inspection import inspect, log_probabilities
    from natded.api.models import load_model, save_model
    from natded.api.proving import evaluate, prove
    from natded.api.reports import report
    from natded.api.runs import expert_iter, train
    from natded.api.searching import shortest
    from natded.api.solving import draw, solve, solve_all
    from natded.api.sweeps import sweep
    from natded.api.verification import verify
    from natded.config import load_config
    from natded.errors import InputError

__all__ = [
    "InputError",
    "draw",
    "evaluate",
    "expert_iter",
    "generate",
    "inspect",
    "load_config",
    "load_model",
    "log_probabilities",
    "prove",
    "report",
    "save_model",
    "shortest",
    "solve",
    "solve_all",
    "sweep",
    "train",
    "verify",
]

_MODULES = {
    "InputError": "errors",
    "draw": "api.solving",
    "evaluate": "api.proving",
    "expert_iter": "api.runs",
    "generate": "api.data",
    "inspect": "api.inspection",
    "load_config": "config",
    "load_model": "api.models",
    "log_probabilities": "api.inspection",
    "prove": "api.proving",
    "report": "api.reports",
    "save_model": "api.models",
    "shortest": "api.searching",
    "solve": "api.solving",
    "solve_all": "api.solving",
    "sweep": "api.sweeps",
    "train": "api.runs",
    "verify": "api.verification",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'natded' has no attribute {name!r}")
    return getattr(importlib.import_module(f"natded.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
