"""The compact format: lines with no numbers, no premises and no citations."""

import collections
import contextlib
from collections.abc import Sequence

from natded.errors import InputError
from natded.formats.base import END, Vocabulary, look_up
from natded.logic.formula import (
    ARITY,
    FALSUM,
    MAX_NESTING,
    Formula,
    atom,
    atoms,
    compound,
    match,
    parse_formula,
    substitute,
)
from natded.logic.proof import Line, Proof, ProofError, proof_text
from natded.logic.rules import ASSUMPTION, PREMISE, RULES
from natded.logic.sequent import Sequent

_WORDS = {name: "REIT" if name == "R" else name for name in (ASSUMPTION, *RULES)}
_RULE_OF = {word: name for name, word in _WORDS.items()}
# The rules whose result leaves the major premise open, and which therefore name it.
_NAMED = {
    name: rule.major
    for name, rule in RULES.items()
    if rule.major is not None and not set(atoms(rule.lines)) <= set(atoms([rule.gives]))
}


class CompactFormat:
    """With `prefix`, formulas are in prefix order, so no bracket, `:` or `;` is needed."""

    def __init__(self, atom_count: int, *, prefix: bool = False) -> None:
        self.vocabulary = Vocabulary(_RULE_OF, atom_count)
        self.vocabulary_size = len(self.vocabulary.words)
        self.prefix = prefix

    def encode_prompt(self, sequent: Sequent) -> list[int]:
        symbols = self.vocabulary.formula_ids(sequent)
        return self.vocabulary.prompt([look_up(symbols, self._words(f)) for f in sequent.formulas])

    def encode_proof(self, sequent: Sequent, proof: Proof) -> list[int]:
        ids, symbols = self.vocabulary.ids, self.vocabulary.formula_ids(sequent)
        colon, semicolon = ([], []) if self.prefix else ([ids[":"]], [ids[";"]])
        tokens = []
        for depth, formula, rule, cites in proof[len(sequent.premises) :]:
            tokens += [ids["|"]] * depth + look_up(symbols, self._words(formula))
            tokens += [*colon, ids[_WORDS[rule]]]
            if rule in _NAMED:
                tokens += look_up(symbols, self._words(proof[cites[_NAMED[rule]]].formula))
            tokens += semicolon
        return [*tokens, END]

    def decode(self, sequent: Sequent, tokens: Sequence[int]) -> str:
        reader = _Reader(self, sequent, tokens)
        writer = _Citer(sequent)
        try:
            while not reader.skip("QED"):
                writer.add(*reader.line())
        except InputError as error:
            raise ProofError("syntax", f"line N{len(writer.lines) + 1}: {error}") from None
        return proof_text(tuple(writer.lines))

    def is_spoilt(self, sequent: Sequent, tokens: Sequence[int]) -> bool:
        """Whether the start of an attempt is garbled, or has a line with nothing to cite."""
        reader, writer = _Reader(self, sequent, tokens), _Citer(sequent)
        try:
            while True:
                writer.add(*reader.line())
                # A line cites itself in place of what is not there.
                if len(writer.lines) - 1 in writer.lines[-1].cites:
                    return True
        except InputError:
            return bool(reader.words)

    def spell(self, sequent: Sequent, token: int) -> str:
        return self.vocabulary.spell(sequent, token)

    def lines(self, sequent: Sequent, tokens: Sequence[int]) -> list[int | None]:
        reader, number = _Reader(self, sequent, tokens), len(sequent.premises)
        numbers: list[int | None] = []
        with contextlib.suppress(InputError):
            while reader.line():
                number += 1
                numbers += [number] * (len(tokens) - len(reader.words) - len(numbers))
        return numbers + [None] * (len(tokens) - len(numbers))

    def _words(self, formula: Formula) -> list[str]:
        if not (self.prefix and formula.op):
            return formula.split()
        words = [formula.op]
        for part in formula.parts:
            words += self._words(part)
        return words


class _Reader:
    """Reads lines off the front of an attempt."""

    def __init__(self, compact: CompactFormat, sequent: Sequent, tokens: Sequence[int]) -> None:
        self.prefix = compact.prefix
        self.words = collections.deque(compact.vocabulary.read(tokens))
        names = compact.vocabulary.atom_names(sequent)
        self.leaves = {"F": FALSUM} | {ours: atom(name) for ours, name in names.items()}

    def line(self) -> tuple[int, Formula, str, Formula | None]:
        depth = 0
        while self.skip("|"):
            depth += 1
        formula = self._formula(":")
        word = self._next()
        if word not in _RULE_OF:
            raise InputError(f"expected a rule, not {word!r}")
        if word in _NAMED:
            return depth, formula, word, self._formula(";")
        if not (self.prefix or self.skip(";")):
            raise InputError(f"expected ';' after {word}")
        return depth, formula, _RULE_OF[word], None

    def skip(self, word: str) -> bool:
        return bool(self.words and self.words[0] == word and self.words.popleft())

    def _next(self) -> str:
        if not self.words:
            raise InputError("the attempt breaks off")
        return self.words.popleft()

    def _formula(self, closer: str) -> Formula:
        if self.prefix:
            return self._prefix_formula(MAX_NESTING)
        words = list(iter(self._next, closer))
        if stray := [word for word in words if word not in self.leaves and word not in "()~&v>"]:
            raise InputError(f"{stray[0]!r} stands inside a formula")
        return parse_formula(" ".join([self.leaves.get(word, word) for word in words]))

    def _prefix_formula(self, room: int) -> Formula:
        word = self._next()
        if word in self.leaves:
            return self.leaves[word]
        if word not in ARITY or not room:
            raise InputError(f"expected a formula, not {word!r}")
        return compound(word, *[self._prefix_formula(room - 1) for _ in range(ARITY[word])])


class _Citer:
    """Restores each citation as the latest line or box in scope that the rule needs."""

    def __init__(self, sequent: Sequent) -> None:
        self.lines = [Line(0, premise, PREMISE) for premise in sequent.premises]
        # For the top level and each open box: its assumption, and its lines and ended boxes.
        self.starts = [-1]
        self.scopes: list[dict[tuple[Formula, ...], tuple[int, ...]]] = [
            {(premise,): (i,) for i, premise in enumerate(sequent.premises)}
        ]

    def add(self, depth: int, formula: Formula, rule: str, major: Formula | None) -> None:
        index, opens = len(self.lines), rule == ASSUMPTION
        while len(self.scopes) > max(depth + 1 - opens, 1):
            start = self.starts.pop()
            self.scopes.pop()
            if self.lines[-1].depth == self.lines[start].depth:
                ends = self.lines[start].formula, self.lines[-1].formula
                self.scopes[-1][ends] = (start, index - 1)
        if opens:
            self.starts.append(index)
            self.scopes.append({})
        cites = () if opens else self._cite(formula, rule, major)
        self.scopes[-1][formula,] = (index,)
        self.lines.append(Line(depth, formula, rule, cites))

    def _cite(self, formula: Formula, name: str, major: Formula | None) -> tuple[int, ...]:
        rule, itself = RULES[name], (len(self.lines),)
        values: dict[str, Formula] = {}
        if not match(rule.gives, formula, values) or (
            major is not None and not match(rule.lines[_NAMED[name]], major, values)
        ):
            return itself * len(rule.cited)
        cites: tuple[int, ...] = ()
        for patterns in (*zip(rule.lines), *rule.boxes):
            needed = tuple([substitute(pattern, values) for pattern in patterns])
            found = (scope[needed] for scope in reversed(self.scopes) if needed in scope)
            cites += next(found, itself * len(patterns))
        return cites
