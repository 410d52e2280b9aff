"""Lean 4 terms with one `have` for each line and each box, so that Lean checks our very steps."""

from collections.abc import Iterable, Iterator

from natded.logic.calculus import ASSUMPTION, RULES
from natded.logic.export import Named
from natded.logic.export.drawing import Signs, as_typed, pretty
from natded.logic.formula import atoms
from natded.logic.proof import are_open, boxes_of

# An atom with one of these names would hide Lean's own, which then need `_root_.` before them.
_USED_NAMES = {"And", "Or", "False", "Classical"}
# No atom can hold a subscript, so none can hide a line.
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def document(proofs: Iterable[Named]) -> Iterator[str]:
    yield "set_option autoImplicit false"
    yield "set_option linter.unusedVariables false"
    yield "set_option maxRecDepth 100000"
    for number, named in enumerate(proofs, 1):
        yield from ("", f"-- {named.name}", *_theorem(number, named))


def _theorem(number: int, named: Named) -> Iterator[str]:
    _, (premises, conclusion), proof = named
    names = [as_typed(name) for name in atoms(line.formula for line in proof)]
    root = "_root_." * bool(_USED_NAMES.intersection(names))
    signs = Signs(falsum=f"{root}False", atom=_atom)
    yield f"theorem proof_{number}" + f" ({' '.join(map(_atom, names))} : Prop)" * bool(names)
    for at, premise in enumerate(premises):
        yield f"    ({_label('h', at)} : {pretty(premise, signs)})"
    yield f"    : {pretty(conclusion, signs)} :="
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
    yield f"  {_label('h', latest[()])}"


def _label(letter: str, index: int) -> str:
    return f"{letter}{index + 1}".translate(_SUBSCRIPTS)


def _atom(name: str) -> str:
    """Any name but a plain letter is quoted, since it may be a keyword."""
    return name if len(name) == 1 and name.isascii() and name.isalpha() else f"«{name}»"
