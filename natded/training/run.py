"""What every stage of a run works from."""

import functools
import time
from collections.abc import Sequence

from natded import hosts
from natded.logic.exclusion import Exclusion
from natded.records import Record, read_records
from natded.settings import Settings
from natded.training.metrics import Metrics
from natded.workdir import Workdir


class Run:
    """A claimed workdir whose data has been generated.

    Attributes:
      evaluations: The names of the splits that hold the researcher's evaluation sets.
    """

    def __init__(
        self, workdir: Workdir, settings: Settings, exclusion: Exclusion, evaluations: Sequence[str]
    ) -> None:
        self.workdir = workdir
        self.settings = settings
        self.exclusion = exclusion
        self.evaluations = evaluations
        self.metrics = Metrics(workdir)
        self.records = functools.cache(self._read)

    @functools.cached_property
    def supervised(self) -> list[tuple[str, str]]:
        """The prompt and proof of each pretraining theorem."""
        return [(record["prompt"], record["proof"]) for record in self.records("train")]

    def sample(self, split: str, most: int = 500) -> list[Record]:
        """An even sample of a split, by default small enough to evaluate often."""
        return evenly(self.records(split), most)

    @hosts.once
    def _read(self, split: str) -> list[Record]:
        return read_records(self.workdir.data(split))


def evenly(records: Sequence[Record], most: int) -> list[Record]:
    count = min(most, len(records))
    return [records[at * len(records) // count] for at in range(count)]


class Clock:
    """The seconds that a stage has taken, across restarts, and when to save next."""

    def __init__(self, before: float, save_seconds: float) -> None:
        self._saved = time.monotonic()
        self._origin = self._saved - before
        self._save_seconds = save_seconds

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._origin, 1)

    @hosts.once
    def due(self) -> bool:
        """Whether it is time to save. If so, the wait starts again."""
        if time.monotonic() - self._saved < self._save_seconds:
            return False
        self._saved = time.monotonic()
        return True
