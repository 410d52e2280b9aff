"""Propositional formulas and their public text."""

from __future__ import annotations

import functools
import string
from collections.abc import Iterable, Mapping
from typing import Any

from natded.errors import InputError, LimitError

NOT, AND, OR, IMPLIES = "~", "&", "v", ">"
ARITY = {NOT: 1, AND: 2, OR: 2, IMPLIES: 2}
# What each connective means, as a disjunction: the whole has the first value exactly when the
# left part has the second or the right part has the third. A negation's one part is both.
MEANINGS = {
    NOT: (True, False, False),
    AND: (False, False, False),
    OR: (True, True, True),
    IMPLIES: (True, False, True),
}
MAX_NESTING = 200
MAX_TOKENS = 20_000

SYMBOLS = frozenset([*ARITY, "(", ")", "F"])
_KEYWORDS = frozenset(["SEQ", "PRF"])
_CACHED_CHARACTERS = 200


class Formula(str):
    """A formula, equal to its own public text.

    Being a string makes hashing, comparing and printing cheap, with no table
    of ids to bound or to keep in step between processes.

    Attributes:
      op: The main connective, or "" for an atom and for falsum.
      parts: The immediate subformulas.
    """

    __slots__ = ("op", "parts")
    op: str
    parts: tuple[Formula, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return (compound, (self.op, *self.parts)) if self.op else (atom, (str(self),))


class Iff(Formula):
    """Two implications that someone wrote as one biconditional. Only drawings tell it apart."""

    __slots__ = ()


def atom(name: str) -> Formula:
    formula = Formula(name)
    formula.op, formula.parts = "", ()
    return formula


def compound(op: str, *parts: Formula) -> Formula:
    formula = Formula(f"( ~ {parts[0]} )" if op == NOT else f"( {parts[0]} {op} {parts[1]} )")
    formula.op, formula.parts = op, parts
    return formula


FALSUM = atom("F")
# In a prompt F is falsum, so the letter F that people type is held under this name.
LETTER_F = "F_"
_LETTERS = {letter: atom(letter) for letter in string.ascii_uppercase}


def parse_formula(text: str) -> Formula:
    """Reads one fully bracketed formula."""
    return _parse_cached(text) if len(text) <= _CACHED_CHARACTERS else _parse(text)


def _parse(text: str) -> Formula:
    tokens = text.split()
    if len(tokens) > MAX_TOKENS:
        raise LimitError(f"a formula has more than {MAX_TOKENS:,} tokens")
    items: list[Any] = []
    outer: list[list[Any]] = []
    for token in tokens:
        if token == "(":
            outer.append(items)
            items = []
            if len(outer) > MAX_NESTING:
                raise LimitError(f"a formula is nested more than {MAX_NESTING} deep")
        elif token == ")":
            if not outer:
                raise InputError("a ')' closes nothing")
            closed = _bracketed(items)
            items = outer.pop()
            items.append(closed)
        elif token in ARITY:
            items.append(token)
        elif token.isidentifier() and token not in _KEYWORDS:
            items.append(_LETTERS.get(token) or atom(token))
        else:
            raise InputError(f"{token[:40]!r} is not an atom, a connective or a bracket")
    if outer:
        raise InputError("a '(' is never closed")
    if not items:
        raise InputError("a formula is missing")
    if len(items) > 1 or not isinstance(items[0], Formula):
        raise InputError(f"{' '.join(items)[:60]!r} is not one formula in brackets")
    return items[0]


_parse_cached = functools.lru_cache(maxsize=1 << 16)(_parse)


def _bracketed(items: list[Any]) -> Formula:
    if len(items) == 3:
        left, op, right = items
        if ARITY.get(op) == 2 and type(left) is Formula and type(right) is Formula:
            return compound(op, left, right)
    elif len(items) == 2 and items[0] == NOT and type(items[1]) is Formula:
        return compound(NOT, items[1])
    raise InputError(f"'( {' '.join(items)[:60]} )' is neither '( ~ A )' nor '( A op B )'")


def atoms(formulas: Iterable[Formula]) -> list[str]:
    """The atoms in order of first occurrence. Falsum is not one."""
    return [token for token in dict.fromkeys(" ".join(formulas).split()) if token not in SYMBOLS]


def subformulas(formulas: Iterable[Formula]) -> list[Formula]:
    """Each distinct subformula once, parts before wholes."""
    found: dict[Formula, None] = {}

    def visit(formula: Formula) -> None:
        if formula not in found:
            for part in formula.parts:
                visit(part)
            found[formula] = None

    for formula in formulas:
        visit(formula)
    return list(found)


def substitute(formula: Formula, values: Mapping[str, Formula]) -> Formula:
    """Replaces atoms, all at once. Those that `values` lacks stay."""
    if not formula.op:
        return values.get(formula, formula)
    return compound(formula.op, *[substitute(part, values) for part in formula.parts])


def match(pattern: Formula, formula: Formula, values: dict[str, Formula]) -> bool:
    """Whether `formula` is an instance of `pattern`, extending `values` to make it so."""
    if not pattern.op:
        return formula == (FALSUM if pattern == FALSUM else values.setdefault(pattern, formula))
    if pattern.op != formula.op:
        return False
    return match(pattern.parts[0], formula.parts[0], values) and (
        pattern.op == NOT or match(pattern.parts[1], formula.parts[1], values)
    )


def size(formula: Formula) -> int:
    """The number of atoms and connectives."""
    return formula.count(" ") + 1 - 2 * formula.count("(")
