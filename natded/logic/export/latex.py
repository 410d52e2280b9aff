"""A LaTeX document that needs no package. Long formulas wrap, and long proofs cross pages."""

import unicodedata
from collections.abc import Iterable, Iterator

from natded.logic.calculus import ASSUMPTION
from natded.logic.export import Named
from natded.logic.export.drawing import (
    Signs,
    countermodel_rows,
    in_users_terms,
    justification,
    pretty,
    pretty_sequent,
    verdict_on,
)
from natded.logic.proof import Proof

_PREAMBLE = r"""\documentclass{article}
\setlength{\textwidth}{6.5in} \setlength{\oddsidemargin}{0in}
\setlength{\textheight}{9in} \setlength{\topmargin}{-0.5in}
\setlength{\parindent}{0pt}
\newlength{\fitchindent} \newlength{\fitchwidth} \newcount\fitchcount
\newcommand{\fitchbars}[1]{\fitchcount=#1
  \loop\ifnum\fitchcount>0 \vrule\hskip\fitchindent\advance\fitchcount by -1 \repeat}
% A line: its number, its bars, its formula and its rule.
\newcommand{\fitchline}[4]{\par\nointerlineskip
  \setlength{\fitchwidth}{\dimexpr\linewidth-17em-#2\fitchindent-#2\arrayrulewidth\relax}%
  \hbox to\linewidth{\makebox[2.5em][r]{#1\enspace}\fitchbars{#2}%
    \parbox[t]{\fitchwidth}{\raggedright\strut$#3$\strut}\hfil
    \makebox[14em][l]{\small#4}}\penalty0}
% The stroke under an assumption, and the gap between two boxes.
\newcommand{\fitchstroke}[1]{\par\nointerlineskip
  \hbox{\hskip2.5em\fitchbars{#1}\hskip-\fitchindent\vrule width2em height0.4pt depth0pt
    \vrule width0pt height1pt depth3pt}}
\newcommand{\fitchgap}[1]{\par\nointerlineskip
  \hbox{\hskip2.5em\fitchbars{#1}\vrule width0pt height4pt}}
% A line of a countermodel: what it is, its formula and its value.
\newcommand{\modelline}[3]{\par\hbox to\linewidth{\hskip2.5em\makebox[6em][l]{#1}%
  \parbox[t]{\dimexpr\linewidth-23em\relax}{\raggedright\strut${}#2$\strut}\hfil
  \parbox[t]{14em}{\small\raggedright#3}}}
\begin{document}
\null"""
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030c\u0327", "`'^~=\"vc", strict=True))
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"  # noqa: SIM905
        " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        strict=True,
    )
)


def document(answers: Iterable[Named]) -> Iterator[str]:
    yield _PREAMBLE
    for name, sequent, proof, countermodel in answers:
        heading = rf"\texttt{{{_text(name)}}}\\* ${pretty_sequent(sequent, _SIGNS)}$"
        yield rf"\par\bigskip\filbreak{{\raggedright {heading}\par}}\nobreak\medskip"
        if countermodel is None:
            yield from _boxes(in_users_terms(sequent, proof), len(sequent.premises))
            continue
        yield rf"{verdict_on(countermodel)}\par\nobreak\smallskip"
        for role, subject, remark in countermodel_rows(sequent, countermodel, _SIGNS):
            yield rf"\modelline{{{role}}}{{{subject}}}{{{remark}}}"
    yield r"\end{document}"


def _boxes(proof: Proof, premises: int) -> Iterator[str]:
    indent = min(1, 14 / (1 + max(line.depth for line in proof)))
    yield rf"\setlength{{\fitchindent}}{{{indent:.3f}em}}"
    for number, line in enumerate(proof, 1):
        if line.rule == ASSUMPTION and number > 1:
            yield rf"\fitchgap{{{line.depth}}}"
        formula, rule = (
            pretty(line.formula, _SIGNS),
            justification(proof, line).translate(_RULE_SIGNS),
        )
        yield rf"\fitchline{{{number}}}{{{line.depth + 1}}}{{{formula}}}{{{rule}}}"
        if line.rule == ASSUMPTION or number == premises:
            yield rf"\fitchstroke{{{line.depth + 1}}}"


def _text(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(character: str) -> str:
    """One character as text. One that the standard fonts lack is shown by its code point."""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if character.isascii():
        symbol = rf"\texttt{{\symbol{{{ord(character)}}}}}\allowbreak{{}}"
        return character if character.isalnum() else r"\ " if character == " " else symbol
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{letter}}}"
    if character in _GREEK:
        return rf"\ensuremath{{\{_GREEK[character]}}}"
    return rf"\texttt{{[U+{ord(character):04X}]}}"


def _atom(name: str) -> str:
    is_letter = len(name) == 1 and name.isascii() and name.isalpha()
    return name if is_letter else rf"\textit{{{_text(name)}}}"


_SIGNS = Signs(r"\neg ", r"\land", r"\lor", r"\to", r"\bot", r"\vdash", _atom, r"\leftrightarrow")
_RULE_SIGNS = str.maketrans(
    {
        usual: f"${ours}$"
        for usual, ours in zip(Signs(), _SIGNS, strict=True)
        if isinstance(usual, str)
    }
    | {"-": "--"}
)
