"""The policy behind each value of `model.format`."""

import functools

from natded.formats.compact import CompactFormat
from natded.formats.full import FullFormat
from natded.model.devices import cache_compilations
from natded.model.goal_first import GoalFirstPolicy
from natded.model.one_pass import OnePassPolicy
from natded.model.policy import Policy
from natded.model.stepwise import StepwisePolicy
from natded.settings import ModelSettings


@functools.lru_cache(maxsize=8)
def make_policy(settings: ModelSettings) -> Policy:
    """Equal settings share one policy, and so its compiled code."""
    cache_compilations()
    if settings.format == "stepwise":
        return StepwisePolicy(settings)
    if settings.format == "goal-first":
        return GoalFirstPolicy(settings)
    if settings.format == "full":
        return OnePassPolicy(settings, FullFormat(settings.atoms))
    return OnePassPolicy(settings, CompactFormat(settings.atoms, prefix=settings.prefix))
