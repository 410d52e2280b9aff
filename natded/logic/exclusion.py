"""Theorems that must stay out of training, held as hashes."""

import hashlib
import itertools
from collections.abc import Iterable
from typing import NamedTuple

from natded.logic.formula import Formula
from natded.logic.keys import theorem_key
from natded.logic.sequent import Sequent


class Exclusion(NamedTuple):
    """Matches its theorems under any renaming or premise order, and with premises added.

    Beside each theorem's key, `hashes` holds its conclusion alone and its
    conclusion with each single premise. Those rule out nearly all sequents
    before any subset of their premises is tried.
    """

    hashes: frozenset[str] = frozenset()

    def including(self, sequents: Iterable[Sequent]) -> "Exclusion":
        hashes = set(self.hashes)
        for premises, conclusion in sequents:
            hashes.add(_hash("theorem", premises, conclusion))
            hashes.add(_hash("part", (), conclusion))
            hashes.update(_hash("part", (premise,), conclusion) for premise in premises)
        return Exclusion(frozenset(hashes))

    def matches(self, sequent: Sequent) -> bool:
        premises, conclusion = sequent
        if _hash("part", (), conclusion) not in self.hashes:
            return False
        suspects = [p for p in premises if _hash("part", (p,), conclusion) in self.hashes]
        return any(
            _hash("theorem", subset, conclusion) in self.hashes
            for count in range(len(suspects) + 1)
            for subset in itertools.combinations(suspects, count)
        )

    @property
    def text(self) -> str:
        """The hashes, one per line."""
        return "".join(f"{line}\n" for line in sorted(self.hashes))


def _hash(role: str, premises: tuple[Formula, ...], conclusion: Formula) -> str:
    key = theorem_key(Sequent(premises, conclusion))
    return hashlib.blake2b(f"{role} {key}".encode(), digest_size=8).hexdigest()
