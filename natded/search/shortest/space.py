"""The formulas that the search may write, and every rule instance among them."""

from collections.abc import Iterator

import numpy as np

from natded.logic.calculus import ASSUMPTION, CASES, MOST_CITED, REDUCTIO, RULES, Calculus
from natded.logic.formula import FALSUM, NOT, Formula, compound, subformulas
from natded.logic.sequent import Sequent
from natded.search.machine import Action, Task, plan

NONE = -1


def space_of(sequent: Sequent) -> list[Formula]:
    """The subformulas and falsum, then their single and double negations. Parts come first."""
    base = subformulas([FALSUM, *sequent.formulas])
    return subformulas([*base, *(compound(NOT, compound(NOT, formula)) for formula in base)])


class Space:
    """A hypergraph. A node is a line or a box, and a step derives one node from others.

    Every step costs one line. A box's step writes its assumption, and cites its last line.

    Attributes:
      formulas: The formula of each line node. These nodes come first.
      nodes: The number of each node.
      assumed: For each node, the node of its assumption, or `NONE` for a line.
      rules: The rule of each step. Steps are sorted by the node that they give.
      gives: The node that each step derives.
      cites: The nodes that each step cites, in the rule's order, and then `NONE`.
      labels: For each step, a number for its rule and the formula that it acts on.
    """

    def __init__(self, sequent: Sequent, calculus: Calculus) -> None:
        self.formulas = space_of(sequent)
        self.nodes = {Task(None, formula): at for at, formula in enumerate(self.formulas)}
        steps = [
            (self.node(result), action, [self.nodes.setdefault(t, len(self.nodes)) for t in tasks])
            for action, result, tasks in _instances(self.formulas, calculus)
        ]
        for (assumption, goal), box in self.nodes.items():
            if assumption:
                last = [] if goal == assumption else [self.node(goal)]
                steps.append((box, Action(ASSUMPTION, assumption), last))
        steps.sort(key=lambda step: step[0])
        labels: dict[Action, int] = {}
        self.assumed = np.array([self.node(a) if a else NONE for a, _ in self.nodes])
        self.rules = [action.rule for _, action, _ in steps]
        self.gives = np.array([node for node, _, _ in steps])
        self.cites = np.array([cites + [NONE] * (MOST_CITED - len(cites)) for *_, cites in steps])
        self.labels = np.array([labels.setdefault(action, len(labels)) for _, action, _ in steps])

    def node(self, formula: Formula) -> int:
        return self.nodes[Task(None, formula)]


def _instances(
    formulas: list[Formula], calculus: Calculus
) -> Iterator[tuple[Action, Formula, list[Task]]]:
    """Each use of a rule within the space: its label, what it gives and what it cites."""
    inside = {None, *formulas}
    for name in (name for name in calculus.actions if name != REDUCTIO):
        rule = RULES[name]
        for formula in formulas:
            action = Action(name, formula)
            for goal in formulas if rule.direction is CASES else [formula]:
                if not (planned := plan(action, goal)):
                    break
                tasks = list(planned.tasks)
                if rule.acted_on is not None:
                    tasks.insert(rule.acted_on, Task(None, formula))
                if planned.result in inside and all(map(inside.issuperset, tasks)):
                    # BOTE gives any formula from the same line, so all its uses share a label.
                    yield Action(name, FALSUM) if name == "BOTE" else action, planned.result, tasks
