"""Proofs and countermodels, drawn as text."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from natded.logic import kripke
from natded.logic.calculus import ASSUMPTION, RULES
from natded.logic.formula import AND, FALSUM, IMPLIES, LETTER_F, NOT, OR, Formula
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
    left = pretty(formula.parts[0], signs, inner=True)
    right = pretty(formula.parts[1], signs, inner=True)
    return f"({left} {sign} {right})" if inner else f"{left} {sign} {right}"


def pretty_sequent(sequent: Sequent, signs: Signs = _USUAL) -> str:
    *premises, conclusion = (pretty(formula, signs) for formula in sequent.formulas)
    return f"{', '.join(premises)} {signs.turnstile} {conclusion}".strip()


def justification(line: Line) -> str:
    """The rule, the lines that it cites, and its boxes as ranges."""
    if line.rule not in RULES:
        return line.rule
    rule = RULES[line.rule]
    lines, boxes = rule.split([str(cite + 1) for cite in line.cites])
    return f"{rule.printed or line.rule} {', '.join([*lines, *map('-'.join, boxes)])}".strip()


def draw_proof(sequent: Sequent, proof: Proof) -> str:
    """Fitch boxes, with a rule under the premises and under each assumption."""
    digits, rows = len(str(len(proof))), []
    for number, line in enumerate(proof, 1):
        bars, opens = "│ " * line.depth, line.rule == ASSUMPTION
        if opens and number > 1 and proof[number - 2].depth >= line.depth:
            rows.append((f"{'':{digits}} {bars}", ""))
        rows.append((f"{number:{digits}} {bars}│ {pretty(line.formula)}", justification(line)))
        if opens or number == len(sequent.premises):
            rows.append((f"{'':{digits}} {bars}├───", ""))
    return _columns(rows)


def draw_countermodel(sequent: Sequent, valuation: Mapping[str, bool]) -> str:
    """The value of each atom, each premise and the conclusion."""
    rows = [(f"atom        {as_typed(name)}", truth) for name, truth in valuation.items()]
    rows += [(f"premise     {pretty(p)}", value(p, valuation)) for p in sequent.premises]
    rows += [(f"conclusion  {pretty(sequent.conclusion)}", value(sequent.conclusion, valuation))]
    return _columns([(text, str(truth).lower()) for text, truth in rows])


def draw_worlds(sequent: Sequent, worlds: kripke.Worlds) -> str:
    """Each world's true atoms and what it sees, and then the worlds that force each formula."""
    rows = []
    for at, world in enumerate(worlds):
        sees = f"sees {_listed(world['sees'])}" * bool(world["sees"])
        rows.append((f"world {at:<5} true: {_listed(map(as_typed, world['true']))}", sees))
    forced = kripke.forcing(worlds, sequent)
    roles = ["premise"] * len(sequent.premises) + ["conclusion"]
    for role, formula in zip(roles, sequent.formulas, strict=True):
        rows.append(
            (f"{role:11} {pretty(formula)}", f"forced at {_listed(sorted(forced[formula]))}")
        )
    return _columns(rows)


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items)) or "none"


def _columns(rows: list[tuple[str, str]]) -> str:
    width = min(max(len(left) for left, _ in rows), _WIDEST_COLUMN)
    return "\n".join(f"{left:{width}}   {right}".rstrip() for left, right in rows)
