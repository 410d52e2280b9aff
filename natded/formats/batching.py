"""Examples as padded arrays, in few shapes and with little padding."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import numpy.typing as npt

Tokens = npt.NDArray[np.int32]
# A named tuple of arrays that are equally long, such as an `Example`.
Columns = TypeVar("Columns", bound=tuple[Any, ...])


class Example(NamedTuple):
    """Tokens for the model to read, and at each the answer it should give (0 for none)."""

    tokens: Tokens
    answers: Tokens

    @classmethod
    def of(cls, prompt: Sequence[int], written: Sequence[int]) -> "Example":
        """The example of writing some tokens after a prompt."""
        answers = [*[0] * (len(prompt) - 1), *written]
        return cls(np.array([*prompt, *written[:-1]], np.int32), np.array(answers, np.int32))


class Shapes(NamedTuple):
    """Batches of about `tokens` tokens for each of some `devices`, in `coarse` lengths or fine."""

    tokens: int
    devices: int = 1
    coarse: bool = False

    def length(self, needed: int, step: int = 8) -> int:
        """Rounds up to a multiple of `step`, and to one of two or four sizes per doubling."""
        step = max(step, 32 * self.coarse, 1 << max(needed.bit_length() - 3 + self.coarse, 0))
        return -(-needed // step) * step

    def rows(self, length: int) -> int:
        return max(self.tokens // length, 1) * self.devices


def pad(rows: Sequence[npt.NDArray[Any]], count: int, length: int) -> npt.NDArray[Any]:
    """Stacks `rows` at the start of a zero array of `count` by `length`."""
    padded = np.zeros((count, length, *rows[0].shape[1:]), rows[0].dtype)
    for at, row in enumerate(rows):
        padded[at, : len(row)] = row
    return padded


def micro_batches(
    examples: Sequence[Columns], shapes: Shapes
) -> Iterator[tuple[list[int], Columns]]:
    """All of `examples`, longest first, stacked by length. Each batch comes with its indices."""
    lengths = [len(example[0]) for example in examples]
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        length = shapes.length(lengths[order[start]])
        rows = shapes.rows(length)
        indices = order[start : start + rows]
        columns = zip(*[examples[at] for at in indices], strict=True)
        yield indices, type(examples[0])(*(pad(column, rows, length) for column in columns))
        start += rows
