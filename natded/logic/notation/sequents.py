# ruff: noqa: RUF001
"""Sequents as people type them. docs/logic.md lists the spellings.

An answer to another sequent than the one meant is the worst fault here. So text with two likely
readings is refused, and the message says how to write each.
"""

import functools
import re
import unicodedata

import lark

from natded.errors import InputError, LimitError
from natded.logic.formula import (
    AND,
    FALSUM,
    IMPLIES,
    LETTER_F,
    MAX_TOKENS,
    NOT,
    OR,
    Formula,
    atom,
    atoms,
    compound,
    substitute,
)
from natded.logic.sequent import Sequent, parse_prompt

MAX_CHARACTERS = 200_000


def _latex(*commands: str) -> str:
    return rf"\\(?:{'|'.join(commands)})(?![A-Za-z])"


def _word(word: str) -> str:
    return rf"(?<!\w)(?i:{word})(?!\w)"


# The turnstiles that may end an argument whose premises stand on lines of their own.
THEREFORE = rf"∴|(?<!\\)\/(?!\\)|{_word('therefore')}|{_latex('therefore')}"
TURNSTILE = rf":\|-:|(?<!_)\|[-=]|[⊢⊦⊨]|{_latex('vdash')}|{THEREFORE}"
_DOUBLE_ARROW = rf"(?<![<=])==?>|⇒|{_latex('Rightarrow', 'implies')}"
_SINGLE_ARROW = rf"(?<![<=-])-?-?>|[→⟶⊃]|{_latex('to', 'rightarrow', 'supset')}"
_IFF = rf"<--?>|<=>|[↔⟷⇔≡]|{_latex('leftrightarrow', 'iff', 'equiv')}"
_NOT = rf"[~¬∼!]|-(?!-?>)|{_latex('neg', 'lnot', 'sim')}|not(?!\w)"
_FALSUM = rf"[⊥#]|_\|_|{_latex('bot')}|{_word('false')}"
_TRUTH = rf"⊤|{_latex('top')}|{_word('true')}"

_LETTER = r"(?!v)[^\W\d_]\d*"
_OPERATOR_WORD = r"(?:and|or|v|(?i:therefore))(?!\w)"
_OPERAND = rf"\s*(?:[(\[{{]|{_NOT}|{_FALSUM}|{_TRUTH}|(?!{_OPERATOR_WORD})\w)"
# What follows a `v` that means "or" inside a word: one-letter atoms joined by more of them.
_JOINED = rf"(?:{_LETTER}v)*(?:{_LETTER}(?!\w)|(?!\w)(?={_OPERAND})|(?=_\|_))"

_GRAMMAR = rf"""
    start: [premises] _TURNSTILE iff | iff
    premises: iff (_SEPARATOR iff)* _SEPARATOR? | "{{" (iff (_SEPARATOR iff)+)? "}}"
    ?iff: implies | implies _IFF iff -> both_ways
    ?implies: or | or IMPLIES implies -> binary
    ?or: and | or OR and -> binary
    ?and: unary | and AND unary -> binary
    ?unary: _NOT unary -> negation | FALSUM -> constant | TRUTH -> constant | ATOM -> name
          | "(" iff ")" | "[" iff "]" | "{{" iff "}}"

    _TURNSTILE.3: /\|[-=]|{TURNSTILE}/
    _SEPARATOR: /[,;]/
    _IFF.2: /{_IFF}/
    IMPLIES.2: /{_DOUBLE_ARROW}|{_SINGLE_ARROW}/
    OR.2: /\|\|?|∨|\\\/|{_latex("lor", "vee")}|or(?!\w)|v(?:(?!\w)|(?={_JOINED}))/
    AND.2: /&&?|[∧^·•⋅.]|\/\\|{_latex("land", "wedge")}|and(?!\w)/
    _NOT.2: /{_NOT}/
    FALSUM.2: /{_FALSUM}/
    TRUTH.2: /{_TRUTH}/
    ATOM: /{_LETTER}(?=v{_JOINED})|(?!{_OPERATOR_WORD})[^\W\d_]\w*/
    %ignore /\s+/
"""

_USUAL = r"(?i:not)?(?i:[abcpqr])_?\d*"
# One word that looks like atoms and connectives run together, other than by a plain `v`.
_RUN_TOGETHER = (
    rf"(?!(?:{_LETTER}v)+{_LETTER}(?!\w))(?:{_LETTER}(?:[vV]{_LETTER})+"
    rf"|{_USUAL}(?:(?i:v|and|or){_USUAL})+|(?=(?i:not)){_USUAL}|[A-Z](?:and|or)[A-Z]|not[A-Z])"
)
# Text that would parse, or nearly, as something that its writer may not mean.
_REFUSED = {
    r"\|--(?!>)": "may be a long turnstile or one before a negation; write '|-' or '|- ~'",
    r"\|\|-": "may be a turnstile or an or before a negation; write '|-' or 'v ~'",
    r"^\s*-\s": "may be a bullet or a negation; remove it, or write '~'",
    r"^\s*\w+\.\s": "may be a label or a conjunction; remove it, or write '&'",
    rf"(?<!\w){_RUN_TOGETHER}(?!\w)": "may be one atom or several; rename it, or add spaces",
    rf"[∀∃]|{_latex('forall', 'exists')}|(?<!\w)(?:[AEV][w-z])+[A-Z.]\w*": (
        "looks like a quantifier, and this logic has none"
    ),
}


def parse_typed(text: str) -> Sequent:
    """Reads a typed sequent, keeping the names of its atoms. `F` and `T` are letters."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the sequent has more than {MAX_CHARACTERS:,} characters")
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    for pattern, cause in _REFUSED.items():
        if found := re.search(pattern, text):
            raise InputError(f"column {found.start() + 1}: {found[0].strip()[:40]!r} {cause}")
    sequent = _parse(text)
    if not re.search(TURNSTILE, text):
        _check_bare_formula(text, sequent.conclusion)
    names = atoms(sequent.formulas)
    if reserved := [name for name in ("SEQ", "PRF") if name in names]:
        raise InputError(f"{reserved[0]} is a word of the file format: rename that atom")
    return parse_prompt(sequent.prompt)


def with_constants(sequent: Sequent) -> Sequent:
    """The other reading of a typed sequent, in which `F` is false and `T` is true."""
    values = {LETTER_F: FALSUM, "T": compound(NOT, FALSUM)}
    *premises, conclusion = (substitute(formula, values) for formula in sequent.formulas)
    return Sequent(tuple(premises), conclusion)


def _parse(text: str) -> Sequent:
    try:
        sequent = _parser().parse(text)
    except lark.UnexpectedInput as error:
        ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        at = len(text.rstrip()) if ended else error.pos_in_stream or 0
        found = "the sequent breaks off" if ended else f"{text[at : at + 12]!r} cannot stand here"
        raise InputError(f"column {at + 1}: {found}") from None
    assert isinstance(sequent, Sequent)
    return sequent


def _check_bare_formula(text: str, formula: Formula) -> None:
    if not formula.op:
        raise InputError(f"the lone word {text.strip()[:40]!r} is no sequent; put '|-' before it")
    if re.search(_SINGLE_ARROW, text) and (found := re.search(_DOUBLE_ARROW, text)):
        raise InputError(
            f"column {found.start() + 1}: {found[0]!r} may mean entails or implies;"
            " write '|-' or '->'"
        )


def _join(op: str, *parts: Formula) -> Formula:
    # Each iff doubles its sides, so the size is checked before the formula is built.
    if sum(part.count(" ") for part in parts) > MAX_TOKENS:
        raise LimitError(f"a formula has more than {MAX_TOKENS:,} tokens")
    return compound(op, *parts)


@lark.v_args(inline=True)
class _Builder(lark.Transformer[lark.Token, Sequent]):
    """Builds a sequent as it is parsed. Each method is named after a rule of the grammar."""

    def start(self, *sides: Formula) -> Sequent:
        return Sequent(tuple(sides[0] or ()) if len(sides) > 1 else (), sides[-1])  # type: ignore[arg-type]

    def premises(self, *formulas: Formula) -> tuple[Formula, ...]:
        return formulas

    def both_ways(self, left: Formula, right: Formula) -> Formula:
        return _join(AND, _join(IMPLIES, left, right), _join(IMPLIES, right, left))

    def binary(self, left: Formula, sign: lark.Token, right: Formula) -> Formula:
        return _join({"IMPLIES": IMPLIES, "OR": OR, "AND": AND}[sign.type], left, right)

    def negation(self, formula: Formula) -> Formula:
        return _join(NOT, formula)

    def constant(self, token: lark.Token) -> Formula:
        return FALSUM if token.type == "FALSUM" else _join(NOT, FALSUM)

    def name(self, token: lark.Token) -> Formula:
        if token == LETTER_F:
            raise InputError(f"{LETTER_F} is how a prompt holds the letter F: write F")
        return atom(LETTER_F if token == FALSUM else str(token))


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", transformer=_Builder())
