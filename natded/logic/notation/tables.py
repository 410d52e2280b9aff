"""A spreadsheet of sequents, saved as CSV. They stand under the header `sequent` or `typed`."""

import csv
import re
from collections.abc import Iterable, Sequence

from natded.errors import InputError
from natded.files import Record
from natded.logic.notation.markup import plain
from natded.logic.notation.sequents import TURNSTILE
from natded.logic.notation.sheets import Item, checked

_COLUMNS = ("sequent", "typed")
# Some spreadsheets open with a line that names their delimiter.
_EMPTY = re.compile(r"[\s,;]*|sep=.?\s*")
_KNOWN = (*_COLUMNS, "name", "written")


def delimiter_of(start: Sequence[str], file: str) -> str:
    """What parts the cells of a table that starts with these lines, or "" if it is no table."""
    header = next((line for line in start if not _EMPTY.fullmatch(line)), "")
    for delimiter in ",;\t" * (not file.lower().endswith((".json", ".jsonl"))):
        cells = [cell.strip(' "').lower() for cell in header.split(delimiter)]
        if any(cell in _COLUMNS for cell in cells) and not re.search(r"\|[-=]|[⊢{]", header):
            return delimiter
    if file.lower().endswith((".csv", ".tsv")):
        raise InputError(f"{file}, line 1: no column has the header 'sequent' or 'typed'")
    return ""


def rows(lines: Iterable[str], delimiter: str, file: str) -> list[tuple[str, Record]]:
    """A record for each row that is not empty, with its place. Every column is kept."""
    lines = ("" if line.startswith("sep=") else line for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        (_, header), *body = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: not CSV ({error})") from None
    names = [name.strip().lower() if name.strip().lower() in _KNOWN else name for name in header]
    columns = [at for at, name in enumerate(names) if name in (*_COLUMNS, "prompt")]
    if len(columns) != 1 or len(set(filter(None, names))) < len(list(filter(None, names))):
        raise InputError(
            f"{file}, line 1: the headers must differ, and only one be 'sequent' or 'typed'"
        )
    items = []
    for number, row in body:
        cause = f"its sequent runs over several cells; put quotes around one with {delimiter!r}"
        text, *later = [plain(cell) for cell in row[columns[0] :]] or [""]
        runs_over = not re.search(TURNSTILE, text) and re.search(TURNSTILE, "".join(later))
        is_split = (runs_over and not text.startswith("THM")) or "".join(row[len(names) :]).strip()
        items.append(Item(number, text, fault=cause if is_split else ""))
    records = []
    for (number, row), item in zip(body, checked(items, file), strict=True):
        cells = {n: cell for n, cell in zip(names, row, strict=False) if n and n not in _COLUMNS}
        field = "prompt" if item.text.startswith("THM ") else "typed"
        records.append((f"line {number}", {"name": f"line {number}"} | cells | {field: item.text}))
    return records
