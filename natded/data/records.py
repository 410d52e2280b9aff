"""Files of theorems and attempts."""

import itertools
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from natded.errors import InputError, LimitError
from natded.files import PathLike, Record, expanded, parse_json
from natded.logic.notation.sequents import parse_typed
from natded.logic.notation.sheets import sequents_in
from natded.logic.sequent import Sequent, parse_prompt

Source = PathLike | Iterable[Record | str | Sequent]
MAX_LINE_CHARACTERS = 8_000_000

_TEXT = re.compile(r"(.*?(?<!\S)PRF(?!\S)) ?(.*)", re.DOTALL)
_JSON = re.compile(r"""\s*(\[\s*$|\[?\s*("|\{\s*(["']|\}?\s*$)))""")
_SEQUENT = re.compile(r"^THM |\|[-=]|[⊢⊦∴⊨]|\\vdash| therefore ")
_UNDECODED = re.compile("[\0\udc80-\udcff]")


class Problem(NamedTuple):
    """A record and its theorem. If that is past a limit, `refusal` says which instead.

    If the theorem `is_typed` and not a prompt, its letters F and T may mean false and true.
    """

    record: Record
    sequent: Sequent | None
    refusal: str = ""
    place: str = ""
    is_typed: bool = False

    @property
    def attempt(self) -> str:
        """The text of the record's proof, or "" if it has none."""
        proof = theorem_and_attempt(self.record)[1]
        return proof if isinstance(proof, str) else ""

    def without_attempt(self, *fields: str) -> Record:
        """The record, ready for a new attempt: with its prompt, and no verdict or `fields`."""
        outdated = ("ok", "reason", "n_lines", "pruned_lines", *fields)
        record = {key: value for key, value in self.record.items() if key not in outdated}
        if self.sequent and not record.get("prompt"):
            record["prompt"] = self.sequent.prompt
        return record


def to_problem(record: Record | str, place: str = "") -> Problem:
    """Reads the theorem of a record, a bare prompt or a typed sequent."""
    record = _as_record(record)
    prompt, typed = theorem_and_attempt(record)[0], record.get("typed")
    try:
        if isinstance(prompt, str):
            return Problem(record, parse_prompt(prompt), "", place)
        if not isinstance(typed, str):
            raise InputError("no theorem: a record needs 'prompt', 'typed', or 'text' from THM on")
        sequent = parse_typed(typed)
        return Problem(record | {"prompt": sequent.prompt}, sequent, "", place, is_typed=True)
    except LimitError as error:
        return Problem(record, None, str(error), place)


def placed_problem(place: str, record: Record) -> Problem:
    """Like `to_problem`, with the place in any message."""
    try:
        return to_problem(record, place)
    except InputError as error:
        joint = "," if str(error).startswith("column") else ":"
        raise InputError(f"{place}{joint} {error}") from None


def theorem_and_attempt(record: Record) -> tuple[Any, Any]:
    """The record's prompt and proof, unread, from their own fields or from `text`."""
    text = record.get("text")
    found = _TEXT.fullmatch(text) if isinstance(text, str) else None
    prompt, proof = found.groups() if found else (None, None)
    return record.get("prompt") or prompt, record.get("proof", proof)


def problems_of(source: Source) -> Iterator[Problem]:
    """Streams the theorems of a file, of standard input for `-`, of records, or of sequents."""
    return itertools.starmap(placed_problem, records_of(source))


def records_of(source: Source) -> Iterator[tuple[str, Record]]:
    """Like `problems_of`, but each record comes unread and with its place."""
    if isinstance(source, dict | Sequent) or (
        isinstance(source, str) and _SEQUENT.search(source) and not os.path.exists(source)
    ):
        source = [source]
    if isinstance(source, str | os.PathLike):
        return _numbered(source)
    return ((f"theorem {number}", _as_record(item)) for number, item in enumerate(source, 1))


def read_records(path: PathLike) -> list[Record]:
    """The records of a file, with their theorems unread."""
    return [record for _, record in _numbered(path)]


def sequents_of(records: Iterable[Record]) -> list[Sequent]:
    return [parse_prompt(record["prompt"]) for record in records]


def _as_record(item: Record | str | Sequent) -> Record:
    if isinstance(item, Sequent):
        return {"prompt": item.prompt}
    if isinstance(item, dict):
        return item
    if not isinstance(item, str):
        raise InputError(f"{item!r:.60} is neither a record nor a sequent")
    words = item.split()
    return {"typed" if words[:1] != ["THM"] else "prompt" if words[-1] == "PRF" else "text": item}


def _numbered(path: PathLike) -> Iterator[tuple[str, Record]]:
    """A file's first line says whether it holds records or typed sequents."""
    name = "standard input" if path == "-" else str(path)
    lines = _lines(path, name)
    if (first := next(lines, None)) is None:
        return
    lines = itertools.chain([first], lines)
    if name.lower().endswith((".jsonl", ".json")) or _JSON.match(first[1]):
        for number, line in lines:
            place = f"{name}, line {number}"
            yield place, parse_json(line, place)
    else:
        for number, text in sequents_in(lines, name):
            yield f"{name}, line {number}", {"name": f"line {number}"} | _as_record(text)


def _lines(path: PathLike, name: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number."""
    piped = path == "-"
    source = sys.stdin.fileno() if piped else expanded(path)
    with open(source, encoding="utf-8-sig", errors="surrogateescape", closefd=not piped) as file:
        for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(raw) == MAX_LINE_CHARACTERS:
                limit = f"{MAX_LINE_CHARACTERS:,} characters"
                raise InputError(f"{name}, line {number}: longer than {limit}")
            line = raw.lstrip("\ufeff").rstrip()
            if ("\0" in line or not line.isascii()) and _UNDECODED.search(line):
                raise InputError(f"{name}, line {number}: not UTF-8 text; save the file as UTF-8")
            if line:
                yield number, line
