"""The formulas that the search may write, and every rule instance among them."""

import numpy as np

from natded.logic.formula import FALSUM, NOT, Formula, compound, subformulas
from natded.logic.machine import ACTIONS, ON_LINE, REDUCTIO, Action, Task, plan
from natded.logic.rules import ASSUMPTION, RULES
from natded.logic.sequent import Sequent

NONE = -1
MOST_CITED = 3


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

    def __init__(self, sequent: Sequent) -> None:
        self.formulas = space_of(sequent)
        self.nodes = {Task(None, formula): at for at, formula in enumerate(self.formulas)}
        steps = [
            (self.node(result), action, [self.nodes.setdefault(t, len(self.nodes)) for t in tasks])
            for action, result, tasks in _instances(self.formulas)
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


def _instances(formulas: list[Formula]) -> list[tuple[Action, Formula, list[Task]]]:
    """Each use of a rule, with what it gives and what it cites."""
    found = []
    for rule in (rule for rule in ACTIONS if rule != REDUCTIO):
        for formula in formulas:
            if not plan(action := Action(rule, formula), formula):
                continue
            for goal in formulas if rule == "ORE" else [formula]:
                planned = plan(action, goal)
                assert planned
                tasks = list(planned.tasks)
                if rule in ON_LINE:
                    tasks.insert(RULES[rule].major or 0, Task(None, formula))
                label = Action(rule, FALSUM) if rule == "BOTE" else action
                found.append((label, planned.result, tasks))
    return found
