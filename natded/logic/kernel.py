"""The checker's inner loop, on the bytes of a prompt and a proof.

It is plain Python that Numba can also compile, so one text serves a single
proof at once and a million quickly. Tokens must be parted by single spaces,
which makes two formulas equal exactly when their bytes are.
"""

import numpy as np
import numpy.typing as npt

Numbers = npt.NDArray[np.int64]

# A row for each premise of the prompt, one for its conclusion, and one for each line.
START, END, DEPTH, RULE, COUNT, BOX, AROUND, LAST, LIVE, CITES = range(10)
MOST_CITES = 5
# A row of the rule table. Each test is a citation or the result, two turns, and what stands there.
NAME, LINES, CITED, TESTS = range(4)
STAY, LEFT, RIGHT = range(3)
PREMISE, ASSUMPTION = range(2)
(
    SOUND,
    UNREADABLE,
    EXTRA_PREMISE,
    OTHER_PREMISE,
    NO_BOX,
    TOO_DEEP,
    MISCOUNTED,
    NOT_EARLIER,
    OUT_OF_SCOPE,
    NOT_A_BOX,
    STILL_OPEN,
    BOX_OUT_OF_SCOPE,
    NOT_ITS_END,
    MISFIT,
    OTHER_RESULT,
    EMPTY,
    FEW_PREMISES,
    IN_A_BOX,
    OTHER_CONCLUSION,
) = range(19)

_NONE = -1
_SPACE, _OPEN, _CLOSE, _NOT, _AND, _OR, _IMPLIES, _BAR, _COMMA, _COLON, _SEMICOLON = b" ()~&v>|,:;"
_FALSUM, _N, _ZERO = b"FN0"
_THM, _SEQ, _PRF, _QED = (int.from_bytes(word) for word in (b"THM", b"SEQ", b"PRF", b"QED"))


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
    if premises == _NONE or count == _NONE:
        return UNREADABLE, 0, 0, 0, 0, rows
    rows = rows[: premises + 1 + count]
    lines, values = rows[premises + 1 :], np.empty((3, 2), np.int64)
    for at in range(count):
        fault, detail = _place(text, rows, premises, at), 0
        if not fault:
            fault, detail = _citations(lines, at, rules[lines[at, RULE]])
        if not fault:
            fault, detail = _fit(text, lines, at, rules[lines[at, RULE]], middles, values)
        if fault:
            return fault, at, detail, first, premises, rows
    fault = _ending(text, rows, premises)
    return fault, max(count - 1, 0), 0 if fault else _mark_live(lines), first, premises, rows


def _place(text: bytes, rows: Numbers, premises: int, at: int) -> int:
    """Checks that a line is the premise due, if any, and opens and ends boxes for it."""
    lines = rows[premises + 1 :]
    line = lines[at]
    if at >= premises and line[RULE] == PREMISE:
        return EXTRA_PREMISE
    if at < premises and (line[RULE] != PREMISE or not _equal(text, line, rows[at])):
        return OTHER_PREMISE
    box, depth = (lines[at - 1, BOX], lines[at - 1, DEPTH]) if at else (_NONE, 0)
    around = line[DEPTH] - (line[RULE] == ASSUMPTION)
    if not 0 <= around <= depth:
        return NO_BOX if around < 0 else TOO_DEEP
    for _ in range(depth - around):
        lines[box, LAST], box = at - 1, lines[box, AROUND]
    line[BOX], line[AROUND], line[LAST] = at if line[RULE] == ASSUMPTION else box, box, _NONE
    return SOUND


def _citations(lines: Numbers, at: int, rule: Numbers) -> tuple[int, int]:
    if lines[at, COUNT] != rule[CITED]:
        return MISCOUNTED, 0
    for place in range(rule[CITED]):
        if not 0 <= lines[at, CITES + place] < at:
            return NOT_EARLIER, place
    for place in range(rule[LINES]):
        if _has_ended(lines, lines[lines[at, CITES + place], BOX]):
            return OUT_OF_SCOPE, place
    for place in range(rule[LINES], rule[CITED], 2):
        start, end = lines[at, CITES + place], lines[at, CITES + place + 1]
        if lines[start, RULE] != ASSUMPTION:
            return NOT_A_BOX, place
        if not _has_ended(lines, start):
            return STILL_OPEN, place
        if _has_ended(lines, lines[start, AROUND]):
            return BOX_OUT_OF_SCOPE, place
        if lines[start, LAST] != end or lines[end, BOX] != start:
            return NOT_ITS_END, place
    return SOUND, 0


def _has_ended(lines: Numbers, box: int) -> bool:
    return box != _NONE and lines[box, LAST] != _NONE


def _fit(
    text: bytes, lines: Numbers, at: int, rule: Numbers, middles: Numbers, values: Numbers
) -> tuple[int, int]:
    """Matches the rule's patterns. A test expects a connective, falsum, or the letter 0, 1 or 2."""
    values[:] = _NONE
    for test in range(TESTS, len(rule), 4):
        place, expected = rule[test], rule[test + 3]
        if place == _NONE:
            break
        row = lines[at if place == rule[CITED] else lines[at, CITES + place]]
        start, end = row[START], row[END]
        for turn in (rule[test + 1], rule[test + 2]):
            if turn == LEFT:
                start, end = start + 2, middles[start] - 1
            elif turn == RIGHT:
                start, end = middles[start] + 2, end - 2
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


def _ending(text: bytes, rows: Numbers, premises: int) -> int:
    count = len(rows) - premises - 1
    if count < max(premises, 1):
        return FEW_PREMISES if count else EMPTY
    if rows[-1, DEPTH]:
        return IN_A_BOX
    return SOUND if _equal(text, rows[-1], rows[premises]) else OTHER_CONCLUSION


def _mark_live(lines: Numbers) -> int:
    """Marks the premises and what the last line depends on, and counts them."""
    lines[-1, LIVE], count = True, 0
    for at in range(len(lines) - 1, -1, -1):
        if lines[at, LIVE] or lines[at, RULE] == PREMISE:
            lines[at, LIVE], count = True, count + 1
            for place in range(lines[at, COUNT]):
                lines[lines[at, CITES + place], LIVE] = True
    return count


def _equal(text: bytes, row: Numbers, other: Numbers) -> bool:
    return _same(text, row[START], row[END], other[START], other[END])


def _same(text: bytes, start: int, end: int, other: int, other_end: int) -> bool:
    if end - start != other_end - other:
        return False
    while start < end and text[start] == text[other]:
        start, other = start + 1, other + 1
    return start == end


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


def _word(text: bytes, at: int) -> tuple[int, int]:
    """A short token's bytes as one number, and the place of the next token."""
    word, start = 0, at
    while text[at] > _SPACE:
        word, at = word << 8 | int(text[at]) if at < start + 7 else _NONE, at + 1
    return (word, at + 1) if text[at] == _SPACE and at > start else (_NONE, len(text) - 1)


def _number(text: bytes, at: int) -> int:
    if text[at] != _N:
        return _NONE
    number, end = 0, at + 1
    while _ZERO <= text[end] < _ZERO + 10 and end < at + 19:
        number, end = 10 * number + int(text[end]) - _ZERO, end + 1
    return number if end > at + 1 and text[end] == _SPACE else _NONE


def _is_name(text: bytes, start: int, end: int) -> bool:
    """Whether the bytes are letters, underscores and later digits. Any past ASCII is a letter."""
    for at in range(start, end):
        letter = 97 <= text[at] | 32 <= 122 or text[at] == 95 or text[at] > 127
        if not (letter or (at > start and _ZERO <= text[at] < _ZERO + 10)):
            return False
    return start < end < len(text) - 2
