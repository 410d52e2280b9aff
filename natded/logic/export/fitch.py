"""Fitch boxes in plain text."""

from collections.abc import Iterable, Iterator

from natded.logic.export import Named
from natded.logic.export.drawing import draw_proof, pretty_sequent


def document(proofs: Iterable[Named]) -> Iterator[str]:
    for name, sequent, proof in proofs:
        yield from (name, pretty_sequent(sequent), "", draw_proof(sequent, proof), "")
