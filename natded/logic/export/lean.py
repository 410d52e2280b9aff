"""Lean 4 terms with one `have` for each line and each box, so that Lean checks our very steps."""

from collections.abc import Iterable, Iterator

from natded.logic.drawing import Signs, as_typed, pretty
from natded.logic.export import Named
from natded.logic.formula import atoms
from natded.logic.rules import ASSUMPTION, RULES

# Each takes the cited lines, and then the cited boxes as functions.
_TERMS = {
    "R": "{0}",
    "ANDI": "{root}And.intro {0} {1}",
    "ANDE1": "{root}And.left {0}",
    "ANDE2": "{root}And.right {0}",
    "ORI1": "{root}Or.inl {0}",
    "ORI2": "{root}Or.inr {0}",
    "ORE": "{root}Or.elim {0} {1} {2}",
    "IMPI": "{0}",
    "IMPE": "{0} {1}",
    "NEGI": "{0}",
    "NEGE": "{1} {0}",
    "BOTE": "{root}False.elim {0}",
    "DN": "{root}Classical.byContradiction {0}",
}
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
    # For the top level and each open box, its latest line.
    latest = [len(premises) - 1]
    for at, (depth, formula, rule, cites) in list(enumerate(proof))[len(premises) :]:
        while len(latest) > depth + (rule != ASSUMPTION):
            yield f"{'  ' * len(latest)}{_label('h', latest.pop())})"
        stated = f"{_label('h', at)} : {pretty(formula, signs)}"
        if rule == ASSUMPTION:
            yield f"{'  ' * depth}have {_label('b', at)} := fun ({stated}) => ("
            latest.append(at)
            continue
        count = len(RULES[rule].lines)
        cited = [_label("h", c) for c in cites[:count]] + [_label("b", c) for c in cites[count::2]]
        yield f"{'  ' * (depth + 1)}have {stated} := {_TERMS[rule].format(*cited, root=root)}"
        latest[-1] = at
    yield f"  {_label('h', latest[0])}"


def _label(letter: str, index: int) -> str:
    return f"{letter}{index + 1}".translate(_SUBSCRIPTS)


def _atom(name: str) -> str:
    """Any name but a plain letter is quoted, since it may be a keyword."""
    return name if len(name) == 1 and name.isascii() and name.isalpha() else f"«{name}»"
