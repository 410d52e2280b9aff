"""Fitch boxes in plain text, which `verify` reads back."""

import re
from collections.abc import Iterable, Iterator, Sequence

from natded.errors import InputError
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


def read_back(lines: Sequence[tuple[int, str]], file: str) -> Iterator[tuple[str, Record]]:
    """Each item with its place, from the lines that are not blank. A proof is `written`."""
    numbers, texts = zip(*lines, strict=True)

    def is_name(at: int) -> bool:
        return "⊢" in "".join(texts[at + 1 : at + 2])

    at = 0
    while at < len(texts):
        if not is_name(at):
            raise InputError(f"{file}, line {numbers[at]}: expected a name, and a sequent under it")
        end = at + 2
        while (
            end < len(texts)
            and _is_answer(texts[end])
            and (_DRAWN.match(texts[end]) or not is_name(end))
        ):
            end += 1
        record, answer = {"name": texts[at], "typed": texts[at + 1]}, "\n".join(texts[at + 2 : end])
        yield (
            f"line {numbers[at + 1]}",
            record | ({"written": answer} if _DRAWN.match(answer) else {}),
        )
        at = end


def _is_answer(line: str) -> bool:
    return bool(_DRAWN.match(line) or _REFUTED.match(line))
