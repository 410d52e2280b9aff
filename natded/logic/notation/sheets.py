"""A text file of sequents, one on a line or one over several:

p & q |- q
K -> L
K
therefore L
"""

import itertools
import re
from collections.abc import Iterable, Iterator

from natded.errors import InputError
from natded.logic.notation.sequents import THEREFORE, TURNSTILE

# A line's number from 1, and its text.
Numbered = tuple[int, str]

_PROSE = re.compile(r"[\w\s,.&/()]+")
_LONG = re.compile(r"(?!\w\d*v\w)[^\W\d]{2}")
_NAME = re.compile(r"(?<!\w)(?!(?:and|or|not|v)(?!\w))\w+")


def sequents_in(lines: Iterable[Numbered], file: str) -> Iterator[Numbered]:
    """The text of each sequent among the lines that are not blank, with its first line's number."""
    bare: list[Numbered] = []
    for line in lines:
        number, text = line
        turnstile = re.search(TURNSTILE, text)
        if not (turnstile or text.split()[0] == "THM"):
            bare.append(line)
            continue
        opens = turnstile and not text[: turnstile.start()].strip()
        if turnstile and re.fullmatch(THEREFORE, turnstile[0]):
            yield _argument([*bare, line], bool(opens), file)
        elif bare and opens:
            raise InputError(
                f"{file}, line {number}: the lines above may be its premises or sequents of their"
                " own; write 'therefore' here, or put '|-' before each of them"
            )
        else:
            yield from (_checked(each, each[1], file) for each in bare)
            yield line
        bare = []
    yield from (_checked(each, each[1], file) for each in bare)


def _argument(lines: list[Numbered], concludes_alone: bool, file: str) -> Numbered:
    """Premises on their own lines and the line with the conclusion, as one sequent."""
    first = lines[0][0]
    gaps = {below[0] - above[0] for above, below in itertools.pairwise(lines)}
    if len(gaps) > 1 or (gaps - {1} and not concludes_alone):
        raise InputError(
            f"{file}, line {first}: a blank line may end a sequent here or part two premises;"
            " remove it, or put '|-' before each formula that stands alone"
        )
    if len(lines) == 1 and concludes_alone:
        return lines[0]
    text = ", ".join(text.rstrip(",;") for _, text in lines)
    _checked(lines[0], text, file)
    return first, text


def _checked(line: Numbered, sequent: str, file: str) -> Numbered:
    """Refuses a title such as 'Truth and falsity': whole words that do not come again."""
    number, text = line
    if _PROSE.fullmatch(text):
        words, everywhere = set(_NAME.findall(text)), _NAME.findall(sequent)
        once = sum(word in words for word in everywhere) == len(words)
        if once and any(map(_LONG.match, words)):
            raise InputError(
                f"{file}, line {number}: {text[:40]!r} may be a title; remove it, or write the"
                " whole sequent on one line with '|-'"
            )
    return line
