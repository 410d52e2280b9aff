"""The checked proofs that sampling has found."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from natded.files import Record
from natded.logic.checker import Verdict
from natded.logic.proof import Proof, parse_proof, proof_text
from natded.search.tightening import tightened
from natded.settings import RLSettings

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


class Harvested(NamedTuple):
    """A pruned proof, and its record in harvest.jsonl."""

    proof: Proof
    record: Record


@dataclasses.dataclass
class Harvest:
    """The proofs to train on.

    Attributes:
      proofs: For each prompt, its pruned proofs.
      failures: For each solved prompt, the share of its latest attempts that failed, with
        `rl.brevity` times the share of lines that the others wasted.
    """

    proofs: dict[str, list[Harvested]] = dataclasses.field(default_factory=dict)
    failures: dict[str, float] = dataclasses.field(default_factory=dict)

    @classmethod
    def from_stored(cls, stored: Record) -> Self:
        proofs = {
            prompt: [Harvested(parse_proof(record["proof"]), record) for record in records]
            for prompt, records in stored["proofs"].items()
        }
        return cls(proofs, stored["failures"])

    def stored(self) -> Record:
        proofs = {prompt: [h.record for h in found] for prompt, found in self.proofs.items()}
        return {"proofs": proofs, "failures": self.failures}

    def add(
        self, target: Record, verdicts: Sequence[Verdict], rl: RLSettings, **origin: Any
    ) -> None:
        """Keeps `all` new proofs or the `shortest`, each marked with its `origin`."""
        prompt = target["prompt"]
        found = {verdict.pruned: len(verdict.proof) for verdict in verdicts if verdict.ok}
        if rl.tighten:
            found = {tightened(proof): written for proof, written in found.items()}
        if not found and prompt not in self.proofs:
            return
        fewest = min(map(len, found), default=0)
        costs = [rl.brevity * (1 - fewest / len(v.pruned)) if v.ok else 1 for v in verdicts]
        self.failures[prompt] = sum(costs) / len(verdicts)
        known = {harvested.proof: harvested for harvested in self.proofs.get(prompt, [])}
        kept = list(known | found) if rl.keep == "all" else [min(known | found, key=len)]
        for proof in (proof for proof in kept if proof not in known):
            record = {"name": target["name"], "prompt": prompt, "proof": proof_text(proof)}
            lengths = {"n_lines": len(proof), "written_lines": found[proof]}
            known[proof] = Harvested(proof, record | lengths | origin)
        self.proofs[prompt] = [known[proof] for proof in kept]

    def records(self) -> Iterator[Record]:
        return (harvested.record for found in self.proofs.values() for harvested in found)

    def weighted(self, keep: str, since: int) -> tuple[list[Harvested], list[float]]:
        """The proofs from round `since` on, and how often to draw each.

        A lone `shortest` proof counts for more if its target was hard.
        """
        recent = [h for found in self.proofs.values() for h in found if h.record["round"] >= since]
        if keep == "all":
            return recent, [1.0] * len(recent)
        return recent, [_LEAST_WEIGHT + self.failures[h.record["prompt"]] for h in recent]
