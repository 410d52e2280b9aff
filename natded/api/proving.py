"""A model's attempts at the user's theorems."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from natded.api.answers import Answer
from natded.api.models import load_model
from natded.api.verification import parse
from natded.data.records import Problem, Source, problems_of, to_problem
from natded.errors import InputError
from natded.files import PathLike, Record
from natded.logic.checker import Verdict
from natded.logic.sequent import Sequent
from natded.policies.controls import CONTROLS, Control
from natded.policies.policy import Attempt, Model, Prover, Sampling
from natded.settings import LOWEST_TEMPERATURE
from natded.training.evaluation import try_all

MAX_ATTEMPTS = 65_536

_Outcome = TypeVar("_Outcome")


def prove(
    model: Prover | PathLike,
    theorems: Source,
    *,
    temperature: float = 0.0,
    seed: int = 0,
    logic: str | None = None,
) -> list[Record]:
    """One raw attempt at each theorem, in `proof`. No checker sees it.

    Args:
      model: A model, what `load_model` takes, or a control with no network:
        "random-legal", "rule-list" or "tableau".
      theorems: A JSON Lines file, or records, or prompts.
      temperature: 0 is greedy.
      seed: The seed of sampling.
      logic: For a control, "classical" by default or "intuitionistic". A model has its own.

    Returns:
      The records in order. Where `proof` is empty, `reason` says why.
    """
    problems = list(problems_of(theorems))
    prover = _prover(model, logic)
    sampling = _sampling(prover, 1, temperature, seed)
    attempts = _attempt_all(problems, sampling, prover.attempts, lambda r: Attempt("", "limit", r))
    return [_with_attempt(p, attempt) for p, (attempt,) in zip(problems, attempts, strict=True)]


def sample(
    model: Prover | PathLike,
    theorem: str | Record,
    k: int = 8,
    *,
    temperature: float = 1.0,
    seed: int = 0,
) -> list[Answer]:
    """`k` attempts at one theorem, each with `ok`, `reason` and its `log_probability`."""
    problem, prover = to_problem(theorem), _prover(model)
    (judged,) = try_all(prover, [parse(theorem)], _sampling(prover, k, temperature, seed))
    answers = []
    for attempt, verdict in zip(judged.attempts, judged.verdicts, strict=True):
        record = _with_attempt(problem, attempt) | {"ok": verdict.ok, "reason": verdict.reason}
        answers.append(Answer(record, log_probability=sum(attempt.log_probs)))
    return answers


def evaluate(
    model: Prover | PathLike,
    theorems: Source,
    *,
    k: int = 1,
    temperature: float | None = None,
    seed: int = 0,
    logic: str | None = None,
) -> Record:
    """The share of theorems proved in `k` attempts, by length, with the kinds of error.

    By default one attempt is greedy, and several are sampled at temperature 1.
    The other arguments are those of `prove`.
    """
    # SciPy is slow to import, and `prove` does without it.
    from natded.analysis.measures import best, measure  # noqa: PLC0415

    problems = list(problems_of(theorems))
    prover = _prover(model, logic)
    temperature = float(k > 1) if temperature is None else temperature
    verdicts = _attempt_all(
        problems,
        _sampling(prover, k, temperature, seed),
        lambda sequents, sampling: [t.verdicts for t in try_all(prover, sequents, sampling)],
        lambda reason: Verdict(kind="limit", reason=reason),
    )
    outcomes = [(best(judged), sum(verdict.ok for verdict in judged)) for judged in verdicts]
    measured = measure([problem.record for problem in problems], [v for v, _ in outcomes])
    mean = sum(count for _, count in outcomes) / k
    aids = prover.policy.settings.aids if isinstance(prover, Model) else []
    how = {"k": k, "temperature": temperature, "logic": prover.logic, "aids": aids}
    return how | {"solved_per_attempt": mean} | measured


def _prover(model: Prover | PathLike, logic: str | None = None) -> Prover:
    if isinstance(model, str) and model in CONTROLS:
        return Control(model, logic or "classical")
    prover = load_model(model) if isinstance(model, str | os.PathLike) else model
    if logic not in (None, prover.logic):
        raise InputError(f"logic: the model was trained in {prover.logic} logic, and not {logic}")
    return prover


def _sampling(model: Prover, k: int, temperature: float, seed: int) -> Sampling:
    if not 1 <= k <= MAX_ATTEMPTS:
        raise InputError(f"k: {k} is not between 1 and {MAX_ATTEMPTS:,}")
    if not 0 <= temperature < math.inf:
        raise InputError(f"temperature: {temperature} is not a number of 0 or more")
    if seed < 0:
        raise InputError(f"seed: {seed} is negative")
    # Past these bounds the draws no longer change, and the logits would overflow.
    temperature = temperature and min(max(temperature, LOWEST_TEMPERATURE), 1 / LOWEST_TEMPERATURE)
    return Sampling(model.max_steps, k, temperature, (seed,))


def _attempt_all(
    problems: Sequence[Problem],
    sampling: Sampling,
    attempt: Callable[[list[Sequent], Sampling], list[list[_Outcome]]],
    refuse: Callable[[str], _Outcome],
) -> Iterator[list[_Outcome]]:
    """The outcomes for each problem."""
    for chunk, seeded in sampling.chunks(problems):
        outcomes = iter(attempt([p.sequent for p in chunk if p.sequent], seeded))
        yield from (next(outcomes) if p.sequent else [refuse(p.refusal)] for p in chunk)


def _with_attempt(problem: Problem, attempt: Attempt) -> Record:
    record = problem.without_attempt("by") | {"proof": attempt.text}
    return Answer(record | ({"reason": attempt.reason} if attempt.kind else {}))
