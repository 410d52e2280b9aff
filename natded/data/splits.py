"""The data of a run: its own and the generated, with no theorem or relative on two sides."""

import collections
import functools
import random

from natded import workers
from natded.data.certified_pools import certified_pools, passes_cap
from natded.data.exclusion import Exclusion
from natded.data.generator import Generator
from natded.data.keys import theorem_key
from natded.data.lineage import inherited_theorems, lineage_of
from natded.data.records import read_records, sequents_of
from natded.data.relatives import Relatives
from natded.data.user_files import UserData
from natded.errors import InputError
from natded.files import Record
from natded.logic.patterns import PATTERNS
from natded.logic.proof import parse_proof
from natded.logic.sequent import parse_prompt
from natded.messages import say
from natded.settings import DataSettings, Settings, listed
from natded.workdir import Workdir

Splits = dict[str, list[Record]]


def make_splits(settings: Settings, own: UserData) -> tuple[Splits, dict[str, int]]:
    """The records of each file in data/, and how many theorems were `drawn` and `excluded`."""
    data, seed, exclusion = settings.data, settings.seed, own.exclusion
    inherited = inherited_theorems(settings.train.start, exclusion)
    with workers.processes() as pool:
        generator = Generator(pool, data, seed, exclusion)
        generator.reserve(s for records in own.evaluations.values() for s in sequents_of(records))
        proofs = _admitted("data.proof_files", own.proofs, exclusion, generator)
        targets = _admitted("data.target_files", own.targets, exclusion, generator)
        long: Splits = {}
        if data.certified:
            long = certified_pools(pool, data, exclusion, generator.counts)
            long = {split: _unrelated(long[split], generator.taken) for split in long}
            generator.reserve(s for records in long.values() for s in sequents_of(records))
        splits = _hold_out(proofs, data.heldout, seed) if proofs else generator.short_splits()
        needs_more = None if data.study_pools else functools.partial(passes_cap, data)
        splits |= long or generator.long_splits(needs_more)
    if targets:
        splits["rl_targets"] = [records[0] for records in targets]
    for split in ("train", "heldout"):
        splits[split] = _knock_out(splits[split], data, f"{seed} {split}")
    if inherited:
        trained = Relatives(sequents_of(inherited))
        splits |= {split: _unrelated(splits[split], trained) for split in ("heldout", "transfer")}
    for split, records in splits.items():
        if not records:
            raise InputError(f"these settings leave no theorem for {split}")
    splits |= own.evaluations
    named = {s: [{"name": f"{s}_{i}"} | r for i, r in enumerate(splits[s])] for s in splits}
    lineage = {"inherited": inherited, "lineage": lineage_of(settings.train.start)}
    return named | (lineage if settings.train.start else {}), dict(generator.counts)


def clean_tests(workdir: Workdir, data: DataSettings) -> dict[str, list[bool]]:
    """For data whose splits are apart by key alone, which test theorems leak nothing."""
    trained = Relatives(sequents_of(read_records(workdir.data("train"))))
    heldout = [not trained.include(s) for s in sequents_of(read_records(workdir.data("heldout")))]
    for split in ("rl_targets", "harvest"):
        if workdir.data(split).exists():
            for sequent in sequents_of(read_records(workdir.data(split))):
                trained.add(sequent)
    tested = sequents_of(read_records(workdir.data("transfer")))
    transfer = [not trained.include(s) and passes_cap(data, s) for s in tested]
    return {"heldout": heldout, "transfer": transfer}


def _admitted(
    setting: str, records: list[Record], exclusion: Exclusion, generator: Generator
) -> list[list[Record]]:
    """The user's records that leak nothing, grouped by theorem. No later split gets these."""
    groups = collections.defaultdict(list)
    for record, sequent in zip(records, sequents_of(records), strict=True):
        excluded = exclusion.matches(sequent)
        generator.counts.update(drawn=1, excluded=int(excluded))
        if not (excluded or generator.taken.include(sequent)):
            groups[theorem_key(sequent)].append(record)
    generator.reserve(sequents_of(group[0] for group in groups.values()))
    if dropped := len(records) - sum(map(len, groups.values())):
        say(f"{setting}: left out {dropped:,} that are excluded or in another split")
    if records and not groups:
        raise InputError(f"{setting}: every theorem is excluded or in another split")
    return list(groups.values())


def _hold_out(theorems: list[list[Record]], most: int, seed: int) -> Splits:
    """Holds out theorems of each length that have no relative, each with all its proofs."""
    relatives = Relatives(sequents_of(records[0] for records in theorems))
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
