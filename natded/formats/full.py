"""The full format: the public text, with line numbers and citations."""

import itertools
from collections.abc import Sequence

from natded.formats.base import END, Vocabulary, look_up
from natded.logic.calculus import RULE_NAMES
from natded.logic.proof import Proof
from natded.logic.sequent import Sequent
from natded.settings import ModelSettings

MAX_LINES = 64


class FullFormat:
    def __init__(self, atom_count: int) -> None:
        numbers = (f"N{i}" for i in range(1, MAX_LINES + 1))
        self.vocabulary = Vocabulary([*RULE_NAMES, *numbers], atom_count)
        self.vocabulary_size = len(self.vocabulary.words)

    def encode_prompt(self, sequent: Sequent) -> list[int]:
        symbols = self.vocabulary.formula_ids(sequent)
        return self.vocabulary.prompt([look_up(symbols, f.split()) for f in sequent.formulas])

    def encode_proof(self, sequent: Sequent, proof: Proof) -> list[int]:
        ids, symbols = self.vocabulary.ids, self.vocabulary.formula_ids(sequent)
        tokens = []
        for number, (depth, formula, rule, cites) in enumerate(proof, 1):
            tokens += look_up(ids, [f"N{number}", *"|" * depth])
            tokens += look_up(symbols, formula.split())
            tokens += look_up(ids, [":", rule, *(f"N{cite + 1}" for cite in cites), ";"])
        return [*tokens, END]

    def decode(self, sequent: Sequent, tokens: Sequence[int]) -> str:
        names = self.vocabulary.atom_names(sequent)
        words = list(self.vocabulary.read(tokens))
        # After a colon, R is the rule and not the atom.
        pairs = zip(["", *words], words, strict=False)
        return " ".join(word if before == ":" else names.get(word, word) for before, word in pairs)

    def spell(self, sequent: Sequent, token: int) -> str:
        return self.vocabulary.spell(sequent, token)

    def lines(self, sequent: Sequent, tokens: Sequence[int]) -> list[int | None]:
        ends = (word == ";" for word in self.vocabulary.read(tokens))
        numbers = zip(tokens, itertools.accumulate(ends, initial=1), strict=False)
        return [number if token > END else None for token, number in numbers]


def make_format(settings: ModelSettings) -> FullFormat:
    return FullFormat(settings.atoms)
