"""The compact format: lines with no numbers, no premises and no citations.

Modus tollens, `P > Q, ~Q |- ~P`, in its three variants:

    plain      | P : AS ;  | Q : IMPE ( P > Q ) ;  | F : NEGE ( ~ Q ) ;  ( ~ P ) : NEGI ;  QED
    prefix     | P AS   | Q IMPE > P Q   | F NEGE ~ Q   ~ P NEGI   QED
    top-down   ~ P NEGI   | P AS   | F NEGE ~ Q   | Q IMPE > P Q   QED

A rule names its major premise where the result leaves that open. Decoding puts the premises
first, and cites the latest line or box that fits.
"""

import contextlib
from collections.abc import Sequence

from natded.errors import InputError
from natded.formats.base import END, Vocabulary, look_up
from natded.formats.citations import NAMED, Citer, Uncited, breaks_its_rule, lacks_citation
from natded.formats.words import WordReader, in_prefix, rule_word
from natded.logic.calculus import ASSUMPTION, RULES
from natded.logic.formula import Formula, parse_formula
from natded.logic.proof import Line, Proof, ProofError, boxes_of
from natded.logic.sequent import Sequent
from natded.settings import ModelSettings

_WORDS = {name: rule_word(name) for name in (ASSUMPTION, *RULES)}
_RULE_OF = {word: name for name, word in _WORDS.items()}


class CompactFormat:
    """With `prefix`, formulas are in prefix order, so no bracket, `:` or `;` is needed.

    With `top_down`, lines come last first, but each box still starts with its assumption.
    """

    def __init__(self, atom_count: int, *, prefix: bool = False, top_down: bool = False) -> None:
        self.vocabulary = Vocabulary(_RULE_OF, atom_count)
        self.vocabulary_size = len(self.vocabulary.words)
        self.prefix, self.top_down = prefix, top_down

    def encode_prompt(self, sequent: Sequent) -> list[int]:
        symbols = self.vocabulary.formula_ids(sequent)
        return self.vocabulary.prompt([look_up(symbols, self._words(f)) for f in sequent.formulas])

    def encode_proof(self, sequent: Sequent, proof: Proof) -> list[int]:
        ids, symbols = self.vocabulary.ids, self.vocabulary.formula_ids(sequent)
        colon, semicolon = ([], []) if self.prefix else ([ids[":"]], [ids[";"]])
        tokens, lines = [], proof[len(sequent.premises) :]
        for depth, formula, rule, cites in map(lines.__getitem__, self._order(lines)):
            tokens += [ids["|"]] * depth + look_up(symbols, self._words(formula))
            tokens += [*colon, ids[_WORDS[rule]]]
            if rule in NAMED:
                tokens += look_up(symbols, self._words(proof[cites[NAMED[rule]]].formula))
            tokens += semicolon
        return [*tokens, END]

    def decode(self, sequent: Sequent, tokens: Sequence[int]) -> Proof:
        reader = _Reader(self, sequent, tokens)
        writer, lines = Citer(sequent), []
        try:
            while not reader.skip("QED"):
                lines.append(reader.line())
        except InputError as error:
            # A top-down line has no number until those before it are written.
            place = f"N{len(writer.lines) + len(lines) + 1}"
            place = f"{len(lines) + 1} as written" if self.top_down else place
            raise ProofError("syntax", f"line {place}: {error}") from None
        for at in self._order(lines):
            writer.add(*lines[at])
        return tuple(writer.lines)

    def is_spoilt(self, sequent: Sequent, tokens: Sequence[int], hasty: bool) -> bool:
        """Whether the start of an attempt is garbled, or has a line that the checker must reject.

        If `hasty`, a top-down line that nothing calls for counts too.
        """
        reader = _Reader(self, sequent, tokens)
        lines = iter(reader.line, None)
        try:
            return any(
                breaks_its_rule(sequent, lines, hasty)
                if self.top_down
                else lacks_citation(sequent, lines)
            )
        except InputError:
            return bool(reader.words)

    def spell(self, sequent: Sequent, token: int) -> str:
        return self.vocabulary.spell(sequent, token)

    def lines(self, sequent: Sequent, tokens: Sequence[int]) -> list[int | None]:
        reader, lines = _Reader(self, sequent, tokens), []
        places: list[int] = []
        with contextlib.suppress(InputError):
            for at, line in enumerate(iter(reader.line, None)):
                lines.append(line)
                places += [at] * (reader.place - len(places))
        numbers = {at: n for n, at in enumerate(self._order(lines), len(sequent.premises) + 1)}
        return [*map(numbers.get, places), *[None] * (len(tokens) - len(places))]

    def _order(self, lines: Sequence[Line | Uncited]) -> list[int]:
        """The places of a proof's lines in the order of writing, or the other way round."""
        if not self.top_down:
            return list(range(len(lines)))
        # Lines sort by the boxes around them, latest first. An assumption's path is its box's.
        paths = [
            [-start for start in (boxes if at in boxes[-1:] else (*boxes, at))]
            for at, boxes in enumerate(boxes_of(lines))
        ]
        return sorted(range(len(lines)), key=paths.__getitem__)

    def _words(self, formula: Formula) -> list[str]:
        return in_prefix(formula) if self.prefix else formula.split()


class _Reader(WordReader):
    """Reads lines off the front of an attempt."""

    def __init__(self, compact: CompactFormat, sequent: Sequent, tokens: Sequence[int]) -> None:
        super().__init__(compact.vocabulary, sequent, tokens)
        self.prefix = compact.prefix

    def line(self) -> Uncited:
        depth = 0
        while self.skip("|"):
            depth += 1
        formula = self._formula(":")
        word = self.next()
        if word not in _RULE_OF:
            raise InputError(f"expected a rule, not {word!r}")
        if word in NAMED:
            return depth, formula, word, self._formula(";")
        if not (self.prefix or self.skip(";")):
            raise InputError(f"expected ';' after {word}")
        return depth, formula, _RULE_OF[word], None

    def _formula(self, closer: str) -> Formula:
        if self.prefix:
            return self.formula()
        words = list(iter(self.next, closer))
        if stray := [word for word in words if word not in self.leaves and word not in "()~&v>"]:
            raise InputError(f"{stray[0]!r} stands inside a formula")
        return parse_formula(" ".join([self.leaves.get(word, word) for word in words]))


def make_format(settings: ModelSettings) -> CompactFormat:
    return CompactFormat(settings.atoms, prefix=settings.prefix, top_down=settings.top_down)
