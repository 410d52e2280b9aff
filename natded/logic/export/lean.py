"""Lean 4 terms with one `have` for each line and each box, so that Lean checks our very steps."""

from collections.abc import Iterable, Iterator

from natded.logic.calculus import ASSUMPTION, RULES
from natded.logic.export import Named
from natded.logic.export.drawing import Signs, as_typed, draw_countermodel, pretty, verdict_on
from natded.logic.formula import AND, NOT, OR, Formula, Iff, atoms
from natded.logic.proof import are_open, boxes_of

# An atom with one of these names would hide Lean's own, which then need `_root_.` before them.
_USED_NAMES = {"And", "Or", "Iff", "False", "Classical"}
# No atom can hold a subscript, so none can hide a line.
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def document(answers: Iterable[Named]) -> Iterator[str]:
    yield "set_option autoImplicit false"
    yield "set_option linter.unusedVariables false"
    yield "set_option maxRecDepth 100000"
    for number, named in enumerate(answers, 1):
        yield from ("", f"-- {named.name}")
        if (refuting := named.countermodel) is None:
            yield from _theorem(number, named)
        else:
            drawn = draw_countermodel(named.sequent, refuting).splitlines()
            yield from (f"-- {line}" for line in (verdict_on(refuting), *drawn))


def _theorem(number: int, named: Named) -> Iterator[str]:
    _, (premises, conclusion), proof, _ = named
    names = [as_typed(name) for name in atoms(line.formula for line in proof)]
    root = "_root_." * bool(_USED_NAMES.intersection(names))
    signs = Signs(falsum=f"{root}False", atom=_atom)
    yield f"theorem proof_{number}" + f" ({' '.join(map(_atom, names))} : Prop)" * bool(names)
    for at, premise in enumerate(premises):
        yield f"    ({_label('h', at)} : {pretty(premise, signs)})"
    yield f"    : {pretty(conclusion, signs)} :="
    for at, premise in enumerate(premises):
        if _has_iff(premise):
            label, spelt_out = _label("h", at), pretty(proof[at].formula, signs)
            yield f"  have {label} : {spelt_out} := {_converted(premise, label, root, unfold=True)}"
    boxes = list(boxes_of(proof))
    # The latest line directly inside each box. A box is a function that returns its last.
    latest = {around: at for at, around in enumerate(boxes)}
    for at, (depth, formula, name, cites) in list(enumerate(proof))[len(premises) :]:
        above = boxes[at - 1] if at else ()
        while not are_open(above, boxes[at]):
            yield f"{'  ' * (len(above) + 1)}{_label('h', latest[above])})"
            above = above[:-1]
        stated = f"{_label('h', at)} : {pretty(formula, signs)}"
        if name == ASSUMPTION:
            yield f"{'  ' * depth}have {_label('b', at)} := fun ({stated}) => ("
            continue
        lines, cited_boxes = RULES[name].split(cites)
        cited = [_label("h", c) for c in lines] + [_label("b", start) for start, _ in cited_boxes]
        yield f"{'  ' * (depth + 1)}have {stated} := {RULES[name].lean.format(*cited, root=root)}"
    yield f"  {_converted(conclusion, _label('h', latest[()]), root, unfold=False)}"


def _has_iff(formula: Formula) -> bool:
    return isinstance(formula, Iff) or any(map(_has_iff, formula.parts))


def _converted(formula: Formula, term: str, root: str, *, unfold: bool) -> str:
    """The proof holds each biconditional as two implications, which Lean takes for another type.

    Given a `term` of the user's formula, this `unfold`s it to one of the proof's. Or the reverse.
    """
    if not _has_iff(formula):
        return term

    def part(at: int, term: str, unfold: bool = unfold) -> str:
        return _converted(formula.parts[at], term, root, unfold=unfold)

    if formula.op == AND:
        is_iff = isinstance(formula, Iff)
        left, right = ("Iff.mp", "Iff.mpr") if is_iff and unfold else ("And.left", "And.right")
        both = f"{root}{'Iff' if is_iff and not unfold else 'And'}.intro"
        body = f"{both} {part(0, f'({root}{left} x₀)')} {part(1, f'({root}{right} x₀)')}"
    elif formula.op == OR:
        cases = (
            f"(fun x₁ => {root}Or.{side} {part(at, 'x₁')})"
            for at, side in enumerate(("inl", "inr"))
        )
        body = f"{root}Or.elim x₀ {' '.join(cases)}"
    else:
        applied = f"(x₀ {part(0, 'x₁', not unfold)})"
        body = f"fun x₁ => {applied if formula.op == NOT else part(1, applied)}"
    return f"(have x₀ := {term}; {body})"


def _label(letter: str, index: int) -> str:
    return f"{letter}{index + 1}".translate(_SUBSCRIPTS)


def _atom(name: str) -> str:
    """Any name but a plain letter is quoted, since it may be a keyword."""
    return name if len(name) == 1 and name.isascii() and name.isalpha() else f"«{name}»"
