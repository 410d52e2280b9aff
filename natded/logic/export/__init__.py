"""Checked answers as documents. Each writer takes `Named` answers, and yields lines of text."""

from collections.abc import Mapping
from typing import NamedTuple

from natded.logic.kripke import Worlds
from natded.logic.proof import Proof
from natded.logic.sequent import Sequent

# A valuation, or a Kripke model.
Countermodel = Mapping[str, bool] | Worlds


class Named(NamedTuple):
    """A sequent with its proof, or else its countermodel.

    `name` is the user's own text, on one printable line.
    """

    name: str
    sequent: Sequent
    proof: Proof
    countermodel: Countermodel | None = None
