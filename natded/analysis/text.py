"""Figures and tables as text."""

from collections.abc import Sequence

from natded.files import Record


def percent(measured: Record) -> str:
    """A `rate` and its interval, as text."""
    low, high = 100 * measured["low"], 100 * measured["high"]
    return f"{100 * measured['rate']:.1f}% ({low:.1f} to {high:.1f})"


def interval(found: Record, digits: int = 1) -> str:
    """A `mean` and its interval, as text."""
    shown = {key: f"{found[key]:.{digits}f}" for key in ("mean", "low", "high") if key in found}
    return ("{mean} ({low} to {high})" if "low" in found else "{mean}").format(**shown)


def listing(names: Sequence[str]) -> str:
    return ", ".join(names) or "none"


def conditions(track: str, aids: Sequence[str], oracles: Sequence[str]) -> str:
    """What every figure must name."""
    return f"track: {track}; aids: {listing(aids)}; oracles: {listing(oracles)}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
