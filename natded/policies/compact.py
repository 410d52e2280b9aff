"""The one-pass policy for the compact format."""

from collections.abc import Sequence

from flax import nnx

from natded.formats.compact import CompactFormat
from natded.logic.formula import ARITY, FALSUM
from natded.logic.sequent import Sequent
from natded.model.aids import NO_SYMBOL
from natded.model.decoder import Decoder
from natded.policies.one_pass import OnePassPolicy
from natded.policies.policy import Sampling


class CompactPolicy(OnePassPolicy):
    format: CompactFormat

    def network(self, rngs: nnx.Rngs) -> nnx.Module:
        vocabulary, settings = self.format.vocabulary, self.settings
        arity = ARITY | dict.fromkeys([FALSUM, *vocabulary.atoms], 0)
        words = vocabulary.words if settings.tree else ()
        arities = [arity.get(word, NO_SYMBOL) for word in words]
        return Decoder(settings, len(vocabulary.words), rngs, arities)

    def _is_lost(self, sequent: Sequent, written: Sequence[int], sampling: Sampling) -> bool:
        return self.format.is_spoilt(sequent, written, sampling.hasty)
