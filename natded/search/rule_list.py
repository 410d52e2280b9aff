"""The rule list: a prover with no learning and no backtracking, as a control.

It takes the first kind of legal action in `_kinds`, and repeats none that is still under way. If
that leaves nothing, it may repeat one since which the scope has grown.
"""

from collections.abc import Iterator

from natded.logic.calculus import REDUCTIO
from natded.logic.formula import FALSUM, NOT, compound
from natded.search.machine import Action, Machine, plan


def best_actions(machine: Machine) -> list[Action]:
    """The actions that tie for first place. There are none if it is stuck."""
    legal = machine.legal_actions()
    for barred in (set(machine.open_actions), set(machine.stalled_actions)):
        for kind in _kinds(machine, [action for action in legal if action not in barred]):
            if kind:
                return kind
    return []


def _kinds(machine: Machine, actions: list[Action]) -> Iterator[list[Action]]:
    scope, goal = machine.scope, machine.goal

    def using(*rules: str) -> list[Action]:
        return [action for action in actions if action.rule in rules]

    def is_immediate(action: Action) -> bool:
        planned = plan(action, goal)
        assert planned, "the action is legal"
        return all(not task.assumption and task.goal in scope for task in planned.tasks)

    yield list(filter(is_immediate, actions))
    yield using("IMPI", "ANDI", "NEGI")
    yield [action for action in using("ORE") if scope.keys().isdisjoint(action.formula.parts)]
    if goal != FALSUM and compound(NOT, goal) not in scope:
        yield using(REDUCTIO)
    yield using("IMPE", "NEGE") if goal == FALSUM else using("ORI1", "ORI2")
    yield using("IMPE")
    yield using("BOTE") if machine.calculus.is_classical else using("BOTE", "NEGE")
