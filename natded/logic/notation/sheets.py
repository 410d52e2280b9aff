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

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from natded.errors import InputError, LimitError
from natded.logic.notation.markup import plain
from natded.logic.notation.sequents import SIGNS, THEREFORE, TURNSTILE, parse_typed

# A line's number from 1, and its text.
Numbered = tuple[int, str]

# How a formula may start, and a connective may not.
_OPENING = rf"(?!(?:v|or|and|therefore)\b|v[A-Za-z(])(?:[\w(\[{{⊥⊤]|{SIGNS['not']})"
_KIND = r"(?i:exercise|problem|question|ex|q)\.? ?"
_LABELS = (
    r"\\item(?![A-Za-z])(?:\[([^\]]{1,20})\])?|[•*‣◦▪–](?=\s)",
    rf"({_KIND}[0-9]+(?:\.?\w+)?)(?:[:)]|(?:(?<![qQ][0-9])\.)?(?=\s++(?:{_OPENING}|$)))",
    r"[(\[]?((?:[A-Za-z]{1,3}\.)?[0-9]+(?:\.[0-9]+)*(?:[a-z](?=[.):]))?)(?:[.):\]]|(?=\s))",
    r"([a-zA-Z]|[ivx]{2,5})\)",
    rf"\(([a-zA-Z]|[ivx]{{2,5}})\)(?=\s*+(?:{_OPENING}|$))",
    r"(\w[\w .'-]{0,60}):(?!\|)",
)
# These are labels only if the rest of the sheet or of the line says so.
_LETTER_LABEL = re.compile(r"(\w{1,4})\.\s")
_BRACKETED = re.compile(rf"\((\w{{1,5}})\)\s*(?={TURNSTILE})")
_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|%|//)")
_LAYOUT = re.compile(
    r"\\(?:begin|end|\w*section|title|author|date|maketitle|documentclass|use\w+)\b"
)
_RULED = re.compile(r"[-=_─—*]{3,}")
_PROSE = re.compile(r"[\w\s,.:;!?'’\"&/()–—-]+")
_LONG = re.compile(r"(?!\w\d*v\w)[^\W\d]{2}")
_NAME = re.compile(r"(?<!\w)(?!(?:and|or|not|v)(?!\w))\w+")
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
    return checked(_arguments(_unlabelled(list(_content(lines)))), file)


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
        if _LAYOUT.match(line.lstrip()) and not re.search(TURNSTILE, line):
            blank = True
            continue
        text, fault = plain(_without_instruction(line)).rstrip(), ""
        if found := _COMMENT.search(text):
            if re.match(rf"\s*#\s*(?:{TURNSTILE})", text):
                fault = "'#' may start a comment or be falsum; remove the line, or write 'false'"
            elif _fault(_split_label(text)[1]) and not _ends_in_sign(text[: found.start()]):
                text = text[: found.start()].rstrip()
        if text.strip():
            yield Item(number, re.sub(r"(?<=[\w)\]])\.$", "", text), "", fault, blank)
            blank = False


def _without_instruction(line: str) -> str:
    """Of a line such as `1. Show that $p |- p$.`, the label and the sequent."""
    if line.count("$") == 2:
        before, maths, after = line.split("$")
        words = _split_label(before)[1].strip()
        is_apart = set(_NAME.findall(maths)).isdisjoint(_NAME.findall(f"{words} {after}"))
        if re.search(TURNSTILE, maths) and _is_prose(f"{words} {after}") and is_apart:
            return f"{before.rstrip().removesuffix(words)} {maths}"
    return line


def _ends_in_sign(text: str) -> bool:
    return bool(
        re.search(rf"(?:{'|'.join([*SIGNS.values(), TURNSTILE])}|[,(])$", text.rstrip()[-20:])
    )


def _unlabelled(lines: Sequence[Item]) -> Iterator[Item]:
    """The lines with spaces for their labels, so that a fault keeps its column."""
    lettered = [found[1] for line in lines if (found := _LETTER_LABEL.match(line.text.lstrip()))]
    in_order = any(
        (a[:-1] == b[:-1] and ord(a[-1]) + 1 == ord(b[-1])) or b == a + "i"
        for a, b in itertools.pairwise(lettered)
    )
    bodies = "\n".join(line.text.lstrip().removeprefix("- ") for line in lines)
    are_bullets = re.search("[~¬∼]", bodies) and not re.search(r"(?<![|<-])-(?!-?>)", bodies)
    for line in lines:
        text, label = line.text, ""
        if are_bullets and text.lstrip().startswith("- "):
            text = text.replace("-", " ", 1)
        found = (in_order and _LETTER_LABEL.match(text.lstrip())) or None
        # If the letter does not come again, the answer is the same whether or not it is a premise.
        if not found and (found := _BRACKETED.match(text.lstrip())):
            found = None if _NAME.findall(text).count(found[1]) > 1 else found
        if found:
            label, text = found[1], text.replace(found[0], " " * len(found[0]), 1)
        more, text = _split_label(text)
        yield line._replace(text=text, label=label or more)


def _split_label(text: str) -> tuple[str, str]:
    names: list[str] = []
    for pattern in _LABELS:
        if found := re.match(pattern, text.lstrip()):
            names += filter(None, found.groups())
            text = text.replace(found[0], " " * len(found[0]), 1)
    return " ".join(names), text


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
        turnstile = re.search(
            TURNSTILE, _LOOSE_SLASH.sub(" ", line.text) if _fault(line.text) else line.text
        )
        if not (turnstile or line.text.split()[0] == "THM"):
            bare.append(line)
            continue
        opens = bool(turnstile and not line.text[: turnstile.start()].strip())
        if turnstile and re.fullmatch(THEREFORE, turnstile[0]):
            yield _argument([*bare, line], opens)
        elif opens and not line.label and list(_alone(bare)):
            yield line._replace(
                fault="the lines above may be its premises or sequents of their own;"
                " write 'therefore' here, or put '|-' before each of them"
            )
        else:
            yield from (*_alone(bare), line)
        bare = []
    yield from _alone(bare)


def _alone(lines: Sequence[Item]) -> Iterator[Item]:
    """Lines with no turnstile that lead up to no conclusion. Each is a title or a formula."""
    for at, line in enumerate(lines):
        if _RULED.fullmatch(line.text.strip()):
            if 0 < at < len(lines) - 1 and not (_is_prose(lines[at - 1].text) or line.after_blank):
                yield line._replace(fault="a rule may stand for a turnstile; write 'therefore'")
        elif not _is_prose(line.text):
            yield line
        elif not (_fault(line.text) or (line.number == 1 and line.text[0].isupper())):
            cause = "may be a title; put '#' before it, or '|-' if it is a formula"
            yield line._replace(fault=f"{line.text.strip()[:40]!r} {cause}")


def _argument(lines: list[Item], concludes_alone: bool) -> Item:
    """Premises on their own lines and the line with the conclusion, as one sequent."""
    lines = [line for line in lines if not _RULED.fullmatch(line.text.strip())]
    while len(lines) > 1 and _is_title(lines[0], lines[1:]):
        del lines[0]
    first, gaps = lines[0], {line.after_blank for line in lines[1:]}
    if len(gaps) > 1 or (True in gaps and not concludes_alone):
        return first._replace(
            fault="a blank line may end a sequent here or part two premises;"
            " remove it, or put '|-' before each formula that stands alone"
        )
    text = ", ".join(
        [first.text.rstrip(",;"), *(line.text.strip().rstrip(",;") for line in lines[1:])]
    )
    fault = next(filter(None, (line.fault for line in lines)), "")
    # Where the premises are numbered, the first number is no name for the whole.
    numbered = sum(bool(line.label) for line in lines) > 1
    return first._replace(text=text, label="" if numbered else first.label, fault=fault)


def _is_title(line: Item, argument: Sequence[Item]) -> bool:
    """Whether words above an argument cannot be one of its premises."""
    if not _is_prose(line.text):
        return False
    others = set(_NAME.findall(" ".join(each.text for each in argument)))
    is_apart = _fault(f"|- {line.text}") and argument[0].after_blank
    return bool(is_apart) or others.isdisjoint(_NAME.findall(line.text))


def _is_prose(text: str) -> bool:
    """Whether a line is words, and no formula whose atoms come again."""
    words = _NAME.findall(text)
    if not (_PROSE.fullmatch(text) and any(map(_LONG.match, words))):
        return False
    return len(set(words)) == len(words) or bool(_fault(f"|- {text}"))
