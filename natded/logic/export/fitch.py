"""Fitch boxes in plain text, which `verify` reads back."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from natded.files import Record
from natded.logic.export import Named
from natded.logic.export.drawing import draw_countermodel, draw_proof, pretty_sequent, verdict_on

_DRAWN = re.compile(r" *[0-9]* [│├]")
_REFUTED = re.compile(r"Not valid.*Countermodel:|(?:atom|world [0-9]+|premise|conclusion)  ")


def document(answers: Iterable[Named]) -> Iterator[str]:
    for name, sequent, proof, countermodel in answers:
        yield from (name, pretty_sequent(sequent), "")
        if countermodel is None:
            yield from (draw_proof(sequent, proof), "")
        else:
            yield from (verdict_on(countermodel), draw_countermodel(sequent, countermodel), "")


def is_document(start: Sequence[str]) -> bool:
    """Whether a file whose first three lines are these was written by `document`."""
    return len(start) == 3 and "⊢" in start[1] and _is_answer(start[2])


def read_back(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[str, Record]]:
    """Each item with its place, from the lines that are not blank. A proof is `written`."""
    for is_answer, group in itertools.groupby(lines, lambda line: _is_answer(line[1])):
        numbers, texts = zip(*group, strict=True)
        if not is_answer:
            place, record = f"line {numbers[-1]}", {"name": texts[0], "typed": " ".join(texts[1:])}
        elif _DRAWN.match(texts[0]):
            yield place, record | {"written": "\n".join(texts)}
        else:
            yield place, record


def _is_answer(line: str) -> bool:
    return bool(_DRAWN.match(line) or _REFUTED.match(line))
