"""What a set of verdicts comes to."""

import collections
import math
from collections.abc import Sequence

from natded.analysis.statistics import mean, rate
from natded.files import Record
from natded.logic.checker import Verdict

_LENGTH_FIELDS = ("gen_lines", "min_lines", "min_lines_ub", "lower")


def stated_length(record: Record) -> int | None:
    """The length of the proof that the theorem is known to have."""
    return next((record[key] for key in _LENGTH_FIELDS if type(record.get(key)) is int), None)


def best(verdicts: Sequence[Verdict]) -> Verdict:
    """The shortest accepted attempt, or else the first."""
    return min(verdicts, key=lambda verdict: (not verdict.ok, len(verdict.pruned)))


def measure(records: Sequence[Record], verdicts: Sequence[Verdict]) -> Record:
    """The solve rate, in all and by length, and the kinds of error.

    As in Study 1, a solved theorem is filed under the smaller of its stated
    and its pruned written length. One with no stated length is in no bin,
    since only its successes could be filed.
    """
    bins: dict[int, list[bool]] = collections.defaultdict(list)
    pairs: collections.Counter[tuple[int, int]] = collections.Counter()
    for record, verdict in zip(records, verdicts, strict=True):
        if (length := stated_length(record)) is None:
            continue
        if verdict.ok:
            pairs[length, len(verdict.pruned)] += 1
            length = min(length, len(verdict.pruned))
        bins[length].append(verdict.ok)
    errors = collections.Counter(verdict.kind for verdict in verdicts if not verdict.ok)
    written = collections.Counter(len(verdict.pruned) for verdict in verdicts if verdict.ok)
    ratio = length_ratio(verdicts, [record.get("tableau_lines") for record in records])
    lengths: Record = {"mean_lines": sum(written.elements()) / written.total()} if written else {}
    lengths |= {"lines_over_tableau": ratio} if ratio else {}
    return rate([verdict.ok for verdict in verdicts]) | {
        **lengths,
        "by_length": {str(length): rate(bins[length]) for length in sorted(bins)},
        "errors": dict(errors.most_common()),
        "written_lengths": {str(length): written[length] for length in sorted(written)},
        "stated_and_written": [[*pair, pairs[pair]] for pair in sorted(pairs)],
    }


def length_ratio(verdicts: Sequence[Verdict], others: Sequence[object]) -> Record:
    """The geometric mean of pruned lengths over some `others`, where there are both."""
    pairs = zip(verdicts, others, strict=True)
    logs = [math.log(len(v.pruned) / n) for v, n in pairs if v.ok and type(n) is int and n > 0]
    if not logs:
        return {}
    found = mean(logs, -math.inf)
    return {"n": len(logs)} | {key: math.exp(found[key]) for key in found if key != "values"}
