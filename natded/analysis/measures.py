"""What a set of verdicts comes to."""

import collections
from collections.abc import Sequence

from natded.analysis.statistics import rate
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
    return rate([verdict.ok for verdict in verdicts]) | {
        "by_length": {str(length): rate(bins[length]) for length in sorted(bins)},
        "errors": dict(errors.most_common()),
        "written_lengths": {str(length): written[length] for length in sorted(written)},
        "stated_and_written": [[*pair, pairs[pair]] for pair in sorted(pairs)],
    }
