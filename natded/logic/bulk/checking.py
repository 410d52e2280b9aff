"""The rules as arrays for the compiled checker, and its findings as messages."""

from collections.abc import Iterator

import numpy as np

from natded.logic.bulk import compiled
from natded.logic.calculus import LETTERS, RULE_NAMES, RULES
from natded.logic.checker import Fault
from natded.logic.formula import MAX_NESTING, Formula, match, parse_formula, substitute

# A text this short cannot hold a formula of over `MAX_TOKENS`, so that limit needs no test here.
_MOST_CHARACTERS = 40_000
_FAULTS = {getattr(compiled, fault.name, None): fault for fault in Fault}


def check_texts(prompt: str, proof: str) -> tuple[int, int, str] | None:
    """The length, the pruned length and the reason that `judge` would give.

    Gives None for a rare fault, and unless both texts are in ASCII, singly spaced and short.
    """
    if not (prompt.isascii() and proof.isascii()) or len(prompt) + len(proof) > _MOST_CHARACTERS:
        return None
    text = f"{prompt} {proof} \0"
    found = compiled.examine(text.encode(), len(prompt) + 1, _TABLE, MAX_NESTING)
    fault, at, detail, first, premises, rows = found
    lines = rows[premises + 1 :]
    if fault in (compiled.SOUND, compiled.UNSURE):
        return None if fault else (len(lines), detail, "")
    name, cites = RULE_NAMES[lines[at, compiled.RULE]], lines[at, compiled.CITES :].tolist()
    rule = RULES[name]
    letters: dict[str, Formula] = {}
    if fault == compiled.OTHER_RESULT:
        for pattern, row in zip(rule.cited, lines[cites[: len(rule.cited)]].tolist(), strict=True):
            match(pattern, parse_formula(text[row[compiled.START] : row[compiled.END]]), letters)
    details = {"rule": name, "cited": first + cites[detail], "patterns": " , ".join(rule.cited)}
    error = _FAULTS[fault].error(first + at, formula=substitute(rule.gives, letters), **details)
    return len(lines), 0, str(error)


def _tests(place: int, pattern: Formula, turns: str = "") -> Iterator[int]:
    """Three numbers for each part of a pattern, wholes first: see `TESTS` in compiled.py."""
    expected = LETTERS.index(pattern) if pattern in LETTERS else ord(pattern.op or pattern)
    yield from (place, int(f"1{turns}", 2), expected)
    for part, turn in zip(pattern.parts[::-1], "10", strict=False):
        yield from _tests(place, part, turn + turns)


def _table() -> compiled.Numbers:
    rows = {name: [int.from_bytes(name.encode()), 0, 0] for name in RULE_NAMES}
    for name, rule in RULES.items():
        tests = [n for found in enumerate([*rule.cited, rule.gives]) for n in _tests(*found)]
        rows[name][1:] = len(rule.lines), len(rule.cited), *tests
    width = max(map(len, rows.values()))
    return np.array([row + [-1] * (width - len(row)) for row in rows.values()])


_TABLE = _table()
