"""What every stage of a run works from."""

import functools
import time
from collections.abc import Sequence

from natded.data.exclusion import Exclusion
from natded.data.records import read_records
from natded.files import Record
from natded.settings import Settings
from natded.training.metrics import Metrics
from natded.workdir import Workdir


class Run:
    """A claimed workdir whose data has been generated.

    Attributes:
      evaluations: The names of the splits that hold the researcher's evaluation sets.
      records: Gives the records of a split.
    """

    def __init__(self, workdir: Workdir, settings: Settings, exclusion: Exclusion) -> None:
        self.workdir = workdir
        self.settings = settings
        self.exclusion = exclusion
        self.evaluations = workdir.evaluations()
        self.metrics = Metrics(workdir)
        self.records = functools.cache(lambda split: read_records(workdir.data(split)))

    @functools.cached_property
    def supervised(self) -> list[str]:
        """The text of each pretraining proof."""
        return [record["proof"] for record in self.records("train")]

    def sample(self, split: str, most: int = 500) -> list[Record]:
        """An even sample of a split, by default small enough to evaluate often."""
        return evenly(self.records(split), most)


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

    def due(self) -> bool:
        """Whether it is time to save. If so, the wait starts again."""
        if time.monotonic() - self._saved < self._save_seconds:
            return False
        self._saved = time.monotonic()
        return True
