"""Theorems that must stay out of training, held as hashes so that they need not be shipped.

A theorem is stored as a path: its conclusion, then one premise after another, with atoms
numbered as they occur. For `P > Q, P |- Q` these texts are hashed:

    p0        p0 (p1>p0)        p0 (p1>p0) p1        p0 (p1>p0) p1 END

A sequent is excluded if some of its premises, in some order, walk such a path to its end.
Nearly every sequent leaves all paths within a step or two.
"""

from collections.abc import Iterable, Iterator

from natded.data.keys import Names, short_hash, spell
from natded.logic.formula import Formula, atoms
from natded.logic.sequent import Sequent

# A path holds at most this many premises. A shorter path excludes more, which is safe.
_LONGEST_PATH = 64
# A sequent counts as excluded once this many premises have been tried without an answer.
_MOST_TRIES = 50_000


class Exclusion:
    """Matches its theorems under any renaming or premise order, and with premises added.

    Add valid sequents only. `|- P` would match every theorem that concludes an atom.
    """

    def __init__(self, theorems: Iterable[Sequent] = (), hashes: Iterable[str] = ()) -> None:
        self.hashes = set(hashes)
        for theorem in theorems:
            self.add(theorem)

    def add(self, theorem: Sequent) -> None:
        place, names = _step("", theorem.conclusion, None)
        self.hashes.add(place)
        for premise in _most_telling_first(theorem):
            place, names = _step(place, premise, names)
            self.hashes.add(place)
        self.hashes.add(_end(place))

    def matches(self, sequent: Sequent, *, itself: bool = True) -> bool:
        """Without `itself`, only a theorem with fewer premises than `sequent` counts."""
        place, names = _step("", sequent.conclusion, None)
        premises = tuple(dict.fromkeys(sequent.premises))
        walks = [(place, names, 0)] if place in self.hashes else []
        tries = 0
        while walks and tries < _MOST_TRIES:
            place, names, walked = walks.pop()
            if _end(place) in self.hashes and (itself or walked < len(premises)):
                return True
            # No path repeats a premise, so those already walked lead nowhere.
            steps = (_step(place, premise, names) for premise in premises)
            walks += [(*step, walked + 1) for step in steps if step[0] in self.hashes]
            tries += len(premises)
        return bool(walks)

    @property
    def text(self) -> str:
        """The hashes, one per line."""
        return "".join(f"{line}\n" for line in sorted(self.hashes))


def _step(place: str, formula: Formula, names: Names | None) -> tuple[str, Names]:
    text, names = spell(formula, names)
    return short_hash(f"{place} {text}"), names


def _end(place: str) -> str:
    return short_hash(f"{place} END")


def _most_telling_first(theorem: Sequent) -> Iterator[Formula]:
    """A long premise that shares atoms with the path so far is the hardest to match by chance."""
    named = set(atoms([theorem.conclusion]))
    waiting = {premise: set(atoms([premise])) for premise in theorem.premises}
    for _ in range(min(len(waiting), _LONGEST_PATH)):
        premise = max(waiting, key=lambda p: (len(waiting[p] & named), p.count(" ")))
        named |= waiting.pop(premise)
        yield premise
