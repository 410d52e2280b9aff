"""Examples as padded arrays, in few shapes and with little padding."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

Tokens = npt.NDArray[np.int32]


class Example(NamedTuple):
    """Tokens for the model to read, and at each the answer it should give (0 for none)."""

    tokens: Tokens
    answers: Tokens


def bucket(length: int, step: int = 8) -> int:
    """Rounds up to a multiple of `step`, and to one of four sizes per doubling."""
    step = max(step, 1 << max(length.bit_length() - 3, 0))
    return -(-length // step) * step


def pad(rows: Sequence[Tokens], count: int, length: int) -> Tokens:
    """Stacks `rows` at the start of a zero array of `count` by `length`."""
    padded = np.zeros((count, length, *rows[0].shape[1:]), np.int32)
    for at, row in enumerate(rows):
        padded[at, : len(row)] = row
    return padded


def by_length(lengths: Sequence[int], tokens: int) -> Iterator[tuple[list[int], int, int]]:
    """Groups indices, longest first, into (indices, rows, length) of about `tokens` each."""
    order = sorted(range(len(lengths)), key=lambda at: -lengths[at])
    start = 0
    while start < len(order):
        length = bucket(lengths[order[start]])
        rows = max(tokens // length, 1)
        yield order[start : start + rows], rows, length
        start += rows


def micro_batches(examples: Sequence[Example], tokens: int) -> Iterator[Example]:
    """All of `examples`, stacked by length into batches of about `tokens` tokens."""
    for indices, rows, length in by_length([len(example.tokens) for example in examples], tokens):
        columns = zip(*(examples[at] for at in indices), strict=True)
        yield Example(*(pad(column, rows, length) for column in columns))
