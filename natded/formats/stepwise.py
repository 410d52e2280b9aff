"""The stepwise format: a state of the machine, as one token per distinct subformula.

A token says only its connective, whether it is in scope and whether it is the
goal, and points at its parts. So atoms have no names.

With `P > Q` and `P` in scope and the goal `Q`, the rows are:

    1   an atom, the goal      no parts
    2   an atom, in scope      no parts
    3   >, in scope            parts 2 and 1

The model then picks one row and one action, here `IMPE` on row 3.

With `model.marks` a token also says if it is an open goal, and if a return to it would be a loop.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from natded.formats.batching import Example, Tokens
from natded.logic.formula import ARITY, FALSUM, IMPLIES, NOT, Formula
from natded.logic.sequent import Sequent
from natded.search.machine import ACTIONS, Action, Machine

SHAPES = ("", FALSUM, *ARITY)
VOCABULARY_SIZE = 1 + 4 * len(SHAPES)
# The shapes whose left part has the other polarity: it is a goal where the whole is in scope.
FLIPPING = (SHAPES.index(NOT), SHAPES.index(IMPLIES))

# A token's id is raised by `VOCABULARY_SIZE` for each of its marks.
MARKS = 2

_GOAL, _IN_SCOPE = 1, 2
_SHAPES = {op: at for at, op in enumerate(SHAPES)}


class View(NamedTuple):
    """All that the model is shown of the machine."""

    scope: frozenset[Formula]
    goal: Formula
    open_goals: frozenset[Formula] = frozenset()
    stalled_goals: frozenset[Formula] = frozenset()


class State(NamedTuple):
    """Each row of `tokens` is an id, then the places from 1 of the left and the right part."""

    formulas: list[Formula]
    tokens: Tokens

    def action(self, choice: int) -> Action:
        """The action at a flat index into the (token, action) grid."""
        token, rule = divmod(choice, len(ACTIONS))
        return Action(ACTIONS[rule], self.formulas[token])

    def choice(self, action: Action) -> int:
        return self.formulas.index(action.formula) * len(ACTIONS) + ACTIONS.index(action.rule)

    def example(self, action: Action) -> Example:
        """The answer, which is the action's number from 1, stands at the token acted on."""
        answers = np.zeros(len(self.tokens), np.int32)
        token, rule = divmod(self.choice(action), len(ACTIONS))
        answers[token] = 1 + rule
        return Example(self.tokens, answers)


def shape(formula: Formula) -> int:
    """The index in `SHAPES` of an atom, falsum or a connective."""
    return _SHAPES[formula.op] if formula.op else int(formula == FALSUM)


def shape_of(ids: Any) -> Any:
    """The shape of each token, from an array of ids without their marks."""
    return (ids - 1) // 4


def view(machine: Machine, marks: bool) -> View:
    marked = (machine.open_goals, machine.stalled_goals) if marks else ()
    return View(frozenset(machine.scope), machine.goal, *map(frozenset, marked))


def encode_state(scope: Collection[Formula], goal: Formula, *marked: Collection[Formula]) -> State:
    places: dict[Formula, int] = {}
    rows: list[int] = []
    for formula in (goal, *sorted(scope)):
        if formula not in places:
            _place(formula, places, rows)
    for formula in scope:
        rows[3 * places[formula] - 3] += _IN_SCOPE
    rows[3 * places[goal] - 3] += _GOAL
    for goals in marked:
        for formula in places.keys() & goals:
            rows[3 * places[formula] - 3] += VOCABULARY_SIZE
    return State(list(places), np.array(rows, np.int32).reshape(-1, 3))


def _place(formula: Formula, places: dict[Formula, int], rows: list[int]) -> int:
    """Adds the row of a formula, after those of its new parts."""
    parts = formula.parts
    left = (places.get(parts[0]) or _place(parts[0], places, rows)) if parts else 0
    right = (places.get(parts[1]) or _place(parts[1], places, rows)) if len(parts) == 2 else 0
    rows += 1 + 4 * shape(formula), left, right
    places[formula] = place = len(places) + 1
    return place


def states(
    sequent: Sequent, actions: Sequence[Action], marks: bool
) -> Iterator[tuple[Machine, State, Action]]:
    """The machine and its state before each action. The last action may be illegal."""
    machine = Machine(sequent)
    for at, action in enumerate(actions):
        if at:
            machine.apply(actions[at - 1])
        yield machine, encode_state(*view(machine, marks)), action
