"""The folder of one run."""

import contextlib
import dataclasses
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from natded.errors import InputError
from natded.records import PathLike, Record, read_json, write_json
from natded.settings import Settings, listed

FORMAT_VERSION = 1

SWEEP = "sweep.json"
SPLITS = ("train", "heldout", "rl_targets", "transfer")
# The settings that name files. What the files hold is compared, and not their names.
FILE_KEYS = ("data.exclude", "data.proof_files", "data.target_files", "data.eval_files")
# These say how a run is labelled, saved, extended or measured.
_FREE = (*FILE_KEYS, "name", "train.save_seconds", "rl.rounds", "measure.", "sweep.")


def check_version(stored: Record, place: PathLike) -> None:
    version = stored.get("format_version")
    if version != FORMAT_VERSION:
        raise InputError(f"{place}: format version {version!r}; this natded reads {FORMAT_VERSION}")


def stamp(settings: Settings) -> Record:
    """Settings as they are stored."""
    return {"format_version": FORMAT_VERSION, **dataclasses.asdict(settings)}


def stamped_settings(stored: Record, place: PathLike) -> Settings:
    check_version(stored, place)
    values = {k: v for k, v in stored.items() if k not in ("format_version", "exclusion")}
    try:
        return Settings.from_dict(values)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def saved_steps(stage: Path) -> list[int]:
    """The steps or rounds that have a checkpoint in a stage's folder, newest first."""
    return sorted((int(p.name) for p in stage.glob("*/") if p.name.isdecimal()), reverse=True)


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
        self.root = Path(root)
        self.config = self.root / "config.json"
        self.checkpoints = self.root / "checkpoints"
        self.metrics = self.root / "metrics.jsonl"
        self.tensorboard = self.root / "tensorboard"
        self.outcomes = self.root / "outcomes.jsonl"
        self.likelihoods = self.root / "likelihoods.jsonl"
        self.summary = self.root / "summary.json"
        self.report = self.root / "report" / "index.html"

    @classmethod
    def of(cls, name: str, root: PathLike | None) -> "Workdir":
        """The folder given, or else the default one for a config's name."""
        return cls(Path("runs", name) if root is None else root)

    def data(self, split: str) -> Path:
        return self.root / "data" / f"{split}.jsonl"

    def has_data(self, settings: Settings) -> bool:
        evaluations = (f"eval_{Path(entry).stem}" for entry in listed(settings.data.eval_files))
        splits = (s for s in SPLITS if settings.study == "proofs" or s != "rl_targets")
        return all(self.data(split).exists() for split in (*splits, *evaluations))

    def settings(self) -> Settings:
        if not self.config.is_file():
            raise InputError(f"{self.root}: not a workdir, since it has no config.json")
        return stamped_settings(read_json(self.config), self.config)

    @contextlib.contextmanager
    def claim(self, settings: Settings, exclusion: str) -> Iterator[None]:
        """Holds the folder for one run, after checking that it is empty or that run's own.

        Args:
          settings: The settings of the run.
          exclusion: A digest of the excluded theorems and the input files.
        """
        stored = {**stamp(settings), "exclusion": exclusion}
        self._check(settings, exclusion)
        with locked(self.root):
            self._check(settings, exclusion)
            if not self.config.exists() or read_json(self.config) != stored:
                write_json(self.config, stored)
            self._tidy()
            yield

    def _check(self, settings: Settings, exclusion: str) -> None:
        if not self.config.exists():
            ours = (
                self.root / "data",
                self.checkpoints,
                self.metrics,
                self.summary,
                self.outcomes,
                self.likelihoods,
            )
            if taken := [
                path.name
                for path in (*ours, self.report.parent, self.root / SWEEP)
                if path.exists()
            ]:
                raise InputError(f"{self.root}: not a workdir, and a run would replace {taken[0]}")
            return
        old: dict[str, Any] = self.settings().flat()
        rounds = saved_steps(self.checkpoints / "rl")
        changes = [
            f"{key} was {old[key]!r} and is now {value!r}"
            for key, value in settings.flat().items()
            if old[key] != value and not key.startswith(_FREE)
            if rounds or saved_steps(self.checkpoints / "twin") or not key.startswith("rl.")
        ]
        if read_json(self.config).get("exclusion") != exclusion:
            changes.append("data.exclude now covers other theorems, or an input file has changed")
        if rounds and settings.rl.rounds < rounds[0]:
            changes.append(f"rl.rounds is {settings.rl.rounds} and {rounds[0]} have run")
        if changes:
            raise InputError(
                f"{self.root} was made with other settings: {'; '.join(changes)}."
                f" Give another --workdir, or go on with --config={self.config}"
            )

    def _tidy(self) -> None:
        """Removes what a killed run left half-written."""
        for folder in (self.root, self.root / "data", self.report.parent):
            for partial in folder.glob(".*.partial"):
                partial.unlink()
        for partial in self.checkpoints.glob("*/*.orbax-checkpoint-tmp*"):
            shutil.rmtree(partial)
