"""The folder of one run."""

import contextlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from natded import shipped
from natded.errors import InputError
from natded.files import PathLike, Record, expanded, read_json, write_json
from natded.settings import Settings, listed
from natded.versions import stamp, stamped_settings, stamped_summary

SWEEP = "sweep.json"
SPLITS = ("train", "heldout", "rl_targets", "transfer")
# The settings that name files. What the files hold is compared, and not their names.
FILE_KEYS = ("data.exclude", "data.proof_files", "data.target_files", "data.eval_files")
# The settings that decide what is in data/.
DATA_KEYS = ("seed", "study", "data.", "train.start", "derivations.problems", "derivations.split")
# The endings of the names of our TensorBoard logs, and of a checkpoint that is not yet whole.
OUR_LOG, UNFINISHED = ".natded", ".saving"
# These say how a run is labelled, saved, extended or measured.
_FREE = (*FILE_KEYS, "name", "train.save_seconds", "rl.rounds", "measure", "sweep")

# For each of `FILE_KEYS`, a digest of the theorems in each of its files.
Inputs = dict[str, dict[str, str]]


def saved_steps(stage: Path) -> list[int]:
    """The steps or rounds that have a checkpoint in a stage's folder, newest first."""
    return sorted((int(p.name) for p in _entries(stage) if p.name.isdecimal()), reverse=True)


def _entries(folder: Path) -> list[Path]:
    """Unlike `glob`, this does not take a folder that cannot be read for an empty one."""
    return list(folder.iterdir()) if folder.is_dir() else []


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds a folder for this process. The system frees it if the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{folder}: another run is using this workdir") from None
    try:
        yield
    finally:
        lock.release()


class Workdir:
    def __init__(self, root: PathLike) -> None:
        self.root = expanded(root)
        self.config = self.root / "config.json"
        self.splits = self.root / "data"
        self.excluded = self.root / "excluded.json"
        self.checkpoints = self.root / "checkpoints"
        self.metrics = self.root / "metrics.jsonl"
        self.tensorboard = self.root / "tensorboard"
        self.outcomes = self.root / "outcomes.jsonl"
        self.likelihoods = self.root / "likelihoods.jsonl"
        self.summary = self.root / "summary.json"
        self.report = self.root / "report" / "index.html"
        self._results = (self.excluded, self.metrics, self.summary, self.outcomes, self.likelihoods)

    @classmethod
    def of(cls, name: str, root: PathLike | None) -> "Workdir":
        """The folder given, or else the default one for a config's name."""
        return cls(Path("runs", name) if root is None else root)

    def exists(self) -> bool:
        """Other programs write a config.json too."""
        return self.config.is_file() and b'"format_version"' in self.config.read_bytes()

    def holds(self, file: Path) -> bool:
        """Whether `file` is one that a run needs in order to resume or report."""
        own = (self.config, self.splits, self.checkpoints, *self._results)
        return any(map(file.is_relative_to, own)) and self.exists()

    def data(self, split: str) -> Path:
        return self.splits / f"{split}.jsonl"

    def evaluations(self) -> list[str]:
        """The splits that hold the researcher's evaluation sets."""
        return sorted(path.stem for path in self.splits.glob("eval_*.jsonl"))

    def has_data(self, settings: Settings, splits: Iterable[str]) -> bool:
        evaluations = len(self.evaluations()) >= len(listed(settings.data.eval_files))
        return evaluations and all(self.data(split).exists() for split in splits)

    def has_checkpoints(self) -> bool:
        return any(map(saved_steps, _entries(self.checkpoints)))

    def has_begun(self) -> bool:
        """Whether the folder holds anything that depends on its settings."""
        return self.data("train").exists() or self.has_checkpoints()

    def settings(self) -> Settings:
        if not self.config.is_file():
            raise InputError(f"{self.root}: not a workdir, since it has no config.json")
        return stamped_settings(read_json(self.config), self.config)

    def read_summary(self) -> Record:
        settings = self.settings()
        if not self.summary.exists():
            raise InputError(f"{self.root}: no summary.json yet; let its training finish first")
        return stamped_summary(read_json(self.summary), settings, self.summary)

    def own_logs(self) -> list[Path]:
        return list(self.tensorboard.glob(f"events.out.tfevents.*{OUR_LOG}"))

    @contextlib.contextmanager
    def claim(self, settings: Settings, inputs: Inputs) -> Iterator[None]:
        """Holds the folder for one run, after checking that it is empty or that run's own.

        A new run that is refused before its first checkpoint leaves nothing behind.
        """
        self._check(settings, inputs)
        with locked(self.root):
            self._check(settings, inputs)
            before = read_json(self.config) if self.config.exists() else {}
            benchmarks = before.get("benchmarks") if self.has_begun() else shipped.hashes_digest()
            stored = stamp(settings) | {"inputs": inputs, "benchmarks": benchmarks}
            # An older release's file stays as it is until a setting changes.
            is_kept = "exclusion" in before and self.has_begun() and self.settings() == settings
            if stored != before and not is_kept:
                write_json(self.config, stored)
            self._tidy()
            try:
                yield
            except InputError:
                if not (before or self.has_checkpoints()):
                    shutil.rmtree(self.splits, ignore_errors=True)
                    for file in (*self._results, *self.own_logs(), self.config):
                        file.unlink(missing_ok=True)
                raise

    def _check(self, settings: Settings, inputs: Inputs) -> None:
        if not self.config.exists():
            ours = (self.splits, self.checkpoints, self.report.parent, self.root / SWEEP)
            if taken := [path.name for path in (*ours, *self._results) if path.exists()]:
                raise InputError(f"{self.root}: not a workdir, and a run would replace {taken[0]}")
        elif changes := list(self._changes(settings, inputs)):
            raise InputError(
                f"{self.root} was made with other settings: {'; '.join(changes)}."
                f" Give another --workdir, or go on with --config={self.config}"
            )

    def _changes(self, settings: Settings, inputs: Inputs) -> Iterator[str]:
        """A setting is fixed once something that depends on it has been stored."""
        old, stored = self.settings().flat(), read_json(self.config)
        if not self.has_begun():
            return
        rounds, trained = saved_steps(self.checkpoints / "rl"), self.has_checkpoints()
        in_rl = rounds or saved_steps(self.checkpoints / "twin")
        for key, value in settings.flat().items():
            fixed = in_rl if key.startswith("rl.") else trained or key.startswith(DATA_KEYS)
            if fixed and old[key] != value and not {key, key.partition(".")[0]} & set(_FREE):
                yield f"{key} was {old[key]!r} and is now {value!r}"
        for key, files in stored.get("inputs", {}).items():
            yield from _changed_files(key, files, inputs[key])
        if rounds and settings.rl.rounds < rounds[0]:
            yield f"rl.rounds is {settings.rl.rounds} and {rounds[0]} have run"

    def _tidy(self) -> None:
        """Removes what a killed run left half-written."""
        for file in (self.config, *self._results, self.report, self.data("*")):
            for partial in file.parent.glob(f".{file.name}.[0-9]*.partial"):
                partial.unlink()
        for partial in self.checkpoints.glob(f"*/[0-9]*{UNFINISHED}*"):
            shutil.rmtree(partial)


def _changed_files(key: str, before: dict[str, str], now: dict[str, str]) -> Iterator[str]:
    for file, digest in now.items():
        if digest not in before.values():
            yield f"{file} in {key} {'has changed' if file in before else 'is new'}"
    for file, digest in before.items():
        if file not in now and digest not in now.values():
            yield f"{file} is no longer in {key}"
