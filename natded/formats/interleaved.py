"""The interleaved format: introductions before their subproofs, and eliminations forward.

The model writes the rule and the formula of every line, in the order in which a person finds
them. Formulas are in prefix order. Modus tollens, `P > Q, ~Q |- ~P`, is:

    NEGI AS P GOAL F
        IMPE > P Q  GOAL P DONE  GOT Q  GOAL F
        NEGE ~ Q    GOAL Q DONE  GOT F
    DONE GOT ~ P QED

A step is a rule, the line that it takes apart if there is one, each thing left to prove between
`GOAL` and `DONE`, and its own line after `GOT`. `AS` before a goal opens a box. After a step with
subgoals, a goal that is still to be met is stated again. A step that names nothing cites the line
above it, as the `DN` that ends a reductio does.

Decoding writes each `AS` and `GOT` as a line, in that order, which is Fitch order. It cites the
latest line in scope that has each formula named. It works out no formula and makes no choice.
"""

import contextlib
from collections.abc import Iterator, Sequence

from natded.errors import InputError
from natded.formats.base import END, Vocabulary, look_up
from natded.formats.words import WordReader, in_prefix, rule_word
from natded.logic.calculus import ASSUMPTION, PREMISE, REDUCTIO, RULES
from natded.logic.formula import MAX_NESTING, NOT, Formula, compound
from natded.logic.proof import Line, Proof, ProofError
from natded.logic.sequent import Sequent
from natded.search.machine import ON_LINE
from natded.search.proof_to_actions import Step, steps_of
from natded.settings import ModelSettings

_RULE_OF = {rule_word(name): name for name in RULES}
_MARKS = (ASSUMPTION, "GOAL", "DONE", "GOT")


class InterleavedFormat:
    def __init__(self, atom_count: int) -> None:
        self.vocabulary = Vocabulary([*_MARKS, *_RULE_OF], atom_count)
        self.vocabulary_size = len(self.vocabulary.words)

    def encode_prompt(self, sequent: Sequent) -> list[int]:
        symbols = self.vocabulary.formula_ids(sequent)
        return self.vocabulary.prompt([look_up(symbols, in_prefix(f)) for f in sequent.formulas])

    def encode_proof(self, sequent: Sequent, proof: Proof) -> list[int]:
        symbols, tokens = self.vocabulary.formula_ids(sequent), []
        last_premise = sequent.premises[-1] if sequent.premises else None
        for item in _subproof(steps_of(proof), sequent.conclusion, last_premise):
            if isinstance(item, Formula):
                tokens += look_up(symbols, in_prefix(item))
            else:
                tokens.append(self.vocabulary.ids[item])
        return [*tokens, END]

    def decode(self, sequent: Sequent, tokens: Sequence[int]) -> Proof:
        decoder = _Decoder(self.vocabulary, sequent, tokens)
        try:
            decoder.read()
        except InputError as error:
            raise ProofError("syntax", f"after line N{len(decoder.lines)}: {error}") from None
        return tuple(decoder.lines)

    def start_of(self, sequent: Sequent, tokens: Sequence[int]) -> Proof:
        """The lines of an unfinished attempt. Raises ProofError if no ending could decode."""
        decoder = _Decoder(self.vocabulary, sequent, tokens)
        try:
            decoder.read()
        except InputError as error:
            if decoder.reader.words:
                raise ProofError("syntax", str(error)) from None
        return tuple(decoder.lines)

    def spell(self, sequent: Sequent, token: int) -> str:
        return self.vocabulary.spell(sequent, token)

    def lines(self, sequent: Sequent, tokens: Sequence[int]) -> list[int | None]:
        """A line owns its rule, the formula that it takes apart, and its own formula."""
        decoder = _Decoder(self.vocabulary, sequent, tokens)
        with contextlib.suppress(InputError, ProofError):
            decoder.read()
        owners = {at: number for number, span in decoder.spans for at in span}
        return [owners.get(at) for at in range(len(tokens))]


def _subproof(steps: Sequence[Step], goal: Formula, last: Formula | None) -> Iterator[str]:
    """Words and formulas. A box or a whole proof must end on its goal, and has a `last` line."""
    for (rule, formula), (tasks, result), subproofs in steps:
        yield "NEGI" if rule == REDUCTIO else rule
        if rule in ON_LINE:
            yield formula
        for task, inner in zip(tasks, subproofs, strict=True):
            if task.assumption:
                yield from (ASSUMPTION, task.assumption)
            yield from ("GOAL", task.goal, *_subproof(inner, task.goal, task.assumption), "DONE")
        if rule == REDUCTIO:
            yield from ("GOT", compound(NOT, compound(NOT, result)), "DN")
        yield from ("GOT", result)
        if tasks and result != goal:
            yield from ("GOAL", goal)
    if last and (steps[-1].plan.result if steps else last) != goal:
        yield from ("REIT", goal, "GOT", goal)


class _Decoder:
    """Turns steps into lines as it reads them.

    Attributes:
      spans: Line numbers, each with a run of the tokens that write that line.
    """

    def __init__(self, vocabulary: Vocabulary, sequent: Sequent, tokens: Sequence[int]) -> None:
        self.reader = WordReader(vocabulary, sequent, tokens)
        self.lines = [Line(0, premise, PREMISE) for premise in sequent.premises]
        self.spans: list[tuple[int, range]] = []
        self._conclusion = sequent.conclusion
        self._scope = {premise: at for at, premise in enumerate(sequent.premises)}
        self._depth = 0

    def read(self) -> None:
        self._steps(self._conclusion, "QED", MAX_NESTING)

    def _steps(self, goal: Formula, closer: str, room: int) -> None:
        if not room:
            raise InputError(f"the goals are nested more than {MAX_NESTING} deep")
        while not self.reader.skip(closer):
            self._step(room)
            if self.reader.skip("GOAL") and (stated := self.reader.formula()) != goal:
                raise self._error("goal", f"the goal is {goal}, and not {stated}")

    def _step(self, room: int) -> None:
        reader, start = self.reader, self.reader.place
        word = reader.next()
        if word not in _RULE_OF:
            raise InputError(f"expected a rule, not {word!r}")
        named = [] if reader.is_at(*_MARKS) else [self._line_with(reader.formula())]
        opening = range(start, reader.place)
        cites: list[int] = []
        while not reader.is_at("GOT"):
            cites += self._subgoal(room)
        # The table says only where among the citations the named line goes.
        place = RULES[_RULE_OF[word]].acted_on or 0
        cites[place:place] = named
        self._write(_RULE_OF[word], cites or [len(self.lines) - 1])
        self.spans.append((len(self.lines), opening))

    def _subgoal(self, room: int) -> list[int]:
        """Reads through the next `DONE`, and gives the line or the box to cite."""
        outside, start = self._scope, len(self.lines)
        if is_box := self.reader.is_at(ASSUMPTION):
            self._scope, self._depth = dict(outside), self._depth + 1
            self._write(ASSUMPTION, [])
        if not self.reader.skip("GOAL"):
            raise InputError(f"expected GOAL, not {self.reader.next()!r}")
        goal = self.reader.formula()
        self._steps(goal, "DONE", room - 1)
        if not is_box:
            return [self._line_with(goal)]
        if self.lines[-1].formula != goal:
            raise self._error("citation", f"the box does not end on its goal {goal}")
        self._scope, self._depth = outside, self._depth - 1
        return [start, len(self.lines) - 1]

    def _write(self, rule: str, cites: list[int]) -> None:
        """Reads `AS` or `GOT`, and the formula of a new line."""
        start = self.reader.place
        self.reader.next()
        formula = self.reader.formula()
        self._scope[formula] = len(self.lines)
        self.lines.append(Line(self._depth, formula, rule, tuple(cites)))
        self.spans.append((len(self.lines), range(start, self.reader.place)))

    def _line_with(self, formula: Formula) -> int:
        if formula not in self._scope:
            raise self._error("citation", f"{formula} is not in scope")
        return self._scope[formula]

    def _error(self, kind: str, cause: str) -> ProofError:
        return ProofError(kind, f"after line N{len(self.lines)}: {cause}")


def make_format(settings: ModelSettings) -> InterleavedFormat:
    return InterleavedFormat(settings.atoms)
