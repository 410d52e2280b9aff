"""The one-pass policy for the compact format."""

from collections.abc import Sequence

from natded.formats.compact import CompactFormat
from natded.logic.sequent import Sequent
from natded.model.one_pass import OnePassPolicy
from natded.settings import ModelSettings


class CompactPolicy(OnePassPolicy):
    format: CompactFormat

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings, CompactFormat(settings.atoms, prefix=settings.prefix))

    def _is_lost(self, sequent: Sequent, written: Sequence[int], hasty: bool) -> bool:
        return self.format.is_spoilt(sequent, written)
