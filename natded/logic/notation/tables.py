"""A spreadsheet of sequents, saved as CSV. They stand under the header `sequent` or `typed`."""

import csv
import re
from collections.abc import Iterable

from natded.errors import InputError
from natded.files import Record
from natded.logic.notation.markup import plain
from natded.logic.notation.sheets import Item, checked

_COLUMNS = ("sequent", "typed")
_KNOWN = (*_COLUMNS, "name", "written")


def delimiter_of(header: str, file: str) -> str:
    """What parts the cells of a table with this first line, or "" if it is no table."""
    for delimiter in ",;\t":
        cells = [cell.strip(' "').lower() for cell in header.split(delimiter)]
        if any(cell in _COLUMNS for cell in cells) and not re.search(r"\|[-=]|⊢", header):
            return delimiter
    if file.lower().endswith((".csv", ".tsv")):
        raise InputError(f"{file}, line 1: no column has the header 'sequent' or 'typed'")
    return ""


def rows(lines: Iterable[str], delimiter: str, file: str) -> list[tuple[str, Record]]:
    """A record for each row that is not empty, with its place. Every column is kept."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        (_, header), *body = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: not CSV ({error})") from None
    names = [name.strip().lower() if name.strip().lower() in _KNOWN else name for name in header]
    columns = [at for at, name in enumerate(names) if name in _COLUMNS]
    if len(columns) != 1 or len(set(filter(None, names))) < len(list(filter(None, names))):
        raise InputError(
            f"{file}, line 1: the headers must differ, and one be 'sequent' or 'typed'"
        )
    items = []
    for number, row in body:
        cause = f"it has more cells than the header; put quotes around a cell with {delimiter!r}"
        text = plain("".join(row[columns[0] : columns[0] + 1]))
        items.append(Item(number, text, fault=cause if "".join(row[len(names) :]).strip() else ""))
    records = []
    for (number, row), item in zip(body, checked(items, file), strict=True):
        cells = {n: cell for n, cell in zip(names, row, strict=False) if n and n not in _COLUMNS}
        field = "prompt" if item.text.startswith("THM ") else "typed"
        records.append((f"line {number}", {"name": f"line {number}"} | cells | {field: item.text}))
    return records
