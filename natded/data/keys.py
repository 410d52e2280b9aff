"""Theorem keys, which ignore the names of atoms and the order of premises.

Both `P > Q, P |- Q` and `R, R > S |- S` have the key `p0,p1,(p1>p0)`: the conclusion and then
the premises, with atoms numbered as they occur.
"""

import collections
import hashlib

from natded.logic.formula import SYMBOLS, Formula, atoms
from natded.logic.sequent import Sequent

# What to write for each token: an atom's number, or else the symbol itself.
Names = dict[str, str]

_EXACT_PREMISES = 7
_REFINEMENTS = 6
_UNNUMBERED = {symbol: symbol for symbol in SYMBOLS}


def theorem_key(sequent: Sequent) -> str:
    """Equal for sequents that differ only in atom names and in the order or repeats of premises.

    With up to seven premises, no other sequent has the same key. With more, a very symmetric
    one may. That errs towards keeping theorems apart, and takes linear time.
    """
    sequent = sequent._replace(premises=tuple(dict.fromkeys(sequent.premises)))
    exact = len(sequent.premises) <= _EXACT_PREMISES
    return _smallest_spelling(sequent) if exact else _fingerprint(sequent)


def spell(formula: Formula, known: Names | None = None) -> tuple[str, Names]:
    """A formula with its atoms numbered, and the `known` names with its new atoms added."""
    names = dict(known or _UNNUMBERED)
    words = [
        names.get(token) or names.setdefault(token, f"p{len(names) - len(SYMBOLS)}")
        for token in formula.split()
    ]
    return "".join(words), names


def short_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def _smallest_spelling(sequent: Sequent) -> str:
    """The next premise is always the one that spells smallest so far. Only ties branch."""
    text, names = spell(sequent.conclusion)
    spelt, branches = [text], [(names, sequent.premises)]
    for _ in sequent.premises:
        options = []
        for names, premises in branches:
            for at, premise in enumerate(premises):
                text, extended = spell(premise, names)
                rest = premises[:at] + premises[at + 1 :]
                options.append(((len(extended), text), extended, rest))
        best = min(rank for rank, _, _ in options)
        spelt.append(best[1])
        branches = [(names, rest) for rank, names, rest in options if rank == best]
    return ",".join(spelt)


def _fingerprint(sequent: Sequent) -> str:
    """Colour refinement: each atom is recoloured by the formulas and places in which it stands."""
    colours = dict.fromkeys(atoms(sequent.formulas), "")
    roles = ["premise"] * len(sequent.premises) + ["conclusion"]
    shapes = [role + spell(f)[0] for role, f in zip(roles, sequent.formulas, strict=True)]
    contents = [atoms([formula]) for formula in sequent.formulas]
    for _ in range(_REFINEMENTS):
        shapes = [
            short_hash(" ".join([shape, *map(colours.__getitem__, names)]))
            for shape, names in zip(shapes, contents, strict=True)
        ]
        places = collections.defaultdict(list)
        for shape, names in zip(shapes, contents, strict=True):
            for at, name in enumerate(names):
                places[name].append(f"{shape}@{at}")
        colours = {name: short_hash(" ".join(sorted(found))) for name, found in places.items()}
    return short_hash(" ".join(sorted(shapes)))
