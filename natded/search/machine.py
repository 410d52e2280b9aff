"""The machine: a goal, the formulas in scope, and actions that expand to Fitch lines.

An action is a rule and the formula to use it on. Three of them prove `P > Q, ~Q |- ~P`:

    action          goal after it   lines written
    NEGI on ~P      F               | P : AS
    IMPE on P > Q   F               | Q : IMPE
    NEGE on ~Q      none            | F : NEGE, and then ~P : NEGI

A goal that is in scope closes by itself, and that finishes the action which was waiting for it.
"""

import copy
import functools
from collections.abc import Iterable
from typing import NamedTuple

from natded.logic.calculus import ASSUMPTION, CASES, CLASSICAL, PREMISE, REDUCTIO, RULES, Calculus
from natded.logic.formula import FALSUM, NOT, Formula, compound, match, substitute
from natded.logic.proof import Line, Proof, ProofError
from natded.logic.sequent import Sequent

ACTIONS = CLASSICAL.actions
ON_LINE = tuple(name for name in ACTIONS if name in RULES and RULES[name].acted_on is not None)
ON_GOAL = tuple(name for name in ACTIONS if name not in ON_LINE)


class Action(NamedTuple):
    """A rule, and the goal or the line in scope that it acts on."""

    rule: str
    formula: Formula


class Task(NamedTuple):
    """A goal to prove, in a box if there is an assumption."""

    assumption: Formula | None
    goal: Formula


class Plan(NamedTuple):
    """What an action leaves to prove, and what then joins the scope."""

    tasks: tuple[Task, ...]
    result: Formula


@functools.lru_cache(maxsize=1 << 16)
def plan(action: Action, goal: Formula) -> Plan | None:
    """What the rule table makes of an action, or None if its formula has the wrong shape."""
    if action.rule == REDUCTIO:
        return Plan((Task(compound(NOT, goal), FALSUM),), goal)
    rule = RULES[action.rule]
    major = rule.acted_on
    values: dict[str, Formula] = {rule.gives: goal} if rule.direction is CASES else {}
    if not match(rule.gives if major is None else rule.lines[major], action.formula, values):
        return None
    lines = [line for at, line in enumerate(rule.lines) if at != major]
    tasks = [Task(None, substitute(line, values)) for line in lines]
    tasks += [Task(*(substitute(end, values) for end in box)) for box in rule.boxes]
    return Plan(tuple(tasks), goal if major is None else substitute(rule.gives, values))


class _Frame(NamedTuple):
    """An action under way. `known` is the size of the scope when it began."""

    goal: Formula
    known: int
    action: Action
    plan: Plan
    cites: tuple[int, ...] = ()
    done: int = 0


class Machine:
    """A proof in progress.

    Attributes:
      calculus: The rules that it may use.
      goal: What to prove next. A goal that is in scope closes by itself.
      scope: The line number, from 0, of each formula in scope.
      finished: Whether the conclusion has been proved.
    """

    def __init__(self, sequent: Sequent, calculus: Calculus = CLASSICAL) -> None:
        self.calculus = calculus
        self.goal = sequent.conclusion
        self.scope: dict[Formula, int] = {}
        self.finished = False
        self._lines: list[Line] = []
        self._frames: list[_Frame] = []
        # For each open box: its first line, and the size of the scope outside it.
        self._boxes: list[tuple[int, int]] = []
        for premise in sequent.premises:
            self._write(premise, PREMISE)
        self._settle()

    @property
    def proof(self) -> Proof:
        return tuple(self._lines)

    @property
    def open_goals(self) -> list[Formula]:
        """The goals of the unfinished actions."""
        return [frame.goal for frame in self._frames]

    @property
    def open_actions(self) -> list[Action]:
        """The unfinished actions."""
        return [frame.action for frame in self._frames]

    @property
    def stalled_actions(self) -> list[Action]:
        """The unfinished actions since which nothing has joined the scope."""
        known = len(self.scope)
        return [frame.action for frame in self._frames if frame.known == known]

    @property
    def stalled_goals(self) -> list[Formula]:
        """The open goals since which nothing has joined the scope."""
        known = len(self.scope)
        return [frame.goal for frame in self._frames if frame.known == known]

    @property
    def is_looping(self) -> bool:
        """Whether the present state is the one in which an unfinished action began."""
        return self.goal in self.stalled_goals

    def copy(self) -> "Machine":
        other = copy.copy(self)
        other.scope, other._lines = dict(self.scope), list(self._lines)
        other._frames, other._boxes = list(self._frames), list(self._boxes)
        return other

    def legal_actions(self) -> list[Action]:
        actions = [Action(rule, self.goal) for rule in ON_GOAL]
        actions += [Action(rule, line) for line in self.scope if line.op for rule in ON_LINE]
        return [action for action in actions if self._plan(action)]

    def apply(self, action: Action) -> None:
        """Raises ProofError for an illegal action, such as one that would add nothing new."""
        planned = self._plan(action)
        if planned is None:
            cause = f"{action.rule} on {action.formula} is not legal with the goal {self.goal}"
            raise ProofError("illegal", f"after line N{len(self._lines)}: {cause}")
        self._advance(_Frame(self.goal, len(self.scope), action, planned))
        self._settle()

    def _plan(self, action: Action) -> Plan | None:
        on_line = action.rule in ON_LINE
        at_hand = action.formula in self.scope if on_line else action.formula == self.goal
        if not (at_hand and action.rule in self.calculus.actions):
            return None
        planned = plan(action, self.goal)
        return None if planned is None or planned.result in self.scope else planned

    def _advance(self, frame: _Frame) -> None:
        """Starts the frame's next task, or writes its result if none is left."""
        (rule, formula), (tasks, result), cites = frame.action, frame.plan, frame.cites
        if frame.done < len(tasks):
            assumption, self.goal = tasks[frame.done]
            self._frames.append(frame)
            if assumption:
                self._boxes.append((len(self._lines), len(self.scope)))
                self._write(assumption, ASSUMPTION)
            return
        if rule == REDUCTIO:
            self._write(compound(NOT, compound(NOT, result)), "NEGI", cites)
            rule, cites = "DN", (len(self._lines) - 1,)
        elif (major := RULES[rule].acted_on) is not None:
            cites = (*cites[:major], self.scope[formula], *cites[major:])
        self._write(result, rule, cites)
        self.goal = frame.goal

    def _settle(self) -> None:
        """Closes each goal that is in scope, and goes on with the action that waited for it."""
        while self.goal in self.scope:
            if not self._frames:
                self._end_on_goal()
                self.finished = True
                return
            frame = self._frames.pop()
            cites: tuple[int, ...] = (self.scope[self.goal],)
            if frame.plan.tasks[frame.done].assumption:
                self._end_on_goal()
                start, outside = self._boxes.pop()
                cites = (start, len(self._lines) - 1)
                while len(self.scope) > outside:
                    self.scope.popitem()
            self._advance(frame._replace(cites=frame.cites + cites, done=frame.done + 1))

    def _end_on_goal(self) -> None:
        if self._lines[-1].formula != self.goal:
            self._write(self.goal, "R", (self.scope[self.goal],))

    def _write(self, formula: Formula, rule: str, cites: tuple[int, ...] = ()) -> None:
        self.scope.setdefault(formula, len(self._lines))
        self._lines.append(Line(len(self._boxes), formula, rule, cites))


def played(sequent: Sequent, actions: Iterable[Action]) -> Machine:
    machine = Machine(sequent)
    for action in actions:
        machine.apply(action)
    return machine
