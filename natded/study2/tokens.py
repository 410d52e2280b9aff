"""Study 2's tokens. Atoms keep their names, and `END` fills out a fixed length."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from natded.data.random_formulas import ATOMS
from natded.formats.base import END
from natded.formats.batching import Tokens
from natded.study2.data import ATOM_COUNT, MAX_TARGETS, MAX_TOKENS

WORDS = ("<pad>", "<end>", ",", "SEQ", *"()~&v>F", *ATOMS[:ATOM_COUNT])
_IDS = {word: at for at, word in enumerate(WORDS)}


class Pair(NamedTuple):
    """A problem, its first derivation, and as columns all of them, with the first as filler."""

    tokens: Tokens
    answers: Tokens
    targets: Tokens


def encode(text: str) -> list[int]:
    return [_IDS[word] for word in text.split() if word not in ("THM", "PRF")]


def filled(tokens: Iterable[int]) -> Tokens:
    return np.fromiter(itertools.chain(tokens, itertools.repeat(END)), np.int32, MAX_TOKENS)


def pair(prompt: str, derivations: list[str]) -> Pair:
    targets = [filled(encode(text)) for text in derivations[:MAX_TARGETS]]
    targets += targets[:1] * (MAX_TARGETS - len(targets))
    return Pair(filled(encode(prompt)), targets[0], np.stack(targets, axis=1))


def decode(tokens: Tokens) -> str:
    """The text before the first `END`."""
    return " ".join(WORDS[token] for token in itertools.takewhile(END.__ne__, tokens.tolist()))
