"""The data of a run: its own and the generated, with no theorem or relative on two sides."""

import collections
import functools
import random
from collections.abc import Iterable

from natded import workers
from natded.errors import InputError
from natded.logic.derivation_data import derivation_splits
from natded.logic.exclusion import Exclusion
from natded.logic.generator import Generator
from natded.logic.keys import theorem_key
from natded.logic.patterns import PATTERNS
from natded.logic.proof import parse_proof
from natded.logic.relatives import Relatives
from natded.logic.sequent import Sequent, parse_prompt
from natded.messages import say
from natded.records import Record, expanded, read_records
from natded.settings import DataSettings, Settings, listed
from natded.training.own_data import OwnData
from natded.versions import ORACLE_FAULT
from natded.workdir import Workdir, saved_steps

Splits = dict[str, list[Record]]


def make_splits(settings: Settings, own: OwnData) -> tuple[Splits, dict[str, int]]:
    """The records of each file in data/, and how many theorems were `drawn` and `excluded`."""
    # Numba is slow to import, and a run that has its data does without it.
    from natded.logic.pools import certified_pools, needs_more_than  # noqa: PLC0415

    data, seed, exclusion = settings.data, settings.seed, own.exclusion
    if settings.study == "derivations":
        counts: collections.Counter[str] = collections.Counter()
        return derivation_splits(settings.derivations, seed, exclusion, counts), dict(counts)
    inherited = _inherited(settings.train.start, exclusion)
    with workers.processes() as pool:
        generator = Generator(pool, data, seed, exclusion)
        generator.reserve(s for records in own.evaluations.values() for s in _sequents(records))
        proofs = _admitted("data.proof_files", own.proofs, exclusion, generator)
        targets = _admitted("data.target_files", own.targets, exclusion, generator)
        long: Splits = {}
        if data.certified:
            long = certified_pools(pool, data, exclusion, generator.counts)
            long = {split: _unrelated(long[split], generator.taken) for split in long}
            generator.reserve(s for records in long.values() for s in _sequents(records))
        splits = _hold_out(proofs, data.heldout, seed) if proofs else generator.short_splits()
        needs_more = None if data.study_pools else functools.partial(needs_more_than, data.cap)
        splits |= long or generator.long_splits(needs_more)
    if targets:
        splits["rl_targets"] = [records[0] for records in targets]
    for split in ("train", "heldout"):
        splits[split] = _knock_out(splits[split], data, f"{seed} {split}")
    if inherited:
        trained = Relatives(_sequents(inherited))
        splits |= {split: _unrelated(splits[split], trained) for split in ("heldout", "transfer")}
    for split, records in splits.items():
        if not records:
            raise InputError(f"these settings leave no theorem for {split}")
    splits |= own.evaluations
    named = {s: [{"name": f"{s}_{i}"} | r for i, r in enumerate(splits[s])] for s in splits}
    lineage = {"inherited": inherited, "lineage": _lineage(settings.train.start)}
    return named | (lineage if settings.train.start else {}), dict(generator.counts)


def _source(start: str) -> Workdir | None:
    """The workdir that holds the checkpoint `start`, if one does."""
    path = expanded(start).resolve()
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
        oracles = [*summary["oracles"], *source.settings().rl.oracles * has_rounds(source)]
    return [{"fault": fault} for fault in faults] + [{"oracle": oracle} for oracle in oracles]


def has_rounds(workdir: Workdir) -> bool:
    return bool(saved_steps(workdir.checkpoints / "rl"))


def inherited_oracles(workdir: Workdir) -> list[str]:
    """The oracles that shaped the model from which a run started."""
    lineage = read_records(workdir.data("lineage")) if workdir.settings().train.start else []
    return [row["oracle"] for row in lineage if "oracle" in row]


def clean_tests(workdir: Workdir, cap: int) -> dict[str, list[bool]]:
    """For data whose splits are apart by key alone, which test theorems leak nothing."""
    from natded.logic.pools import needs_more_than  # noqa: PLC0415

    trained = Relatives(_sequents(read_records(workdir.data("train"))))
    heldout = [not trained.include(s) for s in _sequents(read_records(workdir.data("heldout")))]
    for split in ("rl_targets", "harvest"):
        if workdir.data(split).exists():
            for sequent in _sequents(read_records(workdir.data(split))):
                trained.add(sequent)
    tested = _sequents(read_records(workdir.data("transfer")))
    transfer = [not trained.include(s) and needs_more_than(cap, s) for s in tested]
    return {"heldout": heldout, "transfer": transfer}


def _admitted(
    setting: str, records: list[Record], exclusion: Exclusion, generator: Generator
) -> list[list[Record]]:
    """The user's records that leak nothing, grouped by theorem. No later split gets these."""
    groups = collections.defaultdict(list)
    for record, sequent in zip(records, _sequents(records), strict=True):
        excluded = exclusion.matches(sequent)
        generator.counts.update(drawn=1, excluded=int(excluded))
        if not (excluded or generator.taken.include(sequent)):
            groups[theorem_key(sequent)].append(record)
    generator.reserve(_sequents(group[0] for group in groups.values()))
    if dropped := len(records) - sum(map(len, groups.values())):
        say(f"{setting}: left out {dropped:,} that are excluded or in another split")
    if records and not groups:
        raise InputError(f"{setting}: every theorem is excluded or in another split")
    return list(groups.values())


def _hold_out(theorems: list[list[Record]], most: int, seed: int) -> Splits:
    """Holds out theorems of each length that have no relative, each with all its proofs."""
    relatives = Relatives(_sequents(records[0] for records in theorems))
    by_length = collections.defaultdict(list)
    for records in theorems:
        by_length[records[0]["gen_lines"]].append(records)
    splits: Splits = {"train": [], "heldout": []}
    for lines, groups in sorted(by_length.items()):
        random.Random(f"{seed} split {lines}").shuffle(groups)
        room = min(most, len(groups) // 5)
        for records in groups:
            if room and not relatives.include(parse_prompt(records[0]["prompt"]), itself=False):
                splits["heldout"].append(records[0])
                room -= 1
            else:
                splits["train"] += records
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


def _unrelated(records: list[Record], others: Relatives) -> list[Record]:
    return [record for record in records if not others.include(parse_prompt(record["prompt"]))]


def _sequents(records: Iterable[Record]) -> Iterable[Sequent]:
    return (parse_prompt(record["prompt"]) for record in records)
