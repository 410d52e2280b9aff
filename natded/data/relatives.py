"""Telling whether a theorem would leak from one split into another.

Two theorems are relatives if one is the other with premises added, up to atom names and premise
order. `P & Q |- P` and `R, S & R |- S` are. A proof of the first is a proof of the second.
"""

import collections
from collections.abc import Iterable

from natded.data.exclusion import Exclusion
from natded.data.keys import spell
from natded.logic.sequent import Sequent, parse_prompt


class Relatives:
    """A growing set of theorems, searched in both directions."""

    def __init__(self, theorems: Iterable[Sequent] = ()) -> None:
        self._paths = Exclusion()
        # For each trait, the prompt and all the traits of each theorem that has it.
        self._having: dict[int, list[tuple[str, tuple[int, ...]]]] = collections.defaultdict(list)
        for theorem in theorems:
            self.add(theorem)

    def __bool__(self) -> bool:
        return bool(self._having)

    def add(self, theorem: Sequent) -> None:
        self._paths.add(theorem)
        traits = _traits(theorem)
        entry = theorem.prompt, tuple(traits)
        for trait in traits:
            self._having[trait].append(entry)

    def include(self, sequent: Sequent, *, itself: bool = True) -> bool:
        """Whether some member is a relative of `sequent`. With `itself`, an equal one counts."""
        if self._paths.matches(sequent, itself=itself):
            return True
        traits = _traits(sequent)
        fewest = min((self._having.get(trait, []) for trait in traits), key=len)
        larger = [prompt for prompt, theirs in fewest if traits.issubset(theirs)]
        alone = Exclusion([sequent] if larger else [])
        return any(alone.matches(parse_prompt(prompt), itself=False) for prompt in larger)


def _traits(sequent: Sequent) -> set[int]:
    """The conclusion, alone and with each premise. Adding premises takes no trait away."""
    conclusion, names = spell(sequent.conclusion)
    premises = (spell(premise, names)[0] for premise in sequent.premises)
    return {hash((conclusion, premise)) for premise in ("", *premises)}
