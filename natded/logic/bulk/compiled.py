"""The checker again, on the bytes of a prompt and a proof, for Numba to compile.

Tokens must be parted by single spaces. Two formulas are then equal exactly when their bytes are,
so a formula is no more than where it starts and ends in the text.
"""

import numpy as np
import numpy.typing as npt

from natded.compiling import jit, jit_helper

Numbers = npt.NDArray[np.int64]

# A row for each premise of the prompt, one for its conclusion, and one for each line.
START, END, DEPTH, RULE, COUNT, BOX, AROUND, LAST, LIVE, CITES = range(10)
MOST_CITES = 6
# A row of the rule table. From TESTS on, each three numbers say which cited formula or result to
# look at, the way down to one of its parts, and what must stand there. The way is read from its
# lowest bit, with 0 for left and 1 for right, until only a 1 is left.
NAME, LINES, CITED, TESTS = range(4)
PREMISE, ASSUMPTION = range(2)
# What `examine` finds. With rarer faults, and text that it cannot read, it is `UNSURE`.
SOUND, UNSURE, NOT_EARLIER, OUT_OF_SCOPE, MISFIT, OTHER_RESULT = range(6)

_NONE = -1
_SPACE, _OPEN, _CLOSE, _NOT, _AND, _OR, _IMPLIES, _BAR, _COMMA, _COLON, _SEMICOLON = b" ()~&v>|,:;"
_FALSUM, _N, _ZERO = b"FN0"
_THM, _SEQ, _PRF, _QED = (int.from_bytes(word) for word in (b"THM", b"SEQ", b"PRF", b"QED"))


@jit
def examine(
    text: bytes, split: int, rules: Numbers, nesting: int
) -> tuple[int, int, int, int, int, Numbers]:
    """Checks the proof after `split` against the prompt before it. `text` ends in a space and a 0.

    Returns:
      The fault, its line from 0, and the citation at fault or else the pruned length.
      Then the first line's number, the number of premises, and the rows.
    """
    # For each '(' the place of its connective, and then the stack of those still open.
    middles = np.empty(len(text) + nesting, np.int64)
    room = 2
    for byte in text:
        room += byte in (_SEMICOLON, _COMMA)
    rows = np.zeros((room + 1, CITES + MOST_CITES), np.int64)
    premises = _read_prompt(text, split, rows, middles)
    count, first = _read_proof(text, split, rows[premises + 1 :], rules, middles)
    if premises == _NONE or count < max(premises, 1):
        return UNSURE, 0, 0, 0, 0, rows
    rows = rows[: premises + 1 + count]
    lines, values = rows[premises + 1 :], np.empty((4, 2), np.int64)
    for at in range(count):
        rule = rules[lines[at, RULE]]
        if not _place(text, rows, premises, at) or lines[at, COUNT] != rule[CITED]:
            return UNSURE, at, 0, first, premises, rows
        fault, detail = _citations(lines, at, rule)
        if not fault:
            fault, detail = _fit(text, lines, at, rule, middles, values)
        if fault:
            return fault, at, detail, first, premises, rows
    concludes = not rows[-1, DEPTH] and _equal(text, rows[-1], rows[premises])
    return SOUND if concludes else UNSURE, 0, _mark_live(lines), first, premises, rows


@jit_helper
def _place(text: bytes, rows: Numbers, premises: int, at: int) -> bool:
    """Opens and ends boxes for a line. Gives whether its depth, and any premise due, are right."""
    lines = rows[premises + 1 :]
    line = lines[at]
    is_premise = line[RULE] == PREMISE
    if is_premise != (at < premises) or (is_premise and not _equal(text, line, rows[at])):
        return False
    box, depth = (lines[at - 1, BOX], lines[at - 1, DEPTH]) if at else (_NONE, 0)
    around = line[DEPTH] - (line[RULE] == ASSUMPTION)
    if not 0 <= around <= depth:
        return False
    for _ in range(depth - around):
        lines[box, LAST], box = at - 1, lines[box, AROUND]
    line[BOX], line[AROUND], line[LAST] = at if line[RULE] == ASSUMPTION else box, box, _NONE
    return True


@jit_helper
def _citations(lines: Numbers, at: int, rule: Numbers) -> tuple[int, int]:
    for place in range(rule[CITED]):
        if not 0 <= lines[at, CITES + place] < at:
            return NOT_EARLIER, place
    for place in range(rule[LINES]):
        if _has_ended(lines, lines[lines[at, CITES + place], BOX]):
            return OUT_OF_SCOPE, place
    for place in range(rule[LINES], rule[CITED], 2):
        start, end = lines[at, CITES + place], lines[at, CITES + place + 1]
        is_whole_box = lines[start, LAST] == end and lines[end, BOX] == start
        if not is_whole_box or _has_ended(lines, lines[start, AROUND]):
            return UNSURE, place
    return SOUND, 0


@jit_helper
def _has_ended(lines: Numbers, box: int) -> bool:
    return box != _NONE and lines[box, LAST] != _NONE


@jit_helper
def _fit(
    text: bytes, lines: Numbers, at: int, rule: Numbers, middles: Numbers, values: Numbers
) -> tuple[int, int]:
    """Matches the rule's patterns. A test expects a connective, falsum, or a letter from 0."""
    values[:] = _NONE
    for test in range(TESTS, len(rule), 3):
        place, way, expected = rule[test], rule[test + 1], rule[test + 2]
        if place == _NONE:
            break
        row = lines[at if place == rule[CITED] else lines[at, CITES + place]]
        start, end = row[START], row[END]
        while way > 1:
            middle = middles[start]
            start, end = (middle + 2, end - 2) if way & 1 else (start + 2, middle - 1)
            way >>= 1
        if expected == _FALSUM:
            fits = end == start + 1 and text[start] == _FALSUM
        elif expected >= len(values):
            fits = text[start] == _OPEN and text[middles[start]] == expected
        elif values[expected, START] == _NONE:
            values[expected, START], values[expected, END], fits = start, end, True
        else:
            fits = _same(text, start, end, values[expected, START], values[expected, END])
        if not fits:
            return OTHER_RESULT if place == rule[CITED] else MISFIT, place
    return SOUND, 0


@jit_helper
def _mark_live(lines: Numbers) -> int:
    """Marks the premises and what the last line depends on, and counts them."""
    lines[-1, LIVE], count = True, 0
    for at in range(len(lines) - 1, -1, -1):
        if lines[at, LIVE] or lines[at, RULE] == PREMISE:
            lines[at, LIVE], count = True, count + 1
            for place in range(lines[at, COUNT]):
                lines[lines[at, CITES + place], LIVE] = True
    return count


@jit_helper
def _equal(text: bytes, row: Numbers, other: Numbers) -> bool:
    return _same(text, row[START], row[END], other[START], other[END])


@jit_helper
def _same(text: bytes, start: int, end: int, other: int, other_end: int) -> bool:
    if end - start != other_end - other:
        return False
    while start < end and text[start] == text[other]:
        start, other = start + 1, other + 1
    return start == end


@jit_helper
def _read_prompt(text: bytes, split: int, rows: Numbers, middles: Numbers) -> int:
    """Fills in the rows of the premises and the conclusion, and counts the premises."""
    word, at = _word(text, 0)
    count, more = 0, _word(text, at)[0] != _SEQ
    if word != _THM:
        return _NONE
    word, at = (_COMMA, at) if more else _word(text, at)
    while word == _COMMA:
        word, at = _word(text, _read_formula(text, at, rows[count], middles))
        count += 1
    if word != _SEQ:
        return _NONE
    word, at = _word(text, _read_formula(text, at, rows[count], middles))
    return count if word == _PRF and at == split else _NONE


@jit_helper
def _read_proof(
    text: bytes, at: int, lines: Numbers, rules: Numbers, middles: Numbers
) -> tuple[int, int]:
    """Fills in a row for each line. Gives their count and the first one's number."""
    first = max(_number(text, at), 1)
    for count in range(len(lines)):
        word, after = _word(text, at)
        if word == _QED and after == len(text) - 1:
            return count, first
        if _number(text, at) != first + count:
            break
        at = _read_line(text, after, lines[count], rules, middles, first)
    return _NONE, 0


@jit_helper
def _read_line(
    text: bytes, at: int, line: Numbers, rules: Numbers, middles: Numbers, first: int
) -> int:
    """Reads what follows a line's number. It gives the place after that, like `_read_formula`."""
    while text[at] == _BAR and text[at + 1] == _SPACE:
        line[DEPTH], at = line[DEPTH] + 1, at + 2
    colon, at = _word(text, _read_formula(text, at, line, middles))
    name, at = _word(text, at)
    while line[RULE] < len(rules) and rules[line[RULE], NAME] != name:
        line[RULE] += 1
    while _number(text, at) != _NONE:
        line[CITES + min(line[COUNT], MOST_CITES - 1)] = _number(text, at) - first
        line[COUNT], at = line[COUNT] + 1, _word(text, at)[1]
    semicolon, at = _word(text, at)
    whole = colon == _COLON and semicolon == _SEMICOLON and line[RULE] < len(rules)
    return at if whole else len(text) - 1


@jit_helper
def _read_formula(text: bytes, at: int, row: Numbers, middles: Numbers) -> int:
    """Records where a formula lies, and gives the place after it. A fault gives the text's end."""
    row[START], top, failed = at, len(text), len(text) - 1
    while True:
        word, after = _word(text, at)
        if word == _OPEN and top < len(middles):
            middles[top], top = at, top + 1
            negates = _word(text, after)[0] == _NOT
            middles[at], at = after if negates else _NONE, after + 2 * negates
            continue
        if word in (_OR, _SEQ, _PRF) or not _is_name(text, at, after - 1):
            return failed
        at = after
        while top > len(text) and middles[middles[top - 1]] != _NONE:
            word, at = _word(text, at)
            if word != _CLOSE:
                return failed
            top -= 1
        if top == len(text):
            row[END] = at - 1
            return at
        middles[middles[top - 1]] = at
        word, at = _word(text, at)
        if word not in (_AND, _OR, _IMPLIES):
            return failed


@jit_helper
def _word(text: bytes, at: int) -> tuple[int, int]:
    """A short token's bytes as one number, and the place of the next token."""
    word, start = 0, at
    while text[at] > _SPACE:
        word, at = word << 8 | int(text[at]) if at < start + 7 else _NONE, at + 1
    return (word, at + 1) if text[at] == _SPACE and at > start else (_NONE, len(text) - 1)


@jit_helper
def _number(text: bytes, at: int) -> int:
    if text[at] != _N:
        return _NONE
    number, end = 0, at + 1
    while _ZERO <= text[end] < _ZERO + 10 and end < at + 19:
        number, end = 10 * number + int(text[end]) - _ZERO, end + 1
    return number if end > at + 1 and text[end] == _SPACE else _NONE


@jit_helper
def _is_name(text: bytes, start: int, end: int) -> bool:
    """Whether the bytes are letters, underscores and later digits."""
    for at in range(start, end):
        letter = 97 <= text[at] | 32 <= 122 or text[at] == 95
        if not (letter or (at > start and _ZERO <= text[at] < _ZERO + 10)):
            return False
    return start < end < len(text) - 2
