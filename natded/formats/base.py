"""What a one-pass format is, and what the two textual ones share."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from natded.errors import LimitError
from natded.logic.formula import atoms
from natded.logic.proof import Proof
from natded.logic.sequent import Sequent

PAD, END = 0, 1
# A token as text, and the number from 1 of the proof line that it belongs to, if any.
Word = tuple[str, int | None]
_ATOMS = (*"PQRSTUWXYZ", *(f"P{i}" for i in range(1, 17)))


class Format(Protocol):
    """A proof as one sequence of tokens, closed by `END`. policies/registry.py lists them."""

    vocabulary_size: int

    def encode_prompt(self, sequent: Sequent) -> list[int]:
        """Raises LimitError for a theorem that the format cannot hold."""

    def encode_proof(self, sequent: Sequent, proof: Proof) -> list[int]:
        """Raises LimitError for a proof that the format cannot hold."""

    def decode(self, sequent: Sequent, tokens: Sequence[int]) -> Proof | str:
        """An attempt's unchecked lines, or its public text. Raises ProofError if it has none."""

    def spell(self, sequent: Sequent, token: int) -> str:
        """A token as text."""

    def lines(self, sequent: Sequent, tokens: Sequence[int]) -> list[int | None]:
        """For each token of an attempt, the number of the line that it helps to write."""


class Vocabulary:
    """Words as ids, with each theorem's atoms renamed by first occurrence."""

    def __init__(self, words: Iterable[str], atom_count: int) -> None:
        self.atoms = _ATOMS[:atom_count]
        shared = ("<pad>", "QED", "THM", ",", "SEQ", "PRF", *"()~&v>F|:;", *self.atoms)
        self.words = tuple(dict.fromkeys([*shared, *words]))
        self.ids = {word: i for i, word in enumerate(self.words)}

    def formula_ids(self, sequent: Sequent) -> dict[str, int]:
        """The id of each symbol that a formula in a proof of `sequent` may hold."""
        ids = {symbol: self.ids[symbol] for symbol in "()~&v>F"}
        return ids | {name: self.ids[ours] for ours, name in self.atom_names(sequent).items()}

    def atom_names(self, sequent: Sequent) -> dict[str, str]:
        """Our atoms to the theorem's. Those it has no use for get names that it lacks."""
        names = atoms(sequent.formulas)
        if len(names) > len(self.atoms):
            raise LimitError(f"it has {len(names)} atoms, and the model takes {len(self.atoms)}")
        spare = (name for name in _ATOMS if name not in names)
        return dict(zip(self.atoms, itertools.chain(names, spare), strict=False))

    def prompt(self, formulas: Sequence[list[int]]) -> list[int]:
        """The prompt around encoded premises and an encoded conclusion."""
        *premises, conclusion = formulas
        listed = [token for premise in premises for token in (self.ids[","], *premise)][1:]
        return [self.ids["THM"], *listed, self.ids["SEQ"], *conclusion, self.ids["PRF"]]

    def spell(self, sequent: Sequent, token: int) -> str:
        word = self.words[token]
        return self.atom_names(sequent).get(word, word)

    def read(self, tokens: Iterable[int]) -> Iterator[str]:
        return map(self.words.__getitem__, tokens)


def look_up(ids: dict[str, int], words: Iterable[str]) -> list[int]:
    try:
        return [ids[word] for word in words]
    except KeyError as error:
        raise LimitError(f"the format has no token for {error}") from None
