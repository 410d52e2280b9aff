# ruff: noqa: RUF001
"""Taking off what LaTeX and Markdown put around a formula."""

import re
import unicodedata

_COMMAND_END = re.compile(r"(\\[A-Za-z]{1,20})(?=\$|\\\))")
_FALSUM = re.compile(r"\\perp(?![A-Za-z])|!\?")
_ENVIRONMENT = re.compile(r"\\(?:begin|end)\{\w+\*?\}(?:\{[lcr|]+\}|\[[^\]]{0,40}\])?")
# A backslash after a slash is the rest of an "and".
_NOTHING = re.compile(r"[$`\u200b\ufeff]|\*\*|(?<!/)\\(?:[()\[\]!]|(?:left|right|big)(?![A-Za-z]))")
_SPACE = re.compile(r"(?<!/)\\(?:[\\,;: ]|q?quad(?![A-Za-z]))|&nbsp;|&e[mn]sp;")
_WRAPPED = re.compile(r"\\(?:text\w*|math\w+|emph|boxed)\{([^{}]*)\}")
_SUBSCRIPT = re.compile(r"_\{(\w+)\}")
_ESCAPED = re.compile(r"(?<!/)\\([{}&|#])")


def plain(text: str) -> str:
    """The text as it would be typed."""
    text = _ENVIRONMENT.sub("", unicodedata.normalize("NFKC", text).replace("−", "-"))
    text = _COMMAND_END.sub(r"\1 ", _FALSUM.sub("⊥", text))
    text = _SPACE.sub(" ", _NOTHING.sub("", _WRAPPED.sub(r" \1", text)))
    return _ESCAPED.sub(r"\1", _SUBSCRIPT.sub(r"_\1", text))
