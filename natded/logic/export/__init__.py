"""Checked proofs as documents. Each writer takes `Named` proofs, and yields lines of text."""

from typing import NamedTuple

from natded.logic.proof import Proof
from natded.logic.sequent import Sequent


class Named(NamedTuple):
    """`name` is the user's own text, on one printable line."""

    name: str
    sequent: Sequent
    proof: Proof
