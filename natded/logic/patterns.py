"""What can be knocked out of pretraining, and watched for in RL. To add one, add a line."""

from collections.abc import Callable

from natded.logic.calculus import RULES
from natded.logic.proof import Proof, source_line


def _uses(rule: str) -> Callable[[Proof], bool]:
    return lambda proof: any(line.rule == rule for line in proof)


def _has_reductio(proof: Proof) -> bool:
    doubled = (source_line(proof, line.cites[0]) for line in proof if line.rule == "DN")
    return any(proof[index].rule == "NEGI" for index in doubled)


PATTERNS: dict[str, Callable[[Proof], bool]] = {
    "reductio": _has_reductio,
    "nested": lambda proof: any(line.depth > 1 for line in proof),
    **{rule: _uses(rule) for rule in RULES},
}
