"""The data of a run: its own and the generated, with no theorem on two sides."""

import collections
import random
from collections.abc import Iterable
from pathlib import Path

from natded import workers
from natded.errors import InputError
from natded.logic import generator
from natded.logic.derivation_data import derivation_splits
from natded.logic.exclusion import Exclusion
from natded.logic.keys import theorem_key
from natded.logic.patterns import PATTERNS
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.messages import say
from natded.records import Record, read_json, read_records
from natded.settings import DataSettings, Settings, listed
from natded.training.own_data import OwnData
from natded.workdir import Workdir

Splits = dict[str, list[Record]]


def make_splits(settings: Settings, own: OwnData) -> Splits:
    """The records of each file in data/."""
    data, seed, exclusion = settings.data, settings.seed, own.exclusion
    if settings.study == "derivations":
        return derivation_splits(settings.derivations, seed, exclusion)
    inherited = _inherited(settings.train.start, exclusion)
    seen: set[str] = set()
    proofs = _by_key("data.proof_files", own.proofs, exclusion, seen)
    targets = _by_key("data.target_files", own.targets, exclusion, seen)
    with workers.processes() as pool:
        long: Splits = {}
        if data.certified:
            # Numba is slow to import, and other data does without it.
            from natded.logic.pools import certified_pools  # noqa: PLC0415

            long = {
                name: _without(r, seen)
                for name, r in certified_pools(pool, data, exclusion).items()
            }
            seen.update(_key(record) for records in long.values() for record in records)
        if proofs:
            splits = _hold_out(proofs, data.heldout, seed)
        else:
            splits = generator.short_splits(pool, data, seed, exclusion, seen)
        splits |= long or generator.long_splits(pool, data, seed, exclusion, seen)
    if targets:
        splits["rl_targets"] = [records[0] for records in targets]
    for split in ("train", "heldout"):
        splits[split] = _knock_out(splits[split], data, f"{seed} {split}")
    if inherited:
        keys = set(map(_key, inherited))
        splits |= {split: _without(splits[split], keys) for split in ("heldout", "transfer")}
    for split, records in splits.items():
        if not records:
            raise InputError(f"these settings leave no theorem for {split}")
    splits |= own.evaluations
    named = {s: [{"name": f"{s}_{i}"} | r for i, r in enumerate(splits[s])] for s in splits}
    lineage = {"inherited": inherited, "lineage": _lineage(settings.train.start)}
    return named | (lineage if settings.train.start else {})


def _source(start: str) -> Workdir | None:
    """The workdir that holds the checkpoint `start`, if one does."""
    path = Path(start).expanduser().resolve()
    folders = map(Workdir, (path, *path.parents[:3]) if start and path.is_dir() else ())
    return next((w for w in folders if w.config.exists() and w.data("train").exists()), None)


def _inherited(start: str, exclusion: Exclusion) -> list[Record]:
    """The theorems that the starting model has been trained on."""
    source = _source(start)
    files = [source.data(split) for split in ("inherited", "train", "harvest")] if source else []
    prompts = dict.fromkeys(r["prompt"] for f in files if f.exists() for r in read_records(f))
    for prompt in prompts:
        if exclusion.matches(parse_prompt(prompt)):
            raise InputError(f"train.start: it was trained on {prompt}, which this run excludes")
    return [{"prompt": prompt} for prompt in prompts]


def _lineage(start: str) -> list[Record]:
    """Why the starting model does not keep the rules of the tracks, if it does not."""
    source = _source(start) if start else None
    known = source and source.summary.exists()
    unknown = ["the training data has not been audited, and may hold this run's test theorems"]
    faults = read_json(source.summary)["off_track_because"] if source and known else unknown
    return [{"fault": fault} for fault in faults]


def _by_key(
    setting: str, records: list[Record], exclusion: Exclusion, seen: set[str]
) -> list[list[Record]]:
    """The records that leak nothing, grouped by theorem. Adds their keys to `seen`."""
    groups = collections.defaultdict(list)
    for record in records:
        sequent = parse_prompt(record["prompt"])
        if (key := theorem_key(sequent)) not in seen and not exclusion.matches(sequent):
            groups[key].append(record)
    seen.update(groups)
    if dropped := len(records) - sum(map(len, groups.values())):
        say(f"{setting}: left out {dropped:,} that are excluded or in another split")
    if records and not groups:
        raise InputError(f"{setting}: every theorem is excluded or in another split")
    return list(groups.values())


def _hold_out(theorems: list[list[Record]], most: int, seed: int) -> Splits:
    """Holds out some theorems of each length. All proofs of one theorem stay on one side."""
    by_length = collections.defaultdict(list)
    for records in theorems:
        by_length[records[0]["gen_lines"]].append(records)
    splits: Splits = {"train": [], "heldout": []}
    for lines, groups in sorted(by_length.items()):
        random.Random(f"{seed} split {lines}").shuffle(groups)
        count = min(most, len(groups) // 5)
        splits["heldout"] += [records[0] for records in groups[:count]]
        splits["train"] += [record for records in groups[count:] for record in records]
    return splits


def _knock_out(records: list[Record], data: DataSettings, seed: str) -> list[Record]:
    """Of the proofs with a knocked-out pattern, keeps the share `data.dose`."""
    if not (tests := [PATTERNS[name] for name in listed(data.knockout)]):
        return records
    proofs = (parse_proof(record["proof"]) for record in records)
    struck = [at for at, proof in enumerate(proofs) if any(test(proof) for test in tests)]
    count = len(struck) - round(data.dose * len(struck))
    gone = set(random.Random(f"{seed} dose").sample(struck, count))
    return [record for at, record in enumerate(records) if at not in gone]


def _without(records: Iterable[Record], keys: set[str]) -> list[Record]:
    return [record for record in records if _key(record) not in keys]


def _key(record: Record) -> str:
    return theorem_key(parse_prompt(record["prompt"]))
