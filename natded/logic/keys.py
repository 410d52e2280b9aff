"""Theorem keys: equal exactly when sequents differ in atom names and premise order alone."""

from natded.logic.formula import Formula
from natded.logic.sequent import Sequent

_Names = dict[str, str]
_FIXED = {symbol: symbol for symbol in "()~&v>F"}


def theorem_key(sequent: Sequent) -> str:
    """The conclusion and then the set of premises, with atoms numbered as they occur.

    The next premise is always the one that spells smallest so far. Only ties
    branch, and branches that leave the same problem are merged.
    """
    names = dict(_FIXED)
    spelt = [_spell(sequent.conclusion, names)]
    branches = [(names, list(dict.fromkeys(sequent.premises)))]
    while branches[0][1]:
        options = [
            (*_try(premise, names), premise, rest) for names, rest in branches for premise in rest
        ]
        best = min(option[0] for option in options)
        spelt.append(best[1])
        branches = [
            (names, [other for other in rest if other is not premise])
            for rank, names, premise, rest in options
            if rank == best
        ]
        if len(branches) > 1:
            branches = list({_remainder(*branch): branch for branch in branches}.values())
    return ",".join(spelt)


def _spell(formula: Formula, names: _Names) -> str:
    """Numbers the atoms of `formula`, adding new ones to `names`."""
    return "".join(
        [
            names.get(token) or names.setdefault(token, f"p{len(names) - len(_FIXED)}")
            for token in formula.split()
        ]
    )


def _try(premise: Formula, names: _Names) -> tuple[tuple[int, str], _Names]:
    extended = dict(names)
    text = _spell(premise, extended)
    return (len(extended), text), extended


def _remainder(names: _Names, premises: list[Formula]) -> tuple[str, ...]:
    """A spelling of the premises left. Branches that share one are alike."""
    ordered = sorted(premises, key=lambda premise: _try(premise, names)[0])
    extended = dict(names)
    return tuple(_spell(premise, extended) for premise in ordered)
