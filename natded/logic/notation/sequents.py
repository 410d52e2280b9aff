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
    Iff,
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
TURNSTILE = rf":\|-:|(?<!_)\|[-=]|[⊢⊦⊨]|{_latex('vdash', 'vDash', 'models')}|{THEREFORE}"
_DOUBLE_ARROW = rf"(?<![<=])==?>|⇒|{_latex('Rightarrow', 'implies')}"
_SINGLE_ARROW = rf"(?<![<=-])-?-?>|[→⟶⊃]|{_latex('to', 'rightarrow', 'supset')}"
_IFF = rf"<--?>|<=>|[↔⟷⇔≡]|{_latex('leftrightarrow', 'Leftrightarrow', 'iff', 'equiv')}"
_NOT = rf"[~¬∼!]|-(?!-?>)|{_latex('neg', 'lnot', 'sim')}|not(?!\w)"
_FALSUM = rf"[⊥#]|_\|_|{_latex('bot')}|{_word('false')}"
_TRUTH = rf"⊤|{_latex('top')}|{_word('true')}"
_OR = rf"\|\|?|∨|\\\/|{_latex('lor', 'vee')}"
_AND = rf"&&?|[∧^·•⋅.]|\/\\|{_latex('land', 'wedge')}"
# The patterns of the connectives, for other readers.
SIGNS = {"not": _NOT, "and": _AND, "or": _OR, "iff": _IFF, "falsum": _FALSUM}
SIGNS["implies"] = f"{_DOUBLE_ARROW}|{_SINGLE_ARROW}"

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
    OR.2: /{_OR}|or(?!\w)|v(?:(?!\w)|(?={_JOINED}))/
    AND.2: /{_AND}|and(?!\w)/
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
    r"\t(?:op|herefore)\b|\neg\b": "may be LaTeX that lost its backslash; in JSON write two",
    r"^\s*-\s": "may be a bullet or a negation; remove it, or write '~'",
    r"^\s*\w+\.\s": "may be a label or a conjunction; remove it, or write '&'",
    rf"(?<!\w){_RUN_TOGETHER}(?!\w)": "may be one atom or several; rename it, or add spaces",
    rf"[∀∃]|{_latex('forall', 'exists')}|(?<!\w)(?:[AEV][w-z])+[A-Z.]\w*|\b(?:forall|exists) \w": (
        "looks like a quantifier, and those are outside this logic, which is propositional"
    ),
}


def parse_typed(text: str) -> Sequent:
    """Reads a typed sequent, keeping the names of its atoms. `F` and `T` are letters.

    Each biconditional in it is an `Iff`.
    """
    text = _normalised(text)
    sequent = _parse(text)
    if not re.search(TURNSTILE, text):
        _check_bare_formula(text, sequent.conclusion)
    return sequent


def parse_typed_formula(text: str) -> Formula:
    """Reads one formula, as `parse_typed` would."""
    text = _normalised(text)
    if found := re.search(TURNSTILE, text):
        raise InputError(f"column {found.start() + 1}: a formula has no {found[0]!r} in it")
    return _parse(text).conclusion


def is_ambiguous(text: str) -> bool:
    """Whether a text would be refused for having two readings, or a quantifier."""
    return any(re.search(pattern, text) for pattern in _REFUSED)


def with_constants(sequent: Sequent) -> Sequent:
    """The other reading of a typed sequent, in which `F` is false and `T` is true."""
    values = {LETTER_F: FALSUM, "T": compound(NOT, FALSUM)}
    *premises, conclusion = (substitute(formula, values) for formula in sequent.formulas)
    return Sequent(tuple(premises), conclusion)


def _normalised(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the sequent has more than {MAX_CHARACTERS:,} characters")
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    for pattern, cause in _REFUSED.items():
        if found := re.search(pattern, text):
            raise InputError(f"column {found.start() + 1}: {found[0].strip()[:40]!r} {cause}")
    return text


def _parse(text: str) -> Sequent:
    try:
        sequent = _parser().parse(text)
    except lark.UnexpectedInput as error:
        ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        at = len(text.rstrip()) if ended else error.pos_in_stream or 0
        found = "the sequent breaks off" if ended else f"{text[at : at + 12]!r} cannot stand here"
        raise InputError(f"column {at + 1}: {found}; {_advice(text[:at], text[at:])}") from None
    assert isinstance(sequent, Sequent)
    if reserved := [name for name in ("SEQ", "PRF") if name in atoms(sequent.formulas)]:
        raise InputError(f"{reserved[0]} is a word of the file format: rename that atom")
    parse_prompt(sequent.prompt)  # It must be within the limits of a prompt.
    return sequent


def _advice(before: str, rest: str) -> str:
    """Why the parser stopped between two texts, and a spelling that works."""
    unclosed = sum(map(before.count, "([{")) - sum(map(before.count, ")]}"))
    after_formula = bool(re.search(r"(?:[\w)\]}⊥⊤])\s*$", before[-40:]))
    after_formula &= not re.search(r"(?:\b(?:v|or|and|not)|\\\w+)\s*$", before[-40:])
    if re.search(r"\w$", before[-1:]) and re.match(r"\(\w+[,)]", rest):
        return "predicates are outside this logic, so write one atom, as in 'Pa'"
    if re.match(_OPERAND, rest) and after_formula:
        return "a connective or a comma is missing, as in 'p & q' or 'p, q |- r'"
    if rest and not re.match(rf"[,;)\]}}]|v|or|and|{TURNSTILE}|{'|'.join(SIGNS.values())}", rest):
        return "the signs are ~ & v -> <-> and |-, and an atom starts with a letter"
    if not after_formula:
        return "a formula is missing, as the q is in 'p & q'. For falsum write 'false'"
    if unclosed or rest[:1] in (")", "]", "}"):
        return "the brackets do not match, as they do in '(p & q) v r'"
    return "a sequent is its premises, one turnstile and one conclusion, as in 'p, q |- p & q'"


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
        both = _join(AND, _join(IMPLIES, left, right), _join(IMPLIES, right, left))
        iff = Iff(both)
        iff.op, iff.parts = both.op, both.parts
        return iff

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
