"""A checked proof or a countermodel for any sequent. JAX loads only if a proof is needed."""

import time
from collections.abc import Iterator, Sequence

from natded.api.answers import ANSWER_FIELDS, Answer
from natded.data.records import Problem, Source, problems_of, to_problem
from natded.errors import InputError, LimitError
from natded.files import PathLike, Record
from natded.logic.calculus import CLASSICAL
from natded.logic.checker import check, judge
from natded.logic.formula import LETTER_F, atoms, subformulas
from natded.logic.notation.sequents import with_constants
from natded.logic.proof import Proof, ProofError, proof_text
from natded.logic.sequent import Sequent
from natded.search.tableau import tableau_proof

MODEL = "shipped:stepwise"
SECONDS = 10.0
MODEL_SUBFORMULAS = 96
MAX_PROOF_CHARACTERS = 6_000_000

_CHUNK = 256
_CONSTANTS = {LETTER_F: False, "T": True}
_TWO_READINGS = (
    "it is valid if F is false and T is true, and invalid if they are letters;"
    " give --constants or --noconstants, or write false and true"
)
# (attempts, temperature). The first search also looks for a shorter proof than the greedy one.
_SHORTEN, _RESCUE = (24, 1.2), (128, 2.0)


def solve(
    theorem: str | Record,
    *,
    model: PathLike = MODEL,
    seconds: float = SECONDS,
    constants: bool | None = None,
) -> Record:
    """Decides a sequent, and gives its proof or its countermodel.

    Args:
      theorem: A typed sequent such as "p -> q, ~q |- ~p", a prompt, or a record.
      model: What `load_model` takes.
      seconds: The time that the SAT solver, the model and the fallback may each take.
      constants: Whether a typed F and T are false and true, or letters. By default the answer
        holds either way, or else it is a refusal.

    Returns:
      The record with `valid`, and then `proof` and `by`, or `countermodel`.
      A refusal has an empty `proof` and a `reason`, and `valid` may be None.
    """
    return next(_answers([with_reading(to_problem(theorem), constants)], model, seconds))


def solve_all(
    theorems: Source,
    *,
    model: PathLike = MODEL,
    seconds: float = SECONDS,
    constants: bool | None = None,
) -> Iterator[Record]:
    """Lazily solves a file, records or sequents in order, much faster than one by one."""
    return _answers([with_reading(p, constants) for p in problems_of(theorems)], model, seconds)


def check_seconds(seconds: float) -> None:
    if not 0 < seconds <= 1e6:
        raise InputError(f"seconds: {seconds} is not between 0 and 1,000,000")


def _answers(problems: Sequence[Problem], ckpt: PathLike, seconds: float) -> Iterator[Record]:
    check_seconds(seconds)
    for start in range(0, len(problems), _CHUNK):
        chunk = problems[start : start + _CHUNK]
        decided = [decide(problem, seconds) for problem in chunk]
        valid = [p.sequent for p, d in zip(chunk, decided, strict=True) if p.sequent and d["valid"]]
        found = _model_proofs(list(dict.fromkeys(valid)), ckpt, seconds)
        for problem, answer in zip(chunk, decided, strict=True):
            if problem.sequent and answer["valid"]:
                answer.update(found.get(problem.sequent) or _fall_back(problem.sequent, seconds))
            yield answered(problem, answer)


def with_reading(problem: Problem, constants: bool | None) -> Problem:
    """The problem with a typed F and T read as the user says, if the user does."""
    if constants is None or not (problem.sequent and problem.is_typed):
        return problem
    sequent = with_constants(problem.sequent) if constants else problem.sequent
    return Problem(problem.record | {"prompt": sequent.prompt}, sequent, place=problem.place)


def decide(problem: Problem, seconds: float) -> Record:
    sequent = problem.sequent
    if sequent is None:
        return {"valid": None, "proof": "", "reason": problem.refusal}
    try:
        valuation = CLASSICAL.countermodel(sequent, seconds)
        if valuation is None:
            return {"valid": True}
        fixed = {name: _CONSTANTS[name] for name in atoms(sequent.formulas) if name in _CONSTANTS}
        if problem.is_typed and fixed:
            valuation = CLASSICAL.countermodel(with_constants(sequent), seconds)
            if valuation is None:
                return {"valid": None, "proof": "", "reason": _TWO_READINGS}
            valuation |= fixed
    except LimitError as error:
        return {"valid": None, "proof": "", "reason": str(error)}
    return {"valid": False, "countermodel": valuation}


def answered(problem: Problem, answer: Record) -> Answer:
    record = problem.without_attempt(*ANSWER_FIELDS)
    if answer.get("reason") == _TWO_READINGS:
        del record["prompt"]  # It would stand for one of the two.
    return Answer(record | answer)


def _model_proofs(sequents: list[Sequent], ckpt: PathLike, seconds: float) -> dict[Sequent, Record]:
    """The shortest checked proof that the model finds, greedily or by sampling."""
    sequents = [s for s in sequents if len(subformulas(s.formulas)) <= MODEL_SUBFORMULAS]
    if not sequents:
        return {}
    from natded.api.models import load_model  # noqa: PLC0415
    from natded.policies.policy import Sampling  # noqa: PLC0415
    from natded.training.evaluation import try_all  # noqa: PLC0415

    model = load_model(ckpt)
    deadline = time.monotonic() + seconds * len(sequents)
    best: dict[Sequent, tuple[Proof, str]] = {}

    def attempt(posed: list[Sequent], by: str, k: int = 1, temperature: float = 0) -> None:
        sampling = Sampling(model.max_steps, k, temperature, stride=0, deadline=deadline)
        sampling = sampling._replace(give_up=True, dead_ends=True, hasty=True)
        if sampling.is_late:
            return
        for sequent, _, verdicts in try_all(model, posed, sampling):
            for proof in (verdict.pruned for verdict in verdicts if verdict.ok):
                if sequent not in best or len(proof) < len(best[sequent][0]):
                    best[sequent] = proof, by

    attempt(sequents, "greedy")
    attempt(sequents, "search", *_SHORTEN)
    attempt([sequent for sequent in sequents if sequent not in best], "search", *_RESCUE)
    return {sequent: _proved(sequent, *found) for sequent, found in best.items()}


def _fall_back(sequent: Sequent, seconds: float) -> Record:
    try:
        return _proved(sequent, check(sequent, tableau_proof(sequent, seconds)), "fallback")
    except (LimitError, ProofError) as error:
        return {"proof": "", "reason": str(error)}


def _proved(sequent: Sequent, proof: Proof, by: str) -> Record:
    """Checks the very text that is shown, which must be small enough to read back."""
    if sum(len(line.formula) + 2 * line.depth + 50 for line in proof) > MAX_PROOF_CHARACTERS:
        return {"proof": "", "reason": f"its proof has over {MAX_PROOF_CHARACTERS:,} characters"}
    text = proof_text(proof)
    verdict = judge(sequent, text)
    return {"proof": text, "by": by} if verdict.ok else {"proof": "", "reason": verdict.reason}
