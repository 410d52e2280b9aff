"""Checked proofs as one document."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from natded.api.answers import countermodel_of
from natded.data.records import Source, problems_of
from natded.errors import InputError
from natded.logic.checker import judge
from natded.logic.export import Named, fitch, latex, lean

WRITERS: dict[str, Callable[[Iterable[Named]], Iterator[str]]] = {
    "fitch": fitch.document,
    "latex": latex.document,
    "lean": lean.document,
}


class Document(NamedTuple):
    """The text, and the records left out of it: those with no answer, and with a wrong one."""

    text: str
    unproved: list[str]
    rejected: list[str]


def export(proofs: Source, to: str) -> Document:
    """Writes the checked proofs and countermodels as "fitch" text, "latex" or "lean"."""
    if to not in WRITERS:
        raise InputError(f"to: {to!r} is not one of {', '.join(WRITERS)}")
    unproved: list[str] = []
    rejected: list[str] = []

    def checked() -> Iterator[Named]:
        for number, problem in enumerate(problems_of(proofs), 1):
            given = str(problem.record.get("name", f"Theorem {number}"))
            name = "".join(c if c.isprintable() else repr(c)[1:-1] for c in given)
            try:
                refuting = countermodel_of(problem)
            except InputError as error:
                rejected.append(f"{name}: {error}")
                continue
            if refuting is not None:
                yield Named(name, problem.as_typed, (), refuting)
            elif problem.sequent is None or not problem.attempt.strip():
                unproved.append(name)
            elif (verdict := judge(problem.sequent, problem.attempt)).ok:
                yield Named(name, problem.as_typed, verdict.proof)
            else:
                rejected.append(f"{name}: {verdict.reason}")

    return Document("".join(f"{line}\n" for line in WRITERS[to](checked())), unproved, rejected)
