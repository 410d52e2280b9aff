# ruff: noqa: RUF001
"""Sequents as people type them. docs/logic.md lists the spellings."""

import functools

import lark

from natded.errors import InputError, LimitError
from natded.logic.formula import (
    AND,
    FALSUM,
    IMPLIES,
    MAX_TOKENS,
    NOT,
    OR,
    Formula,
    atom,
    atoms,
    compound,
)
from natded.logic.sequent import Sequent, parse_prompt

MAX_CHARACTERS = 200_000

_LETTER = r"(?!v)[^\W\d_]\d*"
_OPERATOR_WORD = r"(?:and|or|v)(?!\w)"
_OPERAND = rf"\s*(?:[(\[~¬∼!⊥#]|[-−](?!>)|\\(?:neg|lnot|bot)|(?!{_OPERATOR_WORD})\w)"
# What follows a `v` that means "or" inside a word: one-letter atoms joined by more of them.
_JOINED = rf"(?:{_LETTER}v)*(?:{_LETTER}(?!\w)|(?!\w)(?={_OPERAND})|(?=_\|_))"

_GRAMMAR = rf"""
    start: [premises] _TURNSTILE iff | iff
    premises: iff (_SEPARATOR iff)*
    ?iff: implies | implies _IFF iff -> both_ways
    ?implies: or | or _IMPLIES implies -> implication
    ?or: and | or _OR and -> disjunction
    ?and: unary | and _AND unary -> conjunction
    ?unary: _NOT unary -> negation | FALSUM -> falsum | ATOM -> name
          | "(" iff ")" | "[" iff "]"

    _TURNSTILE.3: /\|-|[⊢∴⊨]|\\vdash/
    _SEPARATOR: /[,;]/
    _IFF.2: /<->|<=>|[↔⇔≡]|\\leftrightarrow/
    _IMPLIES.2: /->|=>|[>→⇒⊃]|\\to|\\rightarrow/
    _OR.2: /\|\|?|∨|\\\/|\\lor|\\vee|or(?!\w)|v(?:(?!\w)|(?={_JOINED}))/
    _AND.2: /&&?|[∧^·]|\/\\|\\land|\\wedge|and(?!\w)/
    _NOT.2: /[~¬∼−!]|-(?!>)|\\neg|\\lnot|not(?!\w)/
    FALSUM.2: /[⊥#]|_\|_|\\bot|False(?!\w)/
    ATOM: /{_LETTER}(?=v{_JOINED})|(?!{_OPERATOR_WORD})[^\W\d_]\w*/
    %ignore /\s+/
"""


def parse_typed(text: str) -> Sequent:
    """Reads a typed sequent, keeping the names of its atoms."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the sequent has more than {MAX_CHARACTERS:,} characters")
    try:
        sequent = _parser().parse(text)
    except lark.UnexpectedInput as error:
        ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        at = len(text.rstrip()) if ended else error.pos_in_stream or 0
        found = "the sequent breaks off" if ended else f"{text[at : at + 12]!r} cannot stand here"
        raise InputError(f"column {at + 1}: {found}") from None
    assert isinstance(sequent, Sequent)
    names = set(atoms(sequent.formulas))
    if reserved := sorted(names & {"SEQ", "PRF"}):
        raise InputError(f"{reserved[0]} is a word of the file format: rename that atom")
    if not names <= set("PQRS") and any(t.type == "ATOM" and t == "F" for t in _tokens(text)):
        raise InputError(
            "F is ambiguous beside atoms other than P, Q, R and S:"
            " write # or ⊥ for falsum, or another name, such as F1, for an atom"
        )
    return parse_prompt(sequent.prompt)


def _tokens(text: str) -> list[lark.Token]:
    return _parser().parse_interactive(text).exhaust_lexer() if "F" in text else []


def _join(op: str, *parts: Formula) -> Formula:
    # Each iff doubles its sides, so the size is checked before the formula is built.
    if sum(part.count(" ") for part in parts) > MAX_TOKENS:
        raise LimitError(f"a formula has more than {MAX_TOKENS:,} tokens")
    return compound(op, *parts)


@lark.v_args(inline=True)
class _Builder(lark.Transformer[lark.Token, Sequent]):
    def start(self, *sides: Formula) -> Sequent:
        return Sequent(tuple(sides[0] or ()) if len(sides) > 1 else (), sides[-1])  # type: ignore[arg-type]

    def premises(self, *formulas: Formula) -> tuple[Formula, ...]:
        return formulas

    def both_ways(self, left: Formula, right: Formula) -> Formula:
        return _join(AND, _join(IMPLIES, left, right), _join(IMPLIES, right, left))

    def implication(self, left: Formula, right: Formula) -> Formula:
        return _join(IMPLIES, left, right)

    def disjunction(self, left: Formula, right: Formula) -> Formula:
        return _join(OR, left, right)

    def conjunction(self, left: Formula, right: Formula) -> Formula:
        return _join(AND, left, right)

    def negation(self, formula: Formula) -> Formula:
        return _join(NOT, formula)

    def falsum(self, _: lark.Token) -> Formula:
        return FALSUM

    def name(self, token: lark.Token) -> Formula:
        return atom(str(token))


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", transformer=_Builder())
