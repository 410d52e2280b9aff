"""The stepwise format: a state of the machine, as one token per distinct subformula.

A token says only its connective, whether it is in scope and whether it is the
goal, and points at its parts. So atoms have no names.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from natded.formats.batching import Example, Tokens
from natded.logic.formula import ARITY, FALSUM, Formula, subformulas
from natded.logic.machine import ACTIONS, Action, Machine
from natded.logic.proof import Proof
from natded.logic.sequent import Sequent
from natded.logic.tactics import actions_of, steps_of

SHAPES = ("", FALSUM, *ARITY)
VOCABULARY_SIZE = 1 + 4 * len(SHAPES)


class State(NamedTuple):
    """Each row of `tokens` is an id, then the places from 1 of the left and the right part."""

    formulas: list[Formula]
    tokens: Tokens

    def action(self, choice: int) -> Action:
        """The action at a flat index into the (token, action) grid."""
        token, rule = divmod(choice, len(ACTIONS))
        return Action(ACTIONS[rule], self.formulas[token])


def shape(formula: Formula) -> int:
    """The index in `SHAPES` of an atom, falsum or a connective."""
    return SHAPES.index(formula if formula == FALSUM else formula.op)


def encode_state(scope: Collection[Formula], goal: Formula) -> State:
    formulas = subformulas([goal, *sorted(scope)])
    place = {formula: at for at, formula in enumerate(formulas, 1)}
    rows = []
    for formula in formulas:
        parts = [place[part] for part in formula.parts]
        token = 1 + 4 * shape(formula) + 2 * (formula in scope) + (formula == goal)
        rows.append([token, *parts, 0, 0][:3])
    return State(formulas, np.array(rows, np.int32))


def encode_proof(sequent: Sequent, proof: Proof) -> list[Example]:
    """One example per action. Its answer, the action's number from 1, is at the token acted on."""
    machine, examples = Machine(sequent), []
    for action in actions_of(steps_of(proof)):
        formulas, tokens = encode_state(machine.scope, machine.goal)
        answers = np.zeros(len(tokens), np.int32)
        answers[formulas.index(action.formula)] = 1 + ACTIONS.index(action.rule)
        examples.append(Example(tokens, answers))
        machine.apply(action)
    return examples
