"""The goal-first format: the machine's actions in one pass, with the model's own notes.

The prompt defines each distinct subformula once, parts first, and a formula's
name is the place of its definition. Every later token is a kind and a name.
Decoding replays the action tokens and ignores the rest. Modus tollens is:

    PREMISE P>Q  PREMISE ~Q  GOAL ~P
    NEGI ~P  ASSUME P  GOAL F
      NEGE ~Q  GOAL Q
        IMPE P>Q  GOAL P  DONE P>Q  HAVE Q
      DONE ~Q  HAVE F
    SHUT ~P  HAVE ~P  END

`GOAL` opens a subproof, and `DONE` ends it, or `SHUT` if it is a box. An action
is open until its `HAVE`. `AGAIN` restates a goal that is still to be met.
"""

import contextlib
from collections.abc import Iterator, Sequence

from natded.errors import LimitError
from natded.formats.base import END
from natded.formats.stepwise import SHAPES, shape
from natded.logic.formula import FALSUM, NOT, Formula, compound, subformulas
from natded.logic.proof import Proof, ProofError
from natded.logic.sequent import Sequent
from natded.search.machine import ACTIONS, ON_LINE, Action, Machine
from natded.search.proof_to_actions import Step, steps_of
from natded.settings import ModelSettings

# Reductio assumes a negation that may have no name. DENY and REFUTE then stand
# for ASSUME and NEGE, with the name of what is negated.
PREMISE, HAVE, ASSUME, DENY, GOAL, AGAIN, DONE, SHUT, REFUTE = range(2, 11)
_NOTES = "? ? PREMISE HAVE ASSUME DENY GOAL AGAIN DONE SHUT REFUTE".split()  # noqa: SIM905
FIRST_ACTION = REFUTE + 1
WRITTEN_KINDS = FIRST_ACTION + len(ACTIONS)
KINDS = WRITTEN_KINDS + len(SHAPES)
MAX_NAMES = 256
# A written token is name * WRITTEN_KINDS + kind. Definitions come above those.
FIRST_DEFINITION = MAX_NAMES * WRITTEN_KINDS


def named_formulas(sequent: Sequent) -> list[Formula]:
    formulas = subformulas([FALSUM, *sequent.formulas])
    if len(formulas) > MAX_NAMES:
        raise LimitError(f"it has {len(formulas)} subformulas, and the model takes {MAX_NAMES}")
    return formulas


class GoalFirstFormat:
    vocabulary_size = KINDS

    def encode_prompt(self, sequent: Sequent) -> list[int]:
        names = _names(sequent)
        tokens = []
        for formula in names:
            # A part is stored as its name plus 1, so that 0 is no part.
            left, right = [*(names[part] + 1 for part in formula.parts), 0, 0][:2]
            parts = left * MAX_NAMES + right
            tokens.append(FIRST_DEFINITION + parts * len(SHAPES) + shape(formula))
        listed = [(PREMISE, premise) for premise in dict.fromkeys(sequent.premises)]
        return tokens + [_token(*note, names) for note in (*listed, (GOAL, sequent.conclusion))]

    def encode_proof(self, sequent: Sequent, proof: Proof) -> list[int]:
        names = _names(sequent)
        notes = _notes(steps_of(proof), sequent.conclusion)
        return [_token(*note, names) for note in notes] + [END]

    def decode(self, sequent: Sequent, tokens: Sequence[int]) -> Proof:
        machine = self.replay(sequent, tokens)
        if not machine.finished:
            raise ProofError("conclusion", f"the attempt ends with the goal {machine.goal} open")
        return machine.proof

    def spell(self, sequent: Sequent, token: int) -> str:
        if token <= END:
            return "END" if token else "<pad>"
        if token >= FIRST_DEFINITION:
            named = zip(self.encode_prompt(sequent), named_formulas(sequent), strict=False)
            # All atoms are defined by one token, since they have no names.
            return next(f if f.op or f == FALSUM else "atom" for at, f in named if at == token)
        name, kind = divmod(token, WRITTEN_KINDS)
        formula = (*named_formulas(sequent)[name : name + 1], "?")[0]
        return f"{(*_NOTES, *ACTIONS)[kind]} {formula}"

    def lines(self, sequent: Sequent, tokens: Sequence[int]) -> list[int | None]:
        """A note that states a line belongs to it, and so do the tokens that lead up to that."""
        formulas, machine = named_formulas(sequent), Machine(sequent)
        with contextlib.suppress(ProofError):
            self.replay(sequent, tokens, machine)
        unstated = enumerate(machine.proof[len(sequent.premises) :], len(sequent.premises) + 1)
        numbers: list[int | None] = []
        for at, (name, kind) in enumerate((divmod(t, WRITTEN_KINDS) for t in tokens), 1):
            if kind in (HAVE, ASSUME, DENY) and name < len(formulas):
                stated = compound(NOT, formulas[name]) if kind == DENY else formulas[name]
                fits = (n for n, line in unstated if line.formula == stated and line.rule != "R")
                numbers += [next(fits, None)] * (at - len(numbers))
        return numbers + [None] * (len(tokens) - len(numbers))

    def replay(
        self, sequent: Sequent, tokens: Sequence[int], machine: Machine | None = None
    ) -> Machine:
        """The machine after the actions among `tokens`. Raises ProofError at an illegal one."""
        formulas, machine = named_formulas(sequent), machine or Machine(sequent)
        for name, kind in (divmod(token, WRITTEN_KINDS) for token in tokens):
            if machine.finished or kind < REFUTE:
                continue
            rule = "NEGE" if kind == REFUTE else ACTIONS[kind - FIRST_ACTION]
            if rule not in ON_LINE:
                machine.apply(Action(rule, machine.goal))
            elif name >= len(formulas):
                raise ProofError("syntax", f"{rule} names a formula that was never defined")
            else:
                line = formulas[name]
                machine.apply(Action(rule, compound(NOT, line) if kind == REFUTE else line))
        return machine


def _names(sequent: Sequent) -> dict[Formula, int]:
    return {formula: name for name, formula in enumerate(named_formulas(sequent))}


def _notes(steps: Sequence[Step], goal: Formula) -> Iterator[tuple[int, Formula]]:
    for action, (tasks, result), subproofs in steps:
        yield FIRST_ACTION + ACTIONS.index(action.rule), action.formula
        for task, subproof in zip(tasks, subproofs, strict=True):
            if task.assumption:
                yield ASSUME, task.assumption
            yield GOAL, task.goal
            yield from _notes(subproof, task.goal)
            yield SHUT if task.assumption else DONE, action.formula
        yield HAVE, result
        if result != goal:
            yield AGAIN, goal


def _token(kind: int, formula: Formula, names: dict[Formula, int]) -> int:
    if formula not in names:
        on_negation = {ASSUME: DENY, FIRST_ACTION + ACTIONS.index("NEGE"): REFUTE, DONE: DONE}
        if kind not in on_negation or formula.op != NOT or formula.parts[0] not in names:
            raise LimitError(f"the prompt gives {formula} no name")
        kind, formula = on_negation[kind], formula.parts[0]
    return names[formula] * WRITTEN_KINDS + kind


def make_format(settings: ModelSettings) -> GoalFirstFormat:
    return GoalFirstFormat()
