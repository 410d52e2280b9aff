# ruff: noqa: RUF001
"""The end of a written line: a rule in any of its usual spellings, and what it cites.

`->E 1, 3`, `(1, 3 MP)` and `by modus ponens from 1 and 3` all say the same.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from natded.logic.calculus import ASSUMPTION, PREMISE, RULES
from natded.logic.notation.sequents import SIGNS

# No justification is longer, so the search for one takes the same time on any line.
_LONGEST = 160

_INTRO = r"[\s_-]*(?:i|in|int|intro|introduction)\.?"
_ELIM = r"[\s_-]*(?:e|out|el|elim|elimination)\.?"
_SIDE = r"(?:[\s_-]*\(?(?:l|r|left|right)\)?|_?[12](?=\s*[\s,(]\s*N?\d))?"
_AND = rf"(?:{SIGNS['and']}|and|conj(?:unction)?)"
_OR = rf"(?:{SIGNS['or']}|v|or|disj(?:unction)?)"
_IMPLIES = rf"(?:{SIGNS['implies']}|imp|impl|implies|implication|cond|conditional|arrow)"
_NOT = rf"(?:{SIGNS['not']}|not|neg|negation)"
_IFF = rf"(?:{SIGNS['iff']}|iff|bicond(?:itional)?)"
_FALSUM = rf"(?:{SIGNS['falsum']}|bot|bottom|falsum|contradiction|F)"

# Each way to write a rule, and the rules that it may mean. search/expansion.py derives some.
_SPELLINGS = {
    r"pr|prem\.?|premis[es]|given|(?-i:P)": [PREMISE],
    r"as|ass\.?|assumed?|assumption|hyp\.?|hypothesis|sup|supp|suppose|supposition|(?-i:A|H)"
    r"|acp|aip": [ASSUMPTION],
    r"(?-i:R)|reit\.?|reiterat(?:e|ion)|rep|repeat|repetition|copy": ["R"],
    rf"{_AND}{_INTRO}|conj\.?|conjunction|adj|adjunction": ["ANDI"],
    rf"{_AND}{_ELIM}{_SIDE}|simp\.?|simplification": ["ANDE1", "ANDE2"],
    rf"{_OR}{_INTRO}{_SIDE}|add\.?|addition": ["ORI1", "ORI2"],
    rf"{_OR}{_ELIM}|(?:proof by )?cases": ["ORE"],
    rf"{_IMPLIES}{_INTRO}|i{_IMPLIES}|cp|conditional proof": ["IMPI"],
    rf"{_IMPLIES}{_ELIM}|e{_IMPLIES}|mpp?|m\.p\.|modus ponens": ["IMPE"],
    rf"{_NOT}{_INTRO}": ["NEGI"],
    rf"{_NOT}{_ELIM}": ["NEGE", "DN"],
    rf"{_FALSUM}{_INTRO}|contradiction|contra": ["NEGE"],
    rf"{_FALSUM}{_ELIM}|(?-i:X)|explosion|efq|ex falso(?: quodlibet)?": ["BOTE"],
    rf"dne?|{_NOT}{_NOT}{_ELIM}|double[\s-]negation(?:{_ELIM})?": ["DN"],
    r"ip|indirect proof|pbc": ["IP"],
    r"raa|reductio(?: ad absurdum)?|proof by contradiction": ["NEGI", "IP"],
    rf"{_IFF}{_INTRO}": ["IFFI"],
    rf"{_IFF}{_ELIM}{_SIDE}": ["IFFE"],
    r"ds|mtp|disjunctive syllogism": ["DS"],
    r"mtt?|m\.t\.|modus tollens": ["MT"],
    r"lem|tnd|(?:law of )?excluded middle": ["LEM"],
    r"dem?|dm|de ?morgan(?:['’]?s)?(?: laws?)?": ["DEM"],
}
_CLOSING = {"IP", "LEM", *(name for name in RULES if RULES[name].boxes)}
_NUMBER = r"(?:(?:(?-i:N|L)|lines? )?\d{1,9}|\(\d{1,9}\))"
_DASH = r"\s*(?:--?|[–—]|\.\.|to)\s*"
_CITES = rf"{_NUMBER}(?:(?:{_DASH}|\s*(?:[,;]\s*(?:and )?|and )|\s+){_NUMBER}){{0,5}}"
_BEFORE = rf"(?:(?:from |by )?(?P<before>{_CITES})[\s,:]*)?(?:by |via |using )?"
_ALIAS = r"\)?(?:\s?\([^()\d]*\))?"
_AFTER = rf"(?:[\s,:]*(?:from |on |of |with |using )?[(\[]??(?P<after>{_CITES})[)\]]?)?"
_REMARK = r"(?:[\s,;]*\([^()]*\)|[\s,;]+(?:for|to show|discharg\w+|closing) [^\[\]]*?|\s+[—–].*)?"
# Our own names come first, so that `ANDE1` means that rule alone.
_NAMES = {name: [name] for name in RULES if name != "R"} | _SPELLINGS
_RULE = "|".join(f"(?P<rule{at}>{spelling})" for at, spelling in enumerate(_NAMES))
_JUSTIFICATION = re.compile(
    rf"(?:[(\[]\s*)?{_BEFORE}(?:{_RULE})(?![^\W\d]){_ALIAS}{_AFTER}{_REMARK}[\s,]*+[)\]]?[\s.;✓✔∎□■]*",
    re.IGNORECASE,
)
_START = re.compile(r"(?<=[\s:|—–])\S|(?<=\S)[(\[]")
_CITE = re.compile(rf"(\d+)(?:{_DASH}N?(\d+))?")


class Justification(NamedTuple):
    """A rule as it was written, the rules that this may mean, and what it cites.

    A citation is one number, or the first and the last of a box.
    """

    text: str
    rules: list[str]
    cites: list[tuple[int, ...]]

    @property
    def boxes(self) -> list[tuple[int, int]]:
        """The first and the last number of each box that it cites."""
        if ranges := [(cite[0], cite[1]) for cite in self.cites if len(cite) == 2]:
            return ranges
        if _CLOSING.isdisjoint(self.rules):
            return []
        numbers = [cite[0] for cite in self.cites] * (2 if len(self.cites) == 1 else 1)
        numbers = numbers[len(numbers) % 2 :]
        return list(zip(numbers[::2], numbers[1::2], strict=True))


def endings(line: str) -> Iterator[tuple[str, Justification]]:
    """Each way to read a line as some text and then a justification, the longest first."""
    for start in _START.finditer(line, max(len(line) - _LONGEST, 1)):
        if found := _JUSTIFICATION.fullmatch(line, start.start()):
            at = next(at for at in range(len(_NAMES)) if found[f"rule{at}"])
            numbers = _CITE.findall(f"{found['before'] or ''} , {found['after'] or ''}")
            cites = [tuple(int(number) for number in cite if number) for cite in numbers]
            justification = Justification(found[f"rule{at}"], [*_NAMES.values()][at], cites)
            yield line[: start.start()].rstrip(" \t:|—–-,"), justification
