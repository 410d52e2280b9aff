"""Proof skeletons, derived backward from an unknown conclusion by unification.

A skeleton is the most general proof of its shape: its atoms stand for any
formulas. It is normal, has no dead line, cites every premise, uses the
assumption of each `NEGI` and `ORE` box, and has `R` only where a box must end
on a line from outside it.

For example, the unknown goal X becomes `A > B` when `IMPI` is drawn for it. The goal inside that
box is B, and if `ANDE1` is drawn there, it needs a line `B & C`. That unifies with the assumption
A, which gives the skeleton of `|- (B & C) > B`.
"""

import dataclasses
import functools
import itertools
import random
from typing import Any

from natded.logic.calculus import ASSUMPTION, CLASSICAL, FORWARD, PREMISE, REDUCTIO, RULES, Calculus
from natded.logic.formula import FALSUM, NOT, Formula, atom, compound
from natded.logic.proof import Line, Proof

MAX_PREMISES = 4

# A term is an unknown (an integer), or a tuple of a connective and its parts.
_Term = int | tuple[Any, ...]
_Weights = dict[str, float]
_FALSUM: _Term = (FALSUM,)
_MAX_TERM_SIZE = 24
_REDUCTIO_WEIGHT = 1.5


class _DeadEndError(Exception):
    """The choices made so far lead to no direct proof."""


@dataclasses.dataclass(eq=False, slots=True)
class _Step:
    term: _Term
    rule: str
    depth: int
    cites: tuple["_Step", ...] = ()
    used: bool = False


def draw_skeleton(
    rng: random.Random, lines: int, *, reductio: bool, calculus: Calculus = CLASSICAL
) -> Proof | None:
    """One try at a skeleton of about `lines` lines."""
    sketch = _Sketch(rng, *_weights(calculus, reductio))
    try:
        sketch.derive(sketch.unknown(), lines, sketch.goal_steps)
        return sketch.finish()
    except _DeadEndError:
        return None


@functools.cache
def _weights(calculus: Calculus, reductio: bool) -> tuple[_Weights, _Weights]:
    """How often each step is tried for a goal, and for a line that is to be taken apart."""
    on_goal = {name: rule.weight for name, rule in calculus.rules.items() if rule.weight}
    # In a normal proof, what is taken apart comes from a premise or assumption by eliminations.
    forward = (name for name in on_goal if RULES[name].direction is FORWARD)
    on_major = {name: on_goal[name] for name in forward if RULES[name].gives != FALSUM}
    if reductio and REDUCTIO in calculus.actions:
        on_goal[REDUCTIO] = _REDUCTIO_WEIGHT
    return on_goal, on_major


class _Sketch:
    """A proof under construction. `bound` holds what unification has made of each unknown."""

    def __init__(self, rng: random.Random, goal_steps: _Weights, major_steps: _Weights) -> None:
        self.rng = rng
        self.goal_steps, self.major_steps = goal_steps, major_steps
        self.unknown = itertools.count().__next__
        self.bound: dict[int, _Term] = {}
        self.premises: list[_Step] = []
        self.steps: list[_Step] = []
        self.scope: list[_Step] = []
        self.depth = 0

    def derive(self, goal: _Term, budget: int, choices: _Weights) -> _Step:
        """A line for `goal`, from about `budget` new lines."""
        if budget <= 0 and (line := self._reuse(goal, normal=choices is self.major_steps)):
            return line
        if budget <= 0 or (budget == 1 and self.rng.random() < self._premise_chance()):
            if len(self.premises) == MAX_PREMISES:
                raise _DeadEndError
            self.premises.append(_Step(goal, PREMISE, 0, used=True))
            return self.premises[-1]
        shape = self._resolve(goal)
        names = [name for name in choices if self._suits(name, shape, budget)]
        (name,) = self.rng.choices(names, [choices[name] for name in names])
        if name == REDUCTIO:
            doubled = self._apply("NEGI", (NOT, (NOT, goal)), budget - 1)
            return self._write(goal, "DN", (doubled,))
        return self._apply(name, goal, budget)

    def finish(self) -> Proof:
        steps = self.premises + self.steps
        index = {step: i for i, step in enumerate(steps)}
        names: dict[int, Formula] = {}

        def formula(term: _Term, room: list[int]) -> Formula:
            room[0] -= 1
            if room[0] < 0:
                raise _DeadEndError
            term = self._resolve(term)
            if isinstance(term, int):
                return names.setdefault(term, atom(f"X{len(names)}"))
            if term == _FALSUM:
                return FALSUM
            return compound(term[0], *[formula(part, room) for part in term[1:]])

        return tuple(
            Line(s.depth, formula(s.term, [_MAX_TERM_SIZE]), s.rule, tuple(map(index.get, s.cites)))  # type: ignore[arg-type]
            for s in steps
        )

    def _premise_chance(self) -> float:
        if not (self.premises or self.scope):
            return 1.0
        return 0.3 if any(not line.used for line in self.scope) else 0.7 - 0.15 * len(self.premises)

    def _suits(self, name: str, goal: _Term, budget: int) -> bool:
        if name == REDUCTIO:
            return budget >= 4 and goal != _FALSUM
        rule = RULES[name]
        if budget <= len(rule.boxes):
            return False
        if rule.gives == FALSUM:
            return goal == _FALSUM or (isinstance(goal, int) and self.rng.random() < 0.03)
        if rule.gives.op:
            return isinstance(goal, int) or goal[0] == rule.gives.op
        # Falsum mostly comes from NEGE or ORE, and seldom out of a formula.
        return goal != _FALSUM or name == "ORE" or name == "IMPE" or self.rng.random() < 0.1

    def _apply(self, name: str, goal: _Term, budget: int) -> _Step:
        rule = RULES[name]
        values: dict[str, _Term] = {}
        if not self._unify(self._term(rule.gives, values), goal):
            raise _DeadEndError
        spare = budget - 1 - len(rule.boxes)
        count = len(rule.lines) + len(rule.boxes)
        cuts = sorted(self.rng.randint(0, spare) for _ in range(count - 1))
        written = len(self.premises) + len(self.steps)
        # The spare lines are cut at random among the citations. The shares are worked out lazily,
        # so that lines which one citation leaves unspent go to the next.
        shares = (cut + written - len(self.premises) - len(self.steps) for cut in [*cuts, spare])

        lines: dict[int, _Step] = {}
        for at in sorted(range(len(rule.lines)), key=lambda at: at != rule.major):
            term, share = self._term(rule.lines[at], values), next(shares)
            if at != rule.major:
                lines[at] = self.derive(term, share, self.goal_steps)
            elif name == "BOTE" and share > 0:
                lines[at] = self._apply(self.rng.choice(["NEGE"] * 9 + ["IMPE"]), term, share)
            else:
                lines[at] = self.derive(term, min(share, self.rng.randint(1, 4)), self.major_steps)
        cites = [lines[at] for at in sorted(lines)]
        for assumed, end in rule.boxes:
            cites += self._box(self._term(assumed, values), self._term(end, values), next(shares))
            written += 1
            if name != "IMPI" and not cites[-2].used:
                raise _DeadEndError
        return self._write(goal, name, tuple(cites))

    def _box(self, assumed: _Term, goal: _Term, budget: int) -> list[_Step]:
        outside = len(self.scope)
        self.depth += 1
        assumption = self._write(assumed, ASSUMPTION, ())
        assumption.used = False
        last = self.derive(goal, budget, self.goal_steps)
        if last is not self.steps[-1]:
            last = self._write(goal, "R", (last,))
        self.depth -= 1
        del self.scope[outside:]
        return [assumption, last]

    def _write(self, term: _Term, rule: str, cites: tuple[_Step, ...]) -> _Step:
        step = _Step(term, rule, self.depth, cites, used=True)
        self.steps.append(step)
        self.scope.append(step)
        return step

    def _reuse(self, goal: _Term, *, normal: bool) -> _Step | None:
        """A line in scope that unifies with `goal`, favouring unused assumptions."""
        lines = self.premises + self.scope
        if normal:
            lines = [line for line in lines if self._may_eliminate(line)]
        lines.sort(key=lambda line: self.rng.random() + 0.7 * line.used)
        for line in lines:
            before = dict(self.bound)
            if self._unify(line.term, goal) and not self._repeats(line):
                line.used = True
                return line
            self.bound = before
        return None

    def _may_eliminate(self, line: _Step) -> bool:
        if line.rule in self.major_steps:
            return self._may_eliminate(line.cites[RULES[line.rule].major or 0])
        return line.rule in (PREMISE, ASSUMPTION)

    def _repeats(self, line: _Step) -> bool:
        """Whether the last unification made `line` equal to another in scope."""
        others = (other for other in self.premises + self.scope if other is not line)
        return any(self._equal(line.term, other.term) for other in others)

    def _term(self, pattern: Formula, values: dict[str, _Term]) -> _Term:
        if pattern.op:
            return (pattern.op, *[self._term(part, values) for part in pattern.parts])
        return _FALSUM if pattern == FALSUM else values.setdefault(pattern, self.unknown())

    def _resolve(self, term: _Term) -> _Term:
        while isinstance(term, int) and term in self.bound:
            term = self.bound[term]
        return term

    def _equal(self, left: _Term, right: _Term) -> bool:
        left, right = self._resolve(left), self._resolve(right)
        if isinstance(left, int) or isinstance(right, int):
            return left == right
        return left[0] == right[0] and all(map(self._equal, left[1:], right[1:]))

    def _unify(self, left: _Term, right: _Term) -> bool:
        left, right = self._resolve(left), self._resolve(right)
        if left == right:
            return True
        if isinstance(left, int):
            if self._occurs(left, right):
                return False
            self.bound[left] = right
            return True
        if isinstance(right, int):
            return self._unify(right, left)
        return left[0] == right[0] and all(map(self._unify, left[1:], right[1:]))

    def _occurs(self, unknown: int, term: _Term) -> bool:
        term = self._resolve(term)
        if isinstance(term, int):
            return term == unknown
        return any(self._occurs(unknown, part) for part in term[1:])
