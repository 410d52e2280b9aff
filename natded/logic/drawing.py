"""Proofs and countermodels, drawn as text."""

from collections.abc import Mapping

from natded.logic.formula import AND, FALSUM, IMPLIES, NOT, OR, Formula
from natded.logic.proof import Proof
from natded.logic.rules import ASSUMPTION, RULES
from natded.logic.sequent import Sequent
from natded.logic.truth import value

_SIGNS = {AND: "∧", OR: "∨", IMPLIES: "→"}  # noqa: RUF001
_WIDEST_COLUMN = 72


def pretty(formula: Formula, *, inner: bool = False) -> str:
    """A formula in the usual signs, with brackets around inner binary connectives."""
    if not formula.op:
        return "⊥" if formula == FALSUM else str(formula)
    if formula.op == NOT:
        return "¬" + pretty(formula.parts[0], inner=True)
    left, right = pretty(formula.parts[0], inner=True), pretty(formula.parts[1], inner=True)
    text = f"{left} {_SIGNS[formula.op]} {right}"
    return f"({text})" if inner else text


def pretty_sequent(sequent: Sequent) -> str:
    return f"{', '.join(map(pretty, sequent.premises))} ⊢ {pretty(sequent.conclusion)}".strip()


def draw_proof(sequent: Sequent, proof: Proof) -> str:
    """Fitch boxes, with a rule under the premises and under each assumption."""
    digits, rows = len(str(len(proof))), []
    for number, (depth, formula, rule, cites) in enumerate(proof, 1):
        if rule == ASSUMPTION and number > 1 and proof[number - 2].depth >= depth:
            rows.append((f"{'':{digits}} {'│ ' * depth}", ""))
        count = len(RULES[rule].lines) if cites else 0
        cited = [str(cite + 1) for cite in cites[:count]]
        cited += [f"{cites[at] + 1}-{cites[at + 1] + 1}" for at in range(count, len(cites), 2)]
        line = f"{number:{digits}} {'│ ' * (depth + 1)}{pretty(formula)}"
        rows.append((line, f"{rule} {', '.join(cited)}"))
        if rule == ASSUMPTION or number == len(sequent.premises):
            rows.append((f"{'':{digits}} {'│ ' * depth}├───", ""))
    return _columns(rows)


def draw_countermodel(sequent: Sequent, valuation: Mapping[str, bool]) -> str:
    """The value of each atom, each premise and the conclusion."""
    rows = [(f"atom        {name}", truth) for name, truth in valuation.items()]
    rows += [(f"premise     {pretty(p)}", value(p, valuation)) for p in sequent.premises]
    rows += [(f"conclusion  {pretty(sequent.conclusion)}", value(sequent.conclusion, valuation))]
    return _columns([(text, str(truth).lower()) for text, truth in rows])


def _columns(rows: list[tuple[str, str]]) -> str:
    width = min(max(len(left) for left, _ in rows), _WIDEST_COLUMN)
    return "\n".join(f"{left:{width}}   {right}".rstrip() for left, right in rows)
