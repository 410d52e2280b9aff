"""A complete prover for intuitionistic logic, which writes out what the SAT solver has found.

The solver says which implications to introduce, and from what: these are its lemmas. Between
them, all that is left is to use every rule that opens no box, and to argue by cases when that
stops short of the goal.
"""

import collections
import dataclasses
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from natded.errors import LimitError
from natded.logic.calculus import ASSUMPTION, PREMISE, REDUCTIO, RULES, Calculus
from natded.logic.formula import FALSUM, IMPLIES, MAX_NESTING, NOT, OR, Formula, subformulas
from natded.logic.proof import Line, Proof
from natded.logic.sequent import Sequent
from natded.logic.validity import Decider, Lemma, sides
from natded.search.machine import Action, plan

MAX_LINES = 100_000


@dataclasses.dataclass(frozen=True, eq=False)
class _Tree:
    """How a formula is proved.

    Attributes:
      formula: What it proves.
      rests: The premises and assumptions that it uses.
      rule: Its last rule, or "" for a premise or an assumption.
      lines: What must be written first. A rule with no box cites just these.
      boxes: Each assumption, and how its box ends.
    """

    formula: Formula
    rests: frozenset[Formula]
    rule: str = ""
    lines: Sequence["_Tree"] = ()
    boxes: Sequence[tuple[Formula, "_Tree"]] = ()


class _Clause(NamedTuple):
    """A use of a rule, which is ready once all that it `needs` is known."""

    gives: Formula
    needs: Sequence[Formula]
    rule: str
    boxes: Sequence[tuple[Formula, _Tree]] = ()


_Known = dict[Formula, _Tree]


def constructive_proof(sequent: Sequent, seconds: float, calculus: Calculus) -> Proof:
    """An unpruned proof. Raises LimitError if there is none, or past `seconds` or `MAX_LINES`."""
    prover, decider = _Prover(sequent, seconds, calculus), Decider(classical=False, seconds=seconds)
    if not decider.follows(*sequent):
        raise LimitError("it is not valid")
    for lemma in decider.lemmas:
        prover.learn(lemma)
    writer = _Writer(sequent.premises)
    writer.end_on(prover.prove({}, decider.needed, sequent.conclusion, 0), 0)
    return tuple(writer.lines)


class _Prover:
    def __init__(self, sequent: Sequent, seconds: float, calculus: Calculus) -> None:
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._free: list[_Clause] = []
        self._waiting: dict[Formula, list[_Clause]] = collections.defaultdict(list)
        formulas = subformulas([FALSUM, *sequent.formulas])
        inside = set(formulas)
        for formula in formulas:
            for clause in _clauses(formula, calculus):
                if clause.gives in inside:
                    self._add(clause)

    def learn(self, lemma: Lemma) -> None:
        assumption, goal = sides(lemma.gives)
        inner = self.prove({}, [assumption, *lemma.needs], goal, 0)
        rule = "NEGI" if lemma.gives.op == NOT else "IMPI"
        needs = sorted(inner.rests - {assumption})
        self._add(_Clause(lemma.gives, needs, rule, [(assumption, inner)]))

    def prove(self, known: _Known, assumed: Sequence[Formula], goal: Formula, depth: int) -> _Tree:
        _check_depth(depth)
        known = self._closed(known, assumed, goal)
        if goal in known:
            return known[goal]
        if FALSUM in known:
            return _Tree(goal, known[FALSUM].rests, "BOTE", [known[FALSUM]])
        splits = (f for f in known if f.op == OR and known.keys().isdisjoint(f.parts))
        split = min(splits, key=lambda split: self._cost(known, split, goal))
        boxes, rests = [], known[split].rests
        for case in split.parts:
            inner = self.prove(known, [case], goal, depth + 1)
            if case not in inner.rests:
                return inner
            boxes.append((case, inner))
            rests |= inner.rests - {case}
        return _Tree(goal, rests, "ORE", [known[split]], boxes)

    def _cost(self, known: _Known, split: Formula, goal: Formula) -> tuple[int, int]:
        """How many cases would stay open, and then how little those would learn."""
        cases = (self._closed(known, [case], goal) for case in split.parts)
        sizes = [len(case) for case in cases if goal not in case and FALSUM not in case]
        return len(sizes), -min(sizes, default=0)

    def _closed(self, known: _Known, assumed: Sequence[Formula], goal: Formula) -> _Known:
        """What is known once every clause that is ready has been used, nearest first."""
        if time.monotonic() > self._deadline:
            raise LimitError(f"no proof was found within {self._seconds:g} seconds")
        ready = collections.deque(() if known else self._free)
        known = known | {formula: _given(formula) for formula in assumed}
        ready.extend(clause for formula in assumed for clause in self._waiting[formula])
        while ready and goal not in known and FALSUM not in known:
            gives, needs, rule, boxes = ready.popleft()
            if gives not in known and all(need in known for need in needs):
                lines = [known[need] for need in needs]
                rests = frozenset().union(*(line.rests for line in lines))
                known[gives] = _Tree(gives, rests, rule, lines, boxes)
                ready += self._waiting[gives]
        return known

    def _add(self, clause: _Clause) -> None:
        for need in clause.needs:
            self._waiting[need].append(clause)
        if not clause.needs:
            self._free.append(clause)


def _clauses(formula: Formula, calculus: Calculus) -> Iterator[_Clause]:
    """The uses of rules that give a formula or take it apart, and leave nothing to search for."""
    for name in calculus.actions:
        if name in (REDUCTIO, "BOTE") or RULES[name].boxes:
            continue
        if planned := plan(Action(name, formula), formula):
            needs = [task.goal for task in planned.tasks]
            if (major := RULES[name].acted_on) is not None:
                needs.insert(major, formula)
            yield _Clause(planned.result, needs, name)
    if formula.op == IMPLIES:
        left, right = formula.parts
        yield _Clause(formula, [right], "IMPI", [(left, _given(right))])


def _given(formula: Formula) -> _Tree:
    return _Tree(formula, frozenset([formula]))


def _check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise LimitError(f"its proof has boxes more than {MAX_NESTING} deep")


class _Writer:
    """Writes trees as Fitch lines, but no formula that is in scope."""

    def __init__(self, premises: Sequence[Formula]) -> None:
        self.lines = [Line(0, premise, PREMISE) for premise in premises]
        self._scope = {premise: at for at, premise in enumerate(premises)}

    def end_on(self, tree: _Tree, depth: int) -> None:
        _check_depth(depth)
        waiting = [tree]
        while waiting:
            if waiting[-1].formula in self._scope:
                waiting.pop()
            elif missing := [t for t in waiting[-1].lines if t.formula not in self._scope]:
                waiting.append(missing[0])
            else:
                self._conclude(waiting.pop(), depth)
        if self.lines[-1].formula != tree.formula:
            self._write(Line(depth, tree.formula, "R", (self._scope[tree.formula],)))

    def _conclude(self, tree: _Tree, depth: int) -> None:
        cites = [self._scope[line.formula] for line in tree.lines[: len(RULES[tree.rule].lines)]]
        for assumption, inner in tree.boxes:
            outside = len(self._scope)
            cites.append(len(self.lines))
            self._write(Line(depth + 1, assumption, ASSUMPTION))
            self.end_on(inner, depth + 1)
            cites.append(len(self.lines) - 1)
            while len(self._scope) > outside:
                self._scope.popitem()
        self._write(Line(depth, tree.formula, tree.rule, tuple(cites)))

    def _write(self, line: Line) -> None:
        if len(self.lines) == MAX_LINES:
            raise LimitError(f"no proof was found within {MAX_LINES:,} lines")
        self._scope.setdefault(line.formula, len(self.lines))
        self.lines.append(line)
