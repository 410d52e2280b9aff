"""Files of theorems and attempts."""

import contextlib
import itertools
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from natded.errors import InputError, LimitError
from natded.files import PathLike, Record, expanded, parse_any_json, parse_json
from natded.logic.export import fitch
from natded.logic.notation import tables
from natded.logic.notation.sequents import parse_typed
from natded.logic.notation.sheets import Item, Numbered, checked, items_in
from natded.logic.sequent import Sequent, parse_prompt

Source = PathLike | Iterable[Record | str | Sequent]
MAX_LINE_CHARACTERS = 8_000_000
MAX_SHEET_CHARACTERS = 32_000_000

_TEXT = re.compile(r"(.*?(?<!\S)PRF(?!\S)) ?(.*)", re.DOTALL)
_JSON = re.compile(r"""\s*+(\[\s*+$|\[?\s*+("|\{\s*+(["']|\}?\s*+$)))""")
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

    @property
    def as_typed(self) -> Sequent:
        """The sequent for a drawing: with the user's biconditionals, if `typed` still spells it."""
        assert self.sequent
        with contextlib.suppress(InputError):
            if isinstance(text := self.record.get("typed"), str):
                typed = parse_typed(text)
                return typed if typed == self.sequent else self.sequent
        return self.sequent

    def without_attempt(self, *fields: str) -> Record:
        """The record, ready for a new attempt: with its prompt, and no verdict or `fields`."""
        outdated = ("written", "ok", "reason", "n_lines", "pruned_lines", *fields)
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
        prompt = sequent.prompt
        return Problem(record | {"prompt": prompt}, parse_prompt(prompt), "", place, is_typed=True)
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


def text_of(path: PathLike) -> str:
    """The whole of a text file, or of standard input for `-`."""
    name = "standard input" if path == "-" else str(path)
    return "".join(_spaced(_whole(_lines(path, name), name)))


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
    """A file's name and its first lines say what it holds."""
    name = "standard input" if path == "-" else str(path)
    lines = _lines(path, name)
    if not (start := list(itertools.islice(lines, 3))):
        return
    first, lines = start[0][1], itertools.chain(start, lines)
    records: Iterable[tuple[str, Record]]
    if delimiter := tables.delimiter_of([line for _, line in start], name):
        records = tables.rows(_spaced(_whole(lines, name)), delimiter, name)
    elif name.lower().endswith((".jsonl", ".json")) or _JSON.match(first):
        records = _array(lines, name) if first.lstrip()[:1] == "[" else _objects(lines, name)
    elif first.split()[0] == "THM" and all(line.split()[0] == "THM" for _, line in start):
        records = (_named(Item(*line)) for line in lines)
    elif fitch.is_document([line for _, line in start]):
        records = fitch.read_back(list(_whole(lines, name)), name)
    else:
        records = map(_named, items_in(_whole(lines, name), name))
    yield from ((f"{name}, {place}", record) for place, record in records)


def _named(item: Item) -> tuple[str, Record]:
    place = f"line {item.number}"
    return place, {"name": item.label or place} | _as_record(item.text)


def _objects(lines: Iterable[Numbered], name: str) -> Iterator[tuple[str, Record]]:
    return ((f"line {n}", parse_json(line, f"{name}, line {n}")) for n, line in lines)


def _array(lines: Iterable[Numbered], name: str) -> list[tuple[str, Record]]:
    """A JSON array of records or of typed sequents."""
    text = "".join(_spaced(_whole(lines, name)))
    items = parse_any_json(text, name, "the file must be one array, or have an object on each line")
    for number, item in enumerate(items, 1):
        if not isinstance(item, str | dict):
            raise InputError(f"{name}, item {number}: neither an object nor a sequent in quotes")
    records = list(map(_as_record, items))
    typed = [
        (n, r["typed"]) for n, r in enumerate(records, 1) if "typed" in r and "prompt" not in r
    ]
    checked((Item(n, text) for n, text in typed if isinstance(text, str)), name, "item")
    return [(f"item {number}", record) for number, record in enumerate(records, 1)]


def _whole(lines: Iterable[Numbered], name: str) -> Iterator[Numbered]:
    """The lines of a file that cannot be streamed."""
    size = 0
    for number, line in lines:
        if (size := size + len(line)) > MAX_SHEET_CHARACTERS:
            limit = f"{MAX_SHEET_CHARACTERS:,} characters"
            raise InputError(f"{name}, line {number}: a sheet has at most {limit}; use JSON Lines")
        yield number, line


def _spaced(lines: Iterable[Numbered]) -> Iterator[str]:
    """Each line with its ending, and the blank ones put back."""
    above = 0
    for number, line in lines:
        yield from ["\n"] * (number - above - 1) + [f"{line}\n"]
        above = number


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
