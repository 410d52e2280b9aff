"""The policy behind each value of `model.format`."""

import functools
import importlib

from natded.model.compact import CompactPolicy
from natded.model.devices import cache_compilations
from natded.model.goal_first import GoalFirstPolicy
from natded.model.one_pass import OnePassPolicy
from natded.model.policy import Policy
from natded.model.stepwise import StepwisePolicy
from natded.settings import FORMATS, ModelSettings


@functools.lru_cache(maxsize=8)
def make_policy(settings: ModelSettings) -> Policy:
    """Equal settings share one policy, and so its compiled code."""
    cache_compilations()
    if settings.format == "compact":
        return CompactPolicy(settings)
    if settings.format == "stepwise":
        return StepwisePolicy(settings)
    if settings.format == "goal-first":
        return GoalFirstPolicy(settings)
    module = importlib.import_module(f"natded.formats.{FORMATS[settings.format]}")
    return OnePassPolicy(settings, module.make_format(settings))
