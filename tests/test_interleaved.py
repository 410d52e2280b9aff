import contextlib
import itertools
import random

import pytest
from test_machine_policies import calls

from natded.data.random_sequents import valid_sequents
from natded.errors import LimitError
from natded.formats.interleaved import InterleavedFormat
from natded.formats.words import in_prefix
from natded.logic.calculus import RULE_NAMES
from natded.logic.checker import check, judge
from natded.logic.formula import match, substitute
from natded.logic.proof import ProofError, parse_proof, sequent_of
from natded.logic.sequent import parse_prompt
from natded.policies.policy import Sampling
from natded.policies.registry import make_policy
from natded.search.tableau import tableau_proof
from natded.settings import ModelSettings

FORMAT = InterleavedFormat(10)
TOLLENS = parse_prompt("THM ( P > Q ) , ( ~ Q ) SEQ ( ~ P ) PRF")


def ids(text):
    return [FORMAT.vocabulary.ids[word] for word in text.split()]


@pytest.fixture(scope="module")
def attempts(splits):
    """Right attempts: from the generator, and from the tableau for reductio and reiteration."""
    proofs = [parse_proof(r["proof"]) for r in splits["heldout"][::3] + splits["transfer"][::3]]
    fresh = itertools.islice(valid_sequents(random.Random(0), 4, 7), 60)
    proofs += [check(sequent, tableau_proof(sequent, 5)) for sequent in fresh]
    found = []
    for proof in proofs:
        with contextlib.suppress(LimitError):
            found.append((sequent_of(proof), FORMAT.encode_proof(sequent_of(proof), proof), proof))
    assert len(found) > 0.9 * len(proofs)
    return found


def test_the_text_that_a_model_sees():
    text = (
        "NEGI AS P GOAL F IMPE > P Q GOAL P DONE GOT Q GOAL F NEGE ~ Q GOAL Q DONE GOT F"
        " DONE GOT ~ P QED"
    )
    proof = parse_proof(
        "N1 ( P > Q ) : PR ; N2 ( ~ Q ) : PR ; N3 | P : AS ; N4 | Q : IMPE N1 N3 ;"
        " N5 | F : NEGE N4 N2 ; N6 ( ~ P ) : NEGI N3 N5 ; QED"
    )
    assert FORMAT.encode_proof(TOLLENS, proof) == ids(text)
    assert FORMAT.decode(TOLLENS, ids(text)) == proof
    owners = zip(text.split(), FORMAT.lines(TOLLENS, ids(text)), strict=True)
    assert " ".join(word for word, line in owners if line == 4) == "IMPE > P Q GOT Q"


def test_proofs_come_back_right_and_no_longer(attempts):
    rules = set()
    for sequent, tokens, proof in attempts:
        decoded = FORMAT.decode(sequent, tokens)
        assert 0 < len(judge(sequent, decoded).pruned) <= len(decoded) <= len(proof)
        rules |= {line.rule for line in decoded}
    assert rules == set(RULE_NAMES)


def formulas_in(tokens):
    """Where each formula starts and ends. No two stand side by side."""
    words = FORMAT.vocabulary.read(tokens)
    runs = itertools.groupby(enumerate(words), lambda pair: len(pair[1]) == 1)
    spans = (list(run) for is_formula, run in runs if is_formula)
    return [(span[0][0], span[-1][0] + 1) for span in spans]


def test_every_formula_that_the_model_writes_counts(attempts):
    changes = 0
    for sequent, tokens, _ in attempts:
        right, spans = FORMAT.decode(sequent, tokens), formulas_in(tokens)
        written = {tuple(tokens[start:end]) for start, end in spans}
        for start, end in spans:
            own = tuple(tokens[start:end])
            for other in [*sorted(written - {own})[:4], (*ids("~"), *own)]:
                changes += 1
                with contextlib.suppress(ProofError):
                    assert FORMAT.decode(sequent, [*tokens[:start], *other, *tokens[end:]]) != right
    assert changes > 5_000


def test_decoding_gives_only_formulas_that_were_written_and_asks_no_machine(attempts):
    with calls() as called:
        decoded = [FORMAT.decode(sequent, tokens) for sequent, tokens, _ in attempts]
    assert not any("search" in code.co_filename for code in called)
    assert called.isdisjoint([match.__code__, substitute.__code__])
    for (sequent, tokens, _), proof in zip(attempts, decoded, strict=True):
        lines = [tokens[a:b] for a, b in formulas_in(tokens) if tokens[a - 1] in ids("AS GOT")]
        symbols = FORMAT.vocabulary.formula_ids(sequent)
        own = proof[len(sequent.premises) :]
        assert lines == [[symbols[word] for word in in_prefix(line.formula)] for line in own]


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        ("IMPE > Q P GOAL Q", "citation"),
        ("IMPE > P Q GOAL P DONE GOT", "citation"),
        ("NEGI AS P GOAL F DONE GOT", "citation"),
        ("NEGI AS P GOAL F IMPE > P Q GOAL P DONE GOT Q GOAL Q NEGE", "goal"),
        ("NEGI AS P GOAL F IMPE > P Q GOAL P DONE GOT P", "rule"),
        ("GOAL P DONE", "syntax"),
    ],
)
def test_a_wrong_start_is_given_up(start, kind):
    policy = make_policy(ModelSettings("interleaved", atoms=10))
    assert policy._is_lost(TOLLENS, ids(start), Sampling(99))
    try:
        found = judge(TOLLENS, FORMAT.start_of(TOLLENS, ids(start))).kind
    except ProofError as error:
        found = error.kind
    assert found == kind


def test_no_start_of_a_right_attempt_is_given_up(attempts):
    policy = make_policy(ModelSettings("interleaved", atoms=10))
    for sequent, tokens, _ in attempts[::3]:
        starts = (tokens[:count] for count in range(len(tokens)))
        assert not any(policy._is_lost(sequent, start, Sampling(99)) for start in starts)
