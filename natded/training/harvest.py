"""The checked proofs that sampling has found."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from natded.logic.checker import Verdict
from natded.logic.proof import proof_text
from natded.records import Record

FRONTIER_PROOFS = 5

# A target that is always solved still gets this share of a hard one's weight.
_LEAST_WEIGHT = 0.05


@dataclasses.dataclass
class Tally:
    """What one model's attempts have shown.

    Attributes:
      shortest: For each solved prompt, the fewest pruned lines found.
      witnesses: For each pruned length, distinct proofs, up to `FRONTIER_PROOFS`.
      attempts: How many attempts were made.
    """

    shortest: dict[str, int] = dataclasses.field(default_factory=dict)
    witnesses: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    attempts: int = 0

    def add(self, prompt: str, verdicts: Sequence[Verdict]) -> None:
        self.attempts += len(verdicts)
        for proof in dict.fromkeys(verdict.pruned for verdict in verdicts if verdict.ok):
            self.shortest[prompt] = min(self.shortest.get(prompt, len(proof)), len(proof))
            known = self.witnesses.setdefault(str(len(proof)), [])
            if len(known) < FRONTIER_PROOFS:
                text = f"{prompt} {proof_text(proof)}"
                known += [text] * (text not in known)

    @property
    def frontier(self) -> int:
        """The longest pruned length with enough distinct proofs."""
        lengths = (n for n, known in self.witnesses.items() if len(known) == FRONTIER_PROOFS)
        return max(map(int, lengths), default=0)

    def longer_than(self, lines: int) -> int:
        """How many solved targets have no proof of at most `lines` lines so far."""
        return sum(shortest > lines for shortest in self.shortest.values())


@dataclasses.dataclass
class Harvest:
    """The proofs to train on.

    Attributes:
      proofs: For each prompt, its pruned proofs as records.
      failures: For each solved prompt, the share of its latest attempts that failed.
    """

    proofs: dict[str, list[Record]] = dataclasses.field(default_factory=dict)
    failures: dict[str, float] = dataclasses.field(default_factory=dict)

    def add(self, target: Record, verdicts: Sequence[Verdict], keep: str, **origin: Any) -> None:
        """Keeps `all` new proofs or the `shortest`, each marked with its `origin`."""
        prompt = target["prompt"]
        found = {verdict.pruned: len(verdict.proof) for verdict in verdicts if verdict.ok}
        if not found and prompt not in self.proofs:
            return
        self.failures[prompt] = sum(not verdict.ok for verdict in verdicts) / len(verdicts)
        records = {record["proof"]: record for record in self.proofs.get(prompt, [])}
        for proof, written in found.items():
            new = {"name": target["name"], "prompt": prompt, "proof": proof_text(proof)}
            lengths = {"n_lines": len(proof), "written_lines": written}
            records.setdefault(new["proof"], new | lengths | origin)
        kept = list(records.values())
        self.proofs[prompt] = kept if keep == "all" else [min(kept, key=lambda r: r["n_lines"])]

    def records(self) -> Iterator[Record]:
        return (record for records in self.proofs.values() for record in records)

    def weighted(self, keep: str, since: int) -> tuple[list[Record], list[float]]:
        """The proofs from round `since` on, and how often to draw each.

        A lone `shortest` proof counts for more if its target was hard.
        """
        records = [record for record in self.records() if record["round"] >= since]
        if keep == "all":
            return records, [1.0] * len(records)
        return records, [_LEAST_WEIGHT + self.failures[record["prompt"]] for record in records]
