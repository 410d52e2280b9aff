"""What a run inherits from the model in `train.start`: theorems, faults and oracles."""

from natded.data.exclusion import Exclusion
from natded.data.records import read_records
from natded.errors import InputError
from natded.files import Record, expanded
from natded.logic.sequent import parse_prompt
from natded.versions import ORACLE_FAULT
from natded.workdir import Workdir, saved_steps


def _source(start: str) -> Workdir | None:
    """The workdir that holds the checkpoint `start`, if one does."""
    path = expanded(start).resolve()
    folders = map(Workdir, (path, *path.parents[:3]) if start and path.is_dir() else ())
    return next((w for w in folders if w.config.exists() and w.data("train").exists()), None)


def inherited_theorems(start: str, exclusion: Exclusion) -> list[Record]:
    """The theorems that the starting model has been trained on."""
    source = _source(start)
    files = [source.data(split) for split in ("inherited", "train", "harvest")] if source else []
    prompts = dict.fromkeys(r["prompt"] for f in files if f.exists() for r in read_records(f))
    for prompt in prompts:
        if exclusion.matches(parse_prompt(prompt)):
            by = "data.exclude, data.eval_files or data.exclude_benchmarks"
            raise InputError(f"train.start: it was trained on {prompt}, which {by} excludes")
    return [{"prompt": prompt} for prompt in prompts]


def lineage_of(start: str) -> list[Record]:
    """Each `fault` that keeps the starting model off the tracks, and each `oracle` that it had."""
    source = _source(start)
    if not (source and source.summary.exists()):
        unknown = "the training data has not been audited, and may hold this run's test theorems"
        return [{"fault": unknown}]
    summary = source.read_summary()
    faults = [fault for fault in summary["off_track_because"] if not fault.startswith(ORACLE_FAULT)]
    if expanded(start).resolve().is_relative_to(source.checkpoints / "pretrain"):
        oracles = inherited_oracles(source)
    else:
        rounds = saved_steps(source.checkpoints / "rl")
        oracles = [*summary["oracles"], *(source.settings().rl.oracles if rounds else [])]
    return [{"fault": fault} for fault in faults] + [{"oracle": oracle} for oracle in oracles]


def inherited_oracles(workdir: Workdir) -> list[str]:
    """The oracles that shaped the model from which a run started."""
    lineage = read_records(workdir.data("lineage")) if workdir.settings().train.start else []
    return [row["oracle"] for row in lineage if "oracle" in row]
