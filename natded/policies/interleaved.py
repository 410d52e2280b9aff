"""The one-pass policy for the interleaved format."""

from collections.abc import Sequence

from natded.formats.interleaved import InterleavedFormat
from natded.logic.checker import judge
from natded.logic.proof import ProofError
from natded.logic.sequent import Sequent
from natded.policies.one_pass import OnePassPolicy
from natded.policies.policy import Sampling


class InterleavedPolicy(OnePassPolicy):
    format: InterleavedFormat

    def _is_lost(self, sequent: Sequent, written: Sequence[int], sampling: Sampling) -> bool:
        """Every line so far will be in the proof, so one that the checker rejects is fatal."""
        try:
            lines = self.format.start_of(sequent, written)
        except ProofError:
            return True
        return judge(sequent, lines, self.calculus).kind not in ("", "conclusion")
