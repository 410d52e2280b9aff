"""Formulas as words in prefix order, and reading them back off an attempt."""

import collections
import functools
from collections.abc import Sequence

from natded.errors import InputError
from natded.formats.base import Vocabulary
from natded.logic.formula import ARITY, FALSUM, MAX_NESTING, Formula, atom, compound
from natded.logic.sequent import Sequent

# Decoded proofs are kept, and most of their formulas recur, so equal ones share one object.
_compound = functools.lru_cache(maxsize=1 << 16)(compound)


def rule_word(name: str) -> str:
    """`R` is also an atom, so that rule needs another word."""
    return "REIT" if name == "R" else name


def in_prefix(formula: Formula) -> list[str]:
    words = [formula.op or formula]
    for part in formula.parts:
        words += in_prefix(part)
    return words


class WordReader:
    """Takes words off the front of an attempt. Raises InputError where they make no sense.

    Attributes:
      words: Those that are left.
      leaves: The atom of the theorem, or falsum, that each word stands for.
    """

    def __init__(self, vocabulary: Vocabulary, sequent: Sequent, tokens: Sequence[int]) -> None:
        self.words = collections.deque(vocabulary.read(tokens))
        names = vocabulary.atom_names(sequent)
        self.leaves = {"F": FALSUM} | {ours: atom(name) for ours, name in names.items()}
        self._count = len(tokens)

    @property
    def place(self) -> int:
        """How many words have been read."""
        return self._count - len(self.words)

    def is_at(self, *words: str) -> bool:
        return bool(self.words) and self.words[0] in words

    def skip(self, word: str) -> bool:
        return self.is_at(word) and bool(self.words.popleft())

    def next(self) -> str:
        if not self.words:
            raise InputError("the attempt breaks off")
        return self.words.popleft()

    def formula(self, room: int = MAX_NESTING) -> Formula:
        """A formula in prefix order."""
        word = self.next()
        if word in self.leaves:
            return self.leaves[word]
        if word not in ARITY or not room:
            raise InputError(f"expected a formula, not {word!r}")
        return _compound(word, *[self.formula(room - 1) for _ in range(ARITY[word])])
