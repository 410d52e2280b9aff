"""Proofs and countermodels, drawn as text."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from natded.logic import kripke
from natded.logic.calculus import ASSUMPTION, RULES
from natded.logic.export import Countermodel
from natded.logic.formula import (
    AND,
    FALSUM,
    IMPLIES,
    LETTER_F,
    NOT,
    OR,
    Formula,
    Iff,
    atom,
    compound,
    subformulas,
)
from natded.logic.proof import Line, Proof
from natded.logic.sequent import Sequent
from natded.logic.truth import value

_WIDEST_COLUMN = 72


class Signs(NamedTuple):
    """How to write each connective, falsum, the turnstile and an atom."""

    negation: str = "¬"
    conjunction: str = "∧"
    disjunction: str = "∨"  # noqa: RUF001
    implication: str = "→"
    falsum: str = "⊥"
    turnstile: str = "⊢"
    atom: Callable[[str], str] = str
    biconditional: str = "↔"


_USUAL = Signs()


def as_typed(name: str) -> str:
    return "F" if name == LETTER_F else name


def pretty(formula: Formula, signs: Signs = _USUAL, *, inner: bool = False) -> str:
    """A formula with brackets around its inner binary connectives."""
    if not formula.op:
        return signs.falsum if formula == FALSUM else signs.atom(as_typed(formula))
    if formula.op == NOT:
        return signs.negation + pretty(formula.parts[0], signs, inner=True)
    sign = {AND: signs.conjunction, OR: signs.disjunction, IMPLIES: signs.implication}[formula.op]
    if isinstance(formula, Iff):
        formula, sign = formula.parts[0], signs.biconditional
    left, right = (pretty(part, signs, inner=True) for part in formula.parts)
    return f"({left} {sign} {right})" if inner else f"{left} {sign} {right}"


def pretty_sequent(sequent: Sequent, signs: Signs = _USUAL) -> str:
    *premises, conclusion = (pretty(formula, signs) for formula in sequent.formulas)
    return f"{', '.join(premises)} {signs.turnstile} {conclusion}".strip()


def in_users_terms(sequent: Sequent, proof: Proof) -> Proof:
    """The proof with a biconditional wherever the sequent, as it was typed, has one."""
    typed = {formula: formula for formula in subformulas(sequent.formulas)}

    def as_in_sequent(formula: Formula) -> Formula:
        if formula in typed or not formula.op:
            return typed.get(formula, formula)
        return compound(formula.op, *map(as_in_sequent, formula.parts))

    stated = {len(proof) - 1: sequent.conclusion} | dict(enumerate(sequent.premises))
    return tuple(
        line._replace(
            formula=stated[at] if stated.get(at) == line.formula else as_in_sequent(line.formula)
        )
        for at, line in enumerate(proof)
    )


def justification(proof: Proof, line: Line) -> str:
    """The rule, the lines that it cites, and its boxes as ranges."""
    if line.rule not in RULES:
        return line.rule
    rule = RULES[line.rule]
    name = rule.printed or line.rule
    cited = [proof[cite].formula for cite in line.cites[:1] if 0 <= cite < len(proof)]
    if name[0] == "∧" and isinstance(cited[0] if cited and name[1] == "E" else line.formula, Iff):
        name = name.replace("∧", "↔")
    lines, boxes = rule.split([str(cite + 1) for cite in line.cites])
    return f"{name} {', '.join([*lines, *map('-'.join, boxes)])}".strip()


def draw_proof(sequent: Sequent, proof: Proof) -> str:
    """Fitch boxes, with a rule under the premises and under each assumption."""
    proof = in_users_terms(sequent, proof)
    digits, rows = len(str(len(proof))), []
    for number, line in enumerate(proof, 1):
        bars, opens = "│ " * line.depth, line.rule == ASSUMPTION
        if opens and number > 1 and proof[number - 2].depth >= line.depth:
            rows.append((f"{'':{digits}} {bars}", ""))
        rows.append(
            (f"{number:{digits}} {bars}│ {pretty(line.formula)}", justification(proof, line))
        )
        if opens or number == len(sequent.premises):
            rows.append((f"{'':{digits}} {bars}├───", ""))
    return _columns(rows)


def draw_countermodel(sequent: Sequent, countermodel: Countermodel) -> str:
    rows = countermodel_rows(sequent, countermodel)
    return _columns([(f"{role:11} {subject}", remark) for role, subject, remark in rows])


def verdict_on(countermodel: Countermodel) -> str:
    logic = "" if isinstance(countermodel, Mapping) else " in intuitionistic logic"
    return f"Not valid{logic}. Countermodel:"


def countermodel_rows(
    sequent: Sequent, countermodel: Countermodel, signs: Signs = _USUAL
) -> list[tuple[str, str, str]]:
    """The model, and then what it makes of each premise and of the conclusion.

    A row is some words, some formulas and some more words.
    """
    roles = ["premise"] * len(sequent.premises) + ["conclusion"]
    stated = list(zip(roles, sequent.formulas, strict=True))
    if isinstance(countermodel, Mapping):
        stated = [("atom", atom(name)) for name in countermodel] + stated
        return [(r, pretty(f, signs), str(value(f, countermodel)).lower()) for r, f in stated]
    rows = []
    for at, world in enumerate(countermodel):
        true = ", ".join(pretty(atom(name), signs) for name in world["true"])
        sees = f"; it sees {_listed(world['sees'])}" * bool(world["sees"])
        rows.append((f"world {at}", true, ("true here" if true else "no atom is true here") + sees))
    forced = kripke.forcing(countermodel, sequent)
    return rows + [
        (r, pretty(f, signs), f"forced at {_listed(sorted(forced[f]))}") for r, f in stated
    ]


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items)) or "no world"


def _columns(rows: list[tuple[str, str]]) -> str:
    width = min(max(len(left) for left, _ in rows), _WIDEST_COLUMN)
    return "\n".join(f"{left:{width}}   {right}".rstrip() for left, right in rows)
