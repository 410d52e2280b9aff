# ruff: noqa: RUF001
"""The labels on the lines of a sheet: `1.`, `(c)`, `G.2`, `\\item`, `Conclusion:` and the like."""

import collections
import itertools
import re
from collections.abc import Iterator, Sequence

from natded.logic.notation.sequents import SIGNS, TURNSTILE

NAME = re.compile(r"(?<!\w)(?!(?:and|or|not|v)(?!\w))\w+")

# How a formula may start, and a connective may not.
_OPENING = rf"(?!(?:v|or|and|therefore)\b|v[A-Za-z(])(?:[\w(\[{{⊥⊤]|{SIGNS['not']})"
_KIND = r"(?i:exercise|problem|question|ex|q)\.? ?#?"
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,3}"
# No formula starts as one of these does. They may follow one another, in this order.
_SURE = (
    r"\\item(?![A-Za-z])(?:\[([^\]]{1,20})\])?|[•*‣◦▪](?=\s)",
    rf"({_KIND}{_NUMBER}[a-z]?)(?:[:)]|(?:(?<![qQ][0-9])\.)?(?=\s++(?:{_OPENING}|$)))",
    rf"[(\[]?((?:[A-Za-z]{{1,3}}\.)?{_NUMBER}(?:[a-z](?=[.):]))?)(?:[.):\]]|(?=\s|$))",
    r"([a-zA-Z]|[ivx]{2,5})\)",
    rf"\(([a-zA-Z]|[ivx]{{2,5}})\)(?=\s*+{_OPENING})",
)
_PREMISE = re.compile(r"(?i:premis[es]s?|given|assume)(?: ?[0-9]{1,3})?:|P[0-9]{1,3}:")
_CONCLUSION = re.compile(r"(?i:conclusion|therefore|hence|thus|so|prove|show|derive|goal):|C:")
# Some write a colon for the turnstile, so a name needs another turnstile after it.
_NAMED = re.compile(rf"(\w[\w .'-]{{0,60}}):(?!\|)(?=\s*+$|.*?(?:{TURNSTILE}))")
# These may be atoms, so they are labels only if the rest of the sheet says so.
_DOTTED = re.compile(r"(\w{1,4})\.(\s?)")
_BRACKETED = re.compile(rf"\((\w{{1,5}})\)\s*+(?={TURNSTILE}|$)")


def split_label(text: str) -> tuple[str, str]:
    """A line's label, and the line with spaces in its place, so that a fault keeps its column."""
    names: list[str] = []
    for pattern in _SURE:
        if found := re.match(pattern, text.lstrip()):
            names += filter(None, found.groups())
            text = _blanked(text, found[0])
    has_turnstile = re.search(TURNSTILE, text.partition(":")[2])
    if found := _PREMISE.match(text.lstrip()):
        text = _blanked(text, found[0])
    elif found := _CONCLUSION.match(text.lstrip()):
        text = _blanked(text, found[0], "" if has_turnstile else "∴")
    elif found := _NAMED.match(text.lstrip()):
        names, text = [*names, found[1]], _blanked(text, found[0])
    return " ".join(names), text


def split_labels(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """`split_label` for each line of a sheet, with the labels that only the whole can settle."""
    dotted = [found for line in lines if (found := _DOTTED.match(line.lstrip()))]
    counted = any(_is_counting(a[1], b[1]) for a, b in itertools.pairwise(dotted))
    bodies = "\n".join(line.lstrip().removeprefix("- ") for line in lines)
    are_bullets = re.search("[~¬∼]", bodies) and not re.search(r"(?<![|<-])-(?!-?>)", bodies)
    uses = collections.Counter(NAME.findall("\n".join(split_label(line)[1] for line in lines)))
    for line in lines:
        label, text, start = "", line, line.lstrip()
        if are_bullets and start.startswith("- "):
            text = _blanked(line, "-")
        elif counted and (found := _DOTTED.match(start)) and not found[1][0].isdigit():
            # `P1.`, `P2.` and `C.` are the parts of one argument.
            if (
                uses["P1"]
                and re.fullmatch("C|P[0-9]+", found[1])
                and not re.search(TURNSTILE, line)
            ):
                text = _blanked(line, found[0], "∴" * (found[1] == "C"))
            elif found[2] or uses[found[1]] == 1:
                label, text = found[1], _blanked(line, found[0])
        elif (found := _BRACKETED.match(start)) and _is_spare(found, uses):
            label, text = found[1], _blanked(line, found[0])
        more, text = split_label(text)
        yield label or more, text


def _is_counting(first: str, second: str) -> bool:
    starts = {"a": "b", "A": "B", "i": "ii", "I": "II"}
    return starts.get(first) == second or (first[1:] == "1" and second == f"{first[0]}2")


def _is_spare(found: re.Match[str], uses: collections.Counter[str]) -> bool:
    """If a letter does not come again, the answer is the same whether or not it is a premise."""
    if found.end() < len(found.string):
        return NAME.findall(found.string).count(found[1]) == 1
    return uses[found[1]] == 1


def _blanked(text: str, label: str, sign: str = "") -> str:
    return text.replace(label, sign.rjust(len(label)), 1)
