"""Intervals and tests."""

from collections.abc import Sequence

from scipy.stats import binomtest

from natded.records import Record


def rate(outcomes: Sequence[bool]) -> Record:
    """The share of successes, with its Wilson 95% interval."""
    solved, n = sum(outcomes), len(outcomes)
    low, high = binomtest(solved, n).proportion_ci(method="wilson") if n else (0, 1)
    share = solved / n if n else 0.0
    return {"solved": solved, "n": n, "rate": share, "low": float(low), "high": float(high)}


def paired(ours: Sequence[bool], control: Sequence[bool]) -> Record:
    """McNemar's exact two-sided test, on outcomes for the same theorems."""
    pairs = list(zip(ours, control, strict=True))
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    p = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    return {"n": len(pairs), "wins": wins, "losses": losses, "p": float(p)}
