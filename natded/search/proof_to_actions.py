"""A Fitch proof, read back as the actions with which the machine would write it.

The reading starts at the last line. A line whose rule works on the goal becomes that action, and
the lines that it cites become the next goals. A line that takes another apart must wait until
that other is in scope, so the chain of eliminations that leads to it goes first.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from natded.errors import LimitError
from natded.logic.calculus import FORWARD, REDUCTIO, RULES
from natded.logic.formula import Formula
from natded.logic.proof import Proof, sequent_of, source_line
from natded.search.machine import Action, Plan, plan, played


class Step(NamedTuple):
    """An action, and for each task of its plan the steps that prove it."""

    action: Action
    plan: Plan
    subproofs: tuple[list["Step"], ...]


def steps_of(proof: Proof) -> list[Step]:
    """The steps of a checked proof.

    Raises:
      LimitError: The proof uses a lemma that was never a goal. The machine
        could only write a longer one, and training on that would break the cap.
    """
    sequent = sequent_of(proof)
    steps = _prove(proof, len(proof) - 1, set(sequent.premises))
    if len(played(sequent, actions_of(steps)).proof) > len(proof):
        raise LimitError("the machine cannot write this proof in as few lines")
    return steps


def actions_of(steps: Sequence[Step]) -> Iterator[Action]:
    for step in steps:
        yield step.action
        for subproof in step.subproofs:
            yield from actions_of(subproof)


def _prove(proof: Proof, index: int, scope: set[Formula]) -> list[Step]:
    """The steps for the goal at `index`. Adds to `scope` what the machine would."""
    index = source_line(proof, index)
    goal, steps = proof[index].formula, []
    while goal not in scope:
        ready = _ready(proof, index, scope) or _preparations(proof, index, scope)
        steps.append(_step(proof, ready[0] if ready else index, goal, scope))
    return steps


def _ready(proof: Proof, index: int, scope: set[Formula]) -> list[int]:
    """The eliminations below `index` that have all they cite in scope.

    Doing these first costs no line. It teaches a model to work forward while
    it can, which never leads to a dead end, and to commit itself only then.
    """
    needed, ready = {index}, []
    for at in range(index, -1, -1):
        depth, formula, rule, cites = proof[at]
        if at in needed and formula not in scope:
            needed.update(cites)
            forward = _is_forward(rule) and depth <= proof[index].depth
            if forward and all(proof[cite].formula in scope for cite in cites):
                ready.append(at)
    return ready[::-1]


def _preparations(proof: Proof, index: int, scope: set[Formula]) -> list[int]:
    """The eliminations to do first: for the major premise, and for what boxes cite outside."""
    _, major, _, boxes = _reading(proof, index, scope)
    chain = [] if major is None else _eliminations(proof, major, scope)
    if chain is None:
        raise LimitError("the machine cannot take apart a lemma that was never a goal")
    for start, end in boxes:
        for cite in sorted({c for line in proof[start : end + 1] for c in line.cites if c < start}):
            chain += _eliminations(proof, cite, scope) or []
    return chain


def _eliminations(proof: Proof, index: int, scope: set[Formula]) -> list[int] | None:
    """The chain of lines from one in scope down to `index`, if eliminations make one."""
    chain: list[int] = []
    while proof[index := source_line(proof, index)].formula not in scope:
        rule, major, _, _ = _reading(proof, index, scope)
        if major is None or not _is_forward(rule):
            return None
        chain.insert(0, index)
        index = major
    return chain


def _step(proof: Proof, index: int, goal: Formula, scope: set[Formula]) -> Step:
    rule, major, minors, boxes = _reading(proof, index, scope)
    formula = goal if major is None else proof[major].formula
    planned = plan(Action(rule, formula), goal)
    assert planned, "the proof has not been checked"
    ends = minors + [end for _, end in boxes]
    subproofs = tuple(
        _prove(proof, end, scope | {task.assumption} if task.assumption else scope)
        for task, end in zip(planned.tasks, ends, strict=True)
    )
    scope.add(planned.result)
    if rule == REDUCTIO:
        scope.add(proof[proof[index].cites[0]].formula)
    return Step(Action(rule, formula), planned, subproofs)


def _reading(
    proof: Proof, index: int, scope: set[Formula]
) -> tuple[str, int | None, list[int], list[tuple[int, int]]]:
    """The action behind a line, the line that it acts on, and the other lines and boxes cited."""
    _, _, name, cites = proof[index]
    if name == "DN" and proof[cites[0]].rule == "NEGI" and proof[cites[0]].formula not in scope:
        return REDUCTIO, None, [], RULES["NEGI"].split(proof[cites[0]].cites)[1]
    (lines, boxes), major = RULES[name].split(cites), RULES[name].acted_on
    minors = [line for at, line in enumerate(lines) if at != major]
    return name, None if major is None else lines[major], minors, boxes


def _is_forward(name: str) -> bool:
    return name in RULES and RULES[name].direction is FORWARD
