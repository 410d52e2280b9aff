"""metrics.jsonl, and the same numbers for TensorBoard."""

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from natded.files import Record, write_records
from natded.workdir import OUR_LOG, Workdir


class Metrics:
    """Each start writes both from the checkpoint's rows, so no step stands in them twice."""

    def __init__(self, workdir: Workdir) -> None:
        self._workdir = workdir
        self._rows: dict[str, Sequence[Record]] = {}
        self._written: collections.Counter[str] = collections.Counter()

    def log(self, stage: str, rows: Sequence[Record]) -> None:
        """Records `rows` as all the rows of `stage` so far."""
        self._rows[stage] = rows
        write_records(self._workdir.metrics, [r for rows in self._rows.values() for r in rows])
        for row in rows[self._written[stage] :]:
            for tag, value in _scalars(row, stage):
                self._board.add_scalar(tag, value, row.get("step", row.get("round")))
        self._written[stage] = len(rows)

    def close(self) -> None:
        if "_board" in vars(self):
            self._board.close()

    @functools.cached_property
    def _board(self) -> Any:
        from tensorboardX import SummaryWriter  # noqa: PLC0415

        for events in self._workdir.own_logs():
            events.unlink()
        folder = str(self._workdir.tensorboard.resolve())
        return SummaryWriter(folder, flush_secs=10, filename_suffix=OUR_LOG)


def _scalars(row: Record, prefix: str) -> Iterator[tuple[str, float]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _scalars(value, f"{prefix}/{name}")
        elif name not in ("stage", "step", "round"):
            yield f"{prefix}/{name}", value
