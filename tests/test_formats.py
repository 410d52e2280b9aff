import contextlib

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

from natded.errors import LimitError
from natded.formats.base import END
from natded.formats.batching import Example, Shapes, micro_batches
from natded.formats.compact import CompactFormat
from natded.formats.full import FullFormat
from natded.logic.checker import judge
from natded.logic.proof import ProofError, parse_proof
from natded.logic.sequent import parse_prompt
from natded.policies.policy import Attempt

FORMATS = {
    "full": FullFormat(4),
    "compact": CompactFormat(4),
    "prefix": CompactFormat(4, prefix=True),
    "top-down": CompactFormat(4, prefix=True, top_down=True),
    "top-down infix": CompactFormat(4, top_down=True),
}
each_format = pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
TOLLENS = parse_prompt("THM ( rain > R ) , ( ~ R ) SEQ ( ~ rain ) PRF")
TOLLENS_PROOF = (
    "N1 ( rain > R ) : PR ; N2 ( ~ R ) : PR ; N3 | rain : AS ; N4 | R : IMPE N1 N3 ;"
    " N5 | F : NEGE N4 N2 ; N6 ( ~ rain ) : NEGI N3 N5 ; QED"
)


@each_format
def test_every_generated_proof_survives_the_round_trip(format, splits):
    for record in (record for records in splits.values() for record in records):
        sequent = parse_prompt(record["prompt"])
        tokens = format.encode_proof(sequent, parse_proof(record["proof"]))
        assert text_of(format, sequent, tokens) == record["proof"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "compact",
            "| P : AS ; | Q : IMPE ( P > Q ) ; | F : NEGE ( ~ Q ) ; ( ~ P ) : NEGI ; QED",
        ),
        ("prefix", "| P AS | Q IMPE > P Q | F NEGE ~ Q ~ P NEGI QED"),
        ("top-down", "~ P NEGI | P AS | F NEGE ~ Q | Q IMPE > P Q QED"),
        ("full", oracles.renamed(TOLLENS_PROOF, {"rain": "P", "R": "Q"})),
    ],
)
def test_the_text_that_a_model_sees(name, text):
    format = FORMATS[name]
    tokens = format.encode_proof(TOLLENS, parse_proof(TOLLENS_PROOF))
    assert " ".join(format.vocabulary.read(tokens)) == text
    assert text_of(format, TOLLENS, tokens) == TOLLENS_PROOF


def text_of(format, sequent, tokens):
    return Attempt(format.decode(sequent, tokens)).text


def ids(format, text):
    return [format.vocabulary.ids[word] for word in text.split()]


def test_top_down_lines_keep_their_boxes_and_numbers():
    format, sequent = FORMATS["top-down"], parse_prompt("THM ( P v P ) SEQ ( P & P ) PRF")
    lines = {6: "& P P ANDI", 5: "P ORE v P P", 3: "| P AS", 4: "| P REIT", 2: "| P AS"}
    tokens = ids(format, " ".join([*lines.values(), "QED"]))
    assert text_of(format, sequent, tokens) == (
        "N1 ( P v P ) : PR ; N2 | P : AS ; N3 | P : AS ; N4 | P : R N3 ;"
        " N5 P : ORE N1 N3 N4 N3 N4 ; N6 ( P & P ) : ANDI N5 N5 ; QED"
    )
    numbers = [number for number, line in lines.items() for _ in line.split()]
    assert format.lines(sequent, tokens) == [*numbers, None]


@pytest.mark.parametrize("name", ["prefix", "top-down"])
def test_no_start_of_a_right_proof_is_spoilt(name, splits):
    for record in splits["transfer"][::5]:
        sequent = parse_prompt(record["prompt"])
        tokens = FORMATS[name].encode_proof(sequent, parse_proof(record["proof"]))
        starts = (tokens[:count] for count in range(len(tokens)))
        assert not any(FORMATS[name].is_spoilt(sequent, start, True) for start in starts)


@pytest.mark.parametrize(
    ("name", "start", "spoilt", "hastily"),
    [
        ("prefix", "| P AS | Q IMPE > P Q", False, False),
        ("prefix", "| P AS | F NEGE ~ Q", True, True),
        ("top-down", "~ P NEGI | P AS | F NEGE", False, False),
        ("top-down", "~ P ANDI |", True, True),
        ("top-down", "~ P IMPE > P Q", True, True),
        ("top-down", "~ P P NEGI", True, True),
        ("top-down", "~ P NEGI | Q AS", False, True),
    ],
)
def test_an_attempt_is_spoilt_by_a_wrong_or_unwanted_line(name, start, spoilt, hastily):
    format = FORMATS[name]
    found = [format.is_spoilt(TOLLENS, ids(format, start), hasty) for hasty in (False, True)]
    assert found == [spoilt, hastily]


def test_the_compact_vocabulary_is_that_of_study_1():
    assert FORMATS["compact"].vocabulary_size == 34


def test_a_line_with_nothing_to_cite_cites_itself():
    compact = FORMATS["compact"]
    tokens = ids(compact, "Q : REIT ; QED")
    text = text_of(compact, parse_prompt("THM P SEQ Q PRF"), tokens)
    assert text == "N1 P : PR ; N2 Q : R N2 ; QED"


@each_format
def test_too_many_atoms_is_a_limit(format):
    with pytest.raises(LimitError, match="5 atoms"):
        format.encode_prompt(parse_prompt("THM A , B , C , D SEQ E PRF"))


@each_format
@given(st.data())
def test_damaged_tokens_decode_to_no_false_proof(format, data):
    tokens = format.encode_proof(TOLLENS, parse_proof(TOLLENS_PROOF))[:-1]
    start = data.draw(st.integers(0, len(tokens)))
    noise = data.draw(st.lists(st.integers(0, format.vocabulary_size - 1), max_size=4))
    tokens[start : start + data.draw(st.integers(0, 4))] = noise
    invalid = parse_prompt("THM ( rain > R ) , R SEQ ( ~ rain ) PRF")
    with contextlib.suppress(ProofError):
        assert not judge(invalid, format.decode(invalid, [*tokens, END])).ok


def test_micro_batches_hold_every_example_with_little_padding():
    lengths = np.random.default_rng(0).integers(10, 150, 512)
    examples = [Example(*[np.full(n, at + 1, np.int32)] * 2) for at, n in enumerate(lengths)]
    batches = [batch for _, batch in micro_batches(examples, Shapes(512))]
    tokens = np.concatenate([batch.tokens.ravel() for batch in batches])
    assert np.bincount(tokens)[1:].tolist() == lengths.tolist()
    assert np.mean(tokens == 0) < 0.15
    assert len({batch.tokens.shape for batch in batches}) < 16
