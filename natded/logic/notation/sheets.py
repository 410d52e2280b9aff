# ruff: noqa: RUF001
"""A problem sheet: sequents with their labels, between titles and comments.

    Problem sheet 3
    # warm-up
    (a) p & q |- q
    (b) K -> L
        K
        therefore L

A line that may be a premise is never dropped, since the answer would be to another sequent.
"""

import collections
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from natded.errors import InputError, LimitError
from natded.logic.notation.labels import NAME, split_label, split_labels
from natded.logic.notation.markup import plain
from natded.logic.notation.sequents import SIGNS, THEREFORE, TURNSTILE, is_ambiguous, parse_typed

# A line's number from 1, and its text.
Numbered = tuple[int, str]

_COMMENT = re.compile(r"(?:^|(?<=\s))[#%]")
_LAYOUT = re.compile(
    r"\s*+\\(?:\w*section|title|author|date|maketitle|documentclass|usepackage|\w*newcommand)\b"
)
_TIDIED = {
    r"(?<=[\w)\]])\.$|&(?=\s?\\(?:vdash|therefore))|/(?=\s?∴)": " ",
    r"(?<!\w)(?i:therefore),": "therefore ",
}
_RULED = re.compile(r"[-=_─—*]{3,}")
_PROSE = re.compile(r"[\w\s,.:;!?'’\"&/()–—-]+")
_LONG = re.compile(r"(?!\w\d*v\w)[^\W\d]{2}")
_VARIABLE = re.compile(r"(?<![\w'’])[b-z](?!\w)")
_LOOSE_SLASH = re.compile(r"(?<=[0-9])/(?=[0-9])|(?<=\w\w\w)/(?=\w\w)")
_MOST_FAULTS = 50


class Item(NamedTuple):
    """A sequent's text, its first line's number and its label, or else why it cannot be read."""

    number: int
    text: str
    label: str = ""
    fault: str = ""
    after_blank: bool = False


def items_in(lines: Iterable[Numbered], file: str) -> list[Item]:
    """The sequents among the lines that are not blank. Raises InputError with every fault."""
    content = list(_content(lines))
    split = zip(content, split_labels([line.text for line in content]), strict=True)
    labelled = (line._replace(label=label, text=text) for line, (label, text) in split)
    return checked(_arguments(labelled), file)


def checked(items: Iterable[Item], file: str, unit: str = "line") -> list[Item]:
    """The items without the space around them, unless any cannot be read."""
    items, faults = list(items), []
    for item in items:
        if fault := item.fault or _fault(item.text):
            joint = "," if fault.startswith("column") else ":"
            faults.append(f"{file}, {unit} {item.number}{joint} {fault}")
    if more := len(faults[_MOST_FAULTS:]):
        faults[_MOST_FAULTS:] = [f"and {more:,} more"]
    if faults:
        raise InputError("\n".join(faults))
    return [item._replace(text=item.text.strip()) for item in items]


def _fault(text: str) -> str:
    """Why a text is no sequent. One past a limit is refused later, and alone."""
    try:
        if text.split()[:1] != ["THM"]:
            parse_typed(text)
    except LimitError:
        return ""
    except InputError as error:
        return str(error)
    return ""


def _content(lines: Iterable[Numbered]) -> Iterator[Item]:
    """The lines without their markup and comments."""
    above, blank = 0, False
    for number, line in lines:
        blank, above = blank or number > above + 1, number
        if _LAYOUT.match(line) and not re.search(TURNSTILE, line):
            blank = True
            continue
        text, fault = plain(_without_instruction(line)).rstrip(), ""
        if re.match(rf"\s*+#\s*+(?:{TURNSTILE})", text):
            fault = "'#' may start a comment or be falsum; remove the line, or write 'false'"
        else:
            text = _without_comment(text)
        for pattern, tidy in _TIDIED.items():
            text = re.sub(pattern, tidy, text)
        if text.strip():
            yield Item(number, text.rstrip(), "", fault, blank)
            blank = False


def _without_comment(text: str) -> str:
    """`#` is falsum wherever the line reads so, and after a connective."""
    if _COMMENT.search(text) and _fault(split_label(text)[1]):
        for found in _COMMENT.finditer(text):
            before = text[max(found.start() - 20, 0) : found.start()]
            if not re.search(
                rf"(?:{'|'.join(SIGNS.values())}|{TURNSTILE}|\()\s*$", before.replace("#", "x")
            ):
                # A comment after a formula must not take the turnstile with it.
                takes = before.strip() and re.search(TURNSTILE, text[found.start() :])
                return (
                    text
                    if takes and not re.search(TURNSTILE, text[: found.start()])
                    else text[: found.start()].rstrip()
                )
    return text


def _without_instruction(line: str) -> str:
    """Of a line such as `1. Show that $p |- p$.`, the label and the sequent."""
    if line.count("$") == 2:
        before, maths, after = line.split("$")
        words = split_label(before)[1].strip()
        is_apart = set(NAME.findall(maths)).isdisjoint(NAME.findall(f"{words} {after}"))
        if re.search(TURNSTILE, maths) and _is_prose(f"{words} {after}") and is_apart:
            return f"{before.rstrip().removesuffix(words)} {maths}"
    return line


def _arguments(lines: Iterable[Item]) -> Iterator[Item]:
    """Joins premises on lines of their own to their conclusion, and drops the titles."""
    bare: list[Item] = []
    heading = ""
    for line in lines:
        if not line.text.strip():
            yield from _alone(bare)
            bare, heading = [], line.label
            continue
        line, heading = line._replace(label=line.label or heading), ""  # noqa: PLW2901
        turnstile = re.search(TURNSTILE, _LOOSE_SLASH.sub(" ", line.text))
        if not (turnstile or line.text.split()[0] == "THM"):
            bare.append(line)
            continue
        opens = bool(turnstile and not line.text[: turnstile.start()].strip())
        if turnstile and re.fullmatch(THEREFORE, turnstile[0]):
            yield from _argument([*bare, line], opens)
        elif _may_continue(list(_alone(bare)), line, opens):
            yield line._replace(
                fault="the lines above may be its premises or sequents of their own;"
                " write 'therefore' here, or put '|-' before each of them"
            )
        else:
            yield from (*_alone(bare), line)
        bare = []
    yield from _alone(bare)


def _may_continue(above: Sequence[Item], line: Item, concludes_alone: bool) -> bool:
    """Whether a line with a turnstile looks like the end of the formulas above it."""
    if line.label or not above:
        return False
    return concludes_alone or (any(each.label for each in above) and not line.after_blank)


def _alone(lines: Sequence[Item]) -> Iterator[Item]:
    """Lines with no turnstile that lead up to no conclusion. Each is a title or a formula."""
    for at, line in enumerate(lines):
        if _RULED.fullmatch(line.text.strip()):
            if 0 < at < len(lines) - 1 and not _is_prose(lines[at - 1].text):
                yield line._replace(fault="a rule may stand for a turnstile; write 'therefore'")
        elif not _is_prose(line.text):
            yield line
        elif not _is_heading(line):
            cause = "may be a title; put '#' before it, or '|-' if it is a formula"
            yield line._replace(fault=f"{line.text.strip()[:40]!r} {cause}")


def _argument(lines: list[Item], concludes_alone: bool) -> Iterator[Item]:
    """Premises on their own lines and the line with the conclusion, as one sequent."""
    lines = _without_titles([line for line in lines if not _RULED.fullmatch(line.text.strip())])
    labelled = [at for at, line in enumerate(lines) if line.label]
    premises = len(lines) - concludes_alone
    numbered = len(labelled) > 1 and labelled[:premises] == list(range(premises))
    if labelled and not numbered:
        yield from _alone(lines[: labelled[-1]])
        lines = lines[labelled[-1] :]
    first, gaps = lines[0], {line.after_blank for line in lines[1:]}
    fault = next(filter(None, (line.fault for line in lines)), "")
    if len(gaps) > 1 or (True in gaps and not concludes_alone):
        fault = "a blank line may end a sequent here or part two premises;"
        fault += " remove it, or put '|-' before each formula that stands alone"
    elif numbered and (first.label != "1" or any(re.search(r",\s*+\S", x.text) for x in lines)):
        fault = "these may be numbered premises or several exercises;"
        fault += " number premises from 1, one on each line, or put '|-' before a lone formula"
    elif labelled and labelled[-1] == premises and premises and not numbered:
        fault = "the lines above may be its premises; label all of them, or only the first"
    rest = (line.text.strip().rstrip(",;") for line in lines[1:])
    text = ", ".join([first.text.rstrip(",;"), *rest])
    # Where the premises are numbered, the first number is no name for the whole.
    yield first._replace(text=text, label="" if numbered else first.label, fault=fault)


def _without_titles(lines: list[Item]) -> list[Item]:
    """Drops the words above an argument that cannot be among its premises."""
    below = collections.Counter(NAME.findall(" ".join(line.text for line in lines)))
    for at, line in enumerate(lines[:-1]):
        below.subtract(words := NAME.findall(line.text))
        is_apart = lines[at + 1].after_blank and _fault(f"|- {line.text}")
        if not (_is_prose(line.text) and _is_heading(line)):
            return lines[at:]
        if not is_apart and any(below[word] for word in words):
            return lines[at:]
    return lines[-1:]


def _is_heading(line: Item) -> bool:
    """Whether some words are surely no exercise, even one with a slip in it."""
    text = line.text.strip()
    if not _fault(text):
        return line.number == 1 and text[0].isupper() and bool(re.fullmatch(r"[\w\s]+", text))
    has_letters = _VARIABLE.search(text) or (line.label and re.search(r"\b[B-Z]\b", text))
    return not (has_letters or is_ambiguous(text))


def _is_prose(text: str) -> bool:
    """Whether a line is words, and no formula whose atoms come again."""
    words = NAME.findall(text)
    if not (_PROSE.fullmatch(text) and any(map(_LONG.match, words))):
        return False
    return len(set(words)) == len(words) or bool(_fault(f"|- {text}"))
