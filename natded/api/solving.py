"""A checked proof or a countermodel for any sequent. JAX loads only if a proof is needed."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from natded.api.answers import ANSWER_FIELDS, Answer
from natded.data.records import Problem, Source, problems_of, to_problem
from natded.errors import InputError, LimitError
from natded.files import PathLike, Record
from natded.logic import kripke
from natded.logic.calculus import Calculus, calculus_of
from natded.logic.checker import check, judge
from natded.logic.formula import LETTER_F, atoms, subformulas
from natded.logic.notation.sequents import with_constants
from natded.logic.patterns import PATTERNS
from natded.logic.proof import Proof, ProofError, proof_text
from natded.logic.sequent import Sequent
from natded.search.tableau import tableau_proof
from natded.search.tightening import tightened

MODELS = {"classical": "shipped:stepwise", "intuitionistic": "shipped:constructive"}
SECONDS = 10.0
MAX_PROOF_CHARACTERS = 6_000_000

_CHUNK = 256
_CONSTANTS = {LETTER_F: False, "T": True}
_TWO_READINGS = (
    "it is valid if F is false and T is true, and invalid if they are letters;"
    " give --constants or --noconstants, or write false and true"
)
# Samples look for a shorter proof than the greedy one, up to this many subformulas.
_SAMPLES, _TEMPERATURE, _MOST_SAMPLED = 24, 1.2, 96

# A checked proof, and what found it.
_Found = tuple[Proof, str]


class Job(NamedTuple):
    """The logic, and the time for each theorem."""

    logic: str
    seconds: float

    @classmethod
    def checked(cls, logic: str, seconds: float) -> Self:
        calculus_of(logic)
        if not 0 < seconds <= 1e6:
            raise InputError(f"seconds: {seconds} is not between 0 and 1,000,000")
        return cls(logic, seconds)

    @property
    def calculus(self) -> Calculus:
        return calculus_of(self.logic)


def solve(
    theorem: str | Record,
    *,
    model: PathLike | None = None,
    seconds: float = SECONDS,
    constants: bool | None = None,
    logic: str | None = None,
) -> Record:
    """Decides a sequent, and gives its proof or its countermodel.

    Args:
      theorem: A typed sequent such as "p -> q, ~q |- ~p", a prompt, or a record.
      model: What `load_model` takes. By default it is the shipped model of the logic.
      seconds: The time that the SAT solver, the model and the fallback may each take.
      constants: Whether a typed F and T are false and true, or letters. By default the answer
        holds either way, or else it is a refusal.
      logic: "classical" or "intuitionistic". By default it is the model's, or else classical.

    Returns:
      The record with `valid`, and then `proof` and `by`, or `countermodel` or `kripke`.
      A refusal has an empty `proof` and a `reason`, and `valid` may be None.
    """
    return next(_answers([with_reading(to_problem(theorem), constants)], model, seconds, logic))


def solve_all(
    theorems: Source,
    *,
    model: PathLike | None = None,
    seconds: float = SECONDS,
    constants: bool | None = None,
    logic: str | None = None,
) -> Iterator[Record]:
    """Lazily solves a file, records or sequents in order, much faster than one by one."""
    return _answers(
        [with_reading(p, constants) for p in problems_of(theorems)], model, seconds, logic
    )


def _answers(
    problems: Sequence[Problem], ckpt: PathLike | None, seconds: float, logic: str | None
) -> Iterator[Record]:
    if ckpt and not logic:
        from natded.api.models import load_model  # noqa: PLC0415

        logic = load_model(ckpt).logic
    job = Job.checked(logic or "classical", seconds)
    for start in range(0, len(problems), _CHUNK):
        chunk = problems[start : start + _CHUNK]
        decided = [decide(problem, job) for problem in chunk]
        valid = [p.sequent for p, d in zip(chunk, decided, strict=True) if p.sequent and d["valid"]]
        found = _model_proofs(list(dict.fromkeys(valid)), ckpt or MODELS[job.logic], job)
        for problem, answer in zip(chunk, decided, strict=True):
            if problem.sequent and answer["valid"]:
                answer.update(_best(problem.sequent, found[problem.sequent], job))
            yield answered(problem, answer)


def with_reading(problem: Problem, constants: bool | None) -> Problem:
    """The problem with a typed F and T read as the user says, if the user does."""
    if constants is None or not (problem.sequent and problem.is_typed):
        return problem
    sequent = with_constants(problem.sequent) if constants else problem.sequent
    return Problem(problem.record | {"prompt": sequent.prompt}, sequent, place=problem.place)


def decide(problem: Problem, job: Job) -> Record:
    sequent = problem.sequent
    if sequent is None:
        return {"valid": None, "proof": "", "reason": problem.refusal}
    try:
        refuting = job.calculus.countermodel(sequent, job.seconds)
        if refuting is None:
            return {"valid": True}
        fixed = {name: _CONSTANTS[name] for name in atoms(sequent.formulas) if name in _CONSTANTS}
        fixed = fixed if problem.is_typed else {}
        if fixed:
            refuting = job.calculus.countermodel(with_constants(sequent), job.seconds)
            if refuting is None:
                return {"valid": None, "proof": "", "reason": _TWO_READINGS}
    except LimitError as error:
        return {"valid": None, "proof": "", "reason": str(error)}
    if job.calculus.is_classical:
        return {"valid": False, "countermodel": refuting | fixed}
    always = [name for name in fixed if fixed[name]]
    worlds = [world | {"true": world["true"] + always} for world in refuting]
    worlds = kripke.simplified(worlds, sequent)
    if not kripke.refutes(worlds, sequent):
        return {"valid": None, "proof": "", "reason": "its countermodel failed the check"}
    return {"valid": False, "kripke": worlds}


def answered(problem: Problem, answer: Record) -> Answer:
    record = problem.without_attempt(*ANSWER_FIELDS)
    if answer.get("reason") == _TWO_READINGS:
        del record["prompt"]  # It would stand for one of the two.
    return Answer(record | answer)


def _model_proofs(sequents: list[Sequent], ckpt: PathLike, job: Job) -> dict[Sequent, list[_Found]]:
    """The checked proofs that the model finds, greedily and then by sampling."""
    found: dict[Sequent, list[_Found]] = {sequent: [] for sequent in sequents}
    if not sequents:
        return found
    from natded.api.models import load_model  # noqa: PLC0415
    from natded.policies.policy import Sampling  # noqa: PLC0415
    from natded.training.evaluation import try_all  # noqa: PLC0415

    model = load_model(ckpt)
    if model.logic != job.logic:
        raise InputError(f"logic: {ckpt} was trained in {model.logic} logic, and not {job.logic}")
    deadline = time.monotonic() + job.seconds * len(sequents)
    greedy = Sampling(model.max_steps, stride=0, deadline=deadline, give_up=True, dead_ends=True)
    sampled = greedy._replace(k=_SAMPLES, temperature=_TEMPERATURE, hasty=True)
    small = [s for s in sequents if len(subformulas(s.formulas)) <= _MOST_SAMPLED]
    for by, posed, sampling in (("greedy", sequents, greedy), ("search", small, sampled)):
        for sequent, _, verdicts in [] if sampling.is_late else try_all(model, posed, sampling):
            found[sequent] += [(verdict.pruned, by) for verdict in verdicts if verdict.ok]
    return found


def _best(sequent: Sequent, found: list[_Found], job: Job) -> Record:
    """The shortest of the model's proofs and the tableau's. A tie goes to one without `DN`."""
    try:
        proof = tableau_proof(sequent, job.seconds, job.calculus)
        found = [*found, (check(sequent, proof, job.calculus), "fallback")]
    except (LimitError, ProofError) as error:
        if not found:
            return {"proof": "", "reason": str(error)}
    tight = [(tightened(proof), by) for proof, by in dict.fromkeys(found)]
    proof, by = min(tight, key=lambda one: (len(one[0]), PATTERNS["DN"](one[0])))
    # The very text that is shown is checked, so it must be small enough to read back.
    if sum(len(line.formula) + 2 * line.depth + 50 for line in proof) > MAX_PROOF_CHARACTERS:
        return {"proof": "", "reason": f"its proof has over {MAX_PROOF_CHARACTERS:,} characters"}
    text = proof_text(proof)
    verdict = judge(sequent, text, job.calculus)
    return {"proof": text, "by": by} if verdict.ok else {"proof": "", "reason": verdict.reason}
