"""Intervals and tests."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import binomtest, t

from natded.files import Record


def rate(outcomes: Sequence[bool]) -> Record:
    """The share of successes, with its Wilson 95% interval."""
    solved, n = sum(outcomes), len(outcomes)
    low, high = binomtest(solved, n).proportion_ci(method="wilson") if n else (0, 1)
    share = solved / n if n else 0.0
    return {"solved": solved, "n": n, "rate": share, "low": float(low), "high": float(high)}


def paired(ours: Sequence[float], control: Sequence[float]) -> Record:
    """The exact two-sided sign test on the same theorems. For successes it is McNemar's."""
    pairs = list(zip(ours, control, strict=True))
    wins, losses = sum(a > b for a, b in pairs), sum(a < b for a, b in pairs)
    p = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    return {"n": len(pairs), "wins": wins, "losses": losses, "p": float(p)}


def mean(values: Sequence[float], least: float = 0, most: float = math.inf) -> Record:
    """The mean, with Student's 95% interval cut to the possible range. One value has none."""
    centre, n = float(np.mean(values)), len(values)
    bounds = {}
    if n > 1:
        half = float(t.ppf(0.975, n - 1) * np.std(values, ddof=1) / n**0.5)
        bounds = {"low": max(centre - half, least), "high": min(centre + half, most)}
    return {"mean": centre, "values": list(values), **bounds}


def pass_at(k: int, solved: int, attempts: int) -> float:
    """The unbiased chance that some of `k` attempts succeed, given `solved` of `attempts`."""
    return 1 - math.comb(attempts - solved, k) / math.comb(attempts, k)
