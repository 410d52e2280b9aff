"""Study 2's derivations: formulas alone, with no rule names, no citations and no boxes."""

import collections
from collections.abc import Collection, Iterable, Iterator, Sequence

from natded.logic.calculus import RULES
from natded.logic.formula import FALSUM, Formula, subformulas
from natded.logic.sequent import Sequent
from natded.search.machine import ON_LINE, Action, plan

BOXLESS = tuple(name for name, rule in RULES.items() if not rule.boxes and name != "R")

# The formulas that follow the premises.
Derived = tuple[Formula, ...]


def consequences(
    known: Collection[Formula], candidates: Collection[Formula]
) -> dict[Formula, set[str]]:
    """The candidates that one step gives from `known`, each with the rules that give it."""
    found = collections.defaultdict(set)
    for rule in BOXLESS:
        for formula in known if rule in ON_LINE else candidates:
            step = plan(Action(rule, formula), formula)
            if step and step.result in candidates and all(t.goal in known for t in step.tasks):
                found[step.result].add(rule)
    return found


def inferred_rules(premises: Sequence[Formula], derived: Iterable[Formula]) -> list[set[str]]:
    """For each derived formula, the rules that could have given it."""
    known, rules = set(premises), []
    for formula in derived:
        reiterated = {"R"} if formula in known else set()
        rules.append(consequences(known, [formula]).get(formula, set()) | reiterated)
        known.add(formula)
    return rules


def is_derivation(sequent: Sequent, formulas: Sequence[Formula]) -> bool:
    """Whether `formulas` are the premises, and then sound steps to the conclusion."""
    count = len(sequent.premises)
    return (
        tuple(formulas[:count]) == sequent.premises
        and tuple(formulas[-1:]) == (sequent.conclusion,)
        and all(inferred_rules(sequent.premises, formulas[count:]))
    )


def derivations(sequent: Sequent, most: int) -> list[Derived]:
    """All derivations of up to `most` steps that have no idle step, shortest first.

    Only subformulas and falsum can help, since no rule here takes a built formula apart for gain.
    """
    candidates = dict.fromkeys(subformulas([FALSUM, *sequent.formulas]))

    def extended(derived: Derived) -> Iterator[Derived]:
        known = {*sequent.premises, *derived}
        wanted = candidates if len(derived) + 1 < most else [sequent.conclusion]
        for formula in sorted(consequences(known, wanted).keys() - known):
            if formula == sequent.conclusion:
                yield (*derived, formula)
            else:
                yield from extended((*derived, formula))

    found = sorted(extended(()), key=len)
    return [derived for derived in found if not _has_idle_step(derived, set(found))]


def needed_rules(sequent: Sequent, found: Sequence[Derived]) -> list[str]:
    """The rules without which none of the derivations `found` would stand."""
    steps = [inferred_rules(sequent.premises, derived) for derived in found]
    return [rule for rule in BOXLESS if all({rule} in rules for rules in steps)]


def _has_idle_step(derived: Derived, found: set[Derived]) -> bool:
    return any(derived[:at] + derived[at + 1 :] in found for at in range(len(derived) - 1))
