"""Shortest proofs of the user's theorems."""

import itertools
from collections.abc import Iterator, Sequence

from natded import workers
from natded.api.solving import SECONDS, Job, answered, decide, solve_all, with_reading
from natded.data.records import Problem, Source, problems_of
from natded.files import Record
from natded.logic.proof import parse_proof, proof_text
from natded.search.shortest import bounds

# Most searches end in a millisecond. So theorems first go to the workers in batches, with a small
# budget of work for each. Those that need more then go one by one, with the full time.
_CHUNK, _BATCH, _QUICK_WORK = 2_048, 32, 10_000


def shortest(
    theorems: Source,
    *,
    seconds: float = SECONDS,
    constants: bool | None = None,
    logic: str = "classical",
) -> Iterator[Record]:
    """Lazily adds `proof`, `lower` and `upper` to each record, searching on every core.

    No proof from the subformulas, falsum and their single and double negations
    has fewer than `lower` lines. `proof` has `upper` lines. If the search takes
    more than `seconds` for a theorem, the proof is that of `solve`. See there for the rest.
    """
    job = Job.checked(logic, seconds)
    return _answers([with_reading(problem, constants) for problem in problems_of(theorems)], job)


def _answers(problems: Sequence[Problem], job: Job) -> Iterator[Record]:
    with workers.processes() as pool:
        for start in range(0, len(problems), _CHUNK):
            chunk = problems[start : start + _CHUNK]
            batches = [(chunk[at : at + _BATCH], job) for at in range(0, len(chunk), _BATCH)]
            # For a few theorems, starting the workers would take longer than the work.
            quick = workers.in_order(pool, _quick, batches, 8)
            quick = quick if len(problems) > 8 * _BATCH else itertools.starmap(_quick, batches)
            pairs = list(zip(chunk, itertools.chain(*quick), strict=True))
            hard = [(problem, answer) for problem, answer in pairs if "proof" not in answer]
            searched = workers.in_order(pool, _search, [(p, job) for p, _ in hard], len(hard))
            for (_, answer), found in zip(hard, searched, strict=True):
                answer.update(found, lower=max(answer["lower"], found["lower"]))
            _complete([(p, answer) for p, answer in hard if "proof" not in answer], job)
            yield from itertools.starmap(answered, pairs)


def _quick(problems: Sequence[Problem], job: Job) -> list[Record]:
    answers = []
    for problem in problems:
        decided = decide(problem, job)
        if decided["valid"]:
            answers.append(_search(problem, job, _QUICK_WORK))
        else:
            reason = decided.get("reason", "it is not valid, so no proof exists")
            answers.append({"proof": "", "lower": None, "upper": None, "reason": reason})
    return answers


def _search(problem: Problem, job: Job, work: float = float("inf")) -> Record:
    assert problem.sequent
    lower, proof = bounds.shortest(
        problem.sequent, seconds=job.seconds, work=work, calculus=job.calculus
    )
    return {"lower": lower} | ({"upper": lower, "proof": proof_text(proof)} if proof else {})


def _complete(unclosed: Sequence[tuple[Problem, Record]], job: Job) -> None:
    solved = solve_all([problem.record for problem, _ in unclosed], **job._asdict())
    for (_, answer), found in zip(unclosed, solved, strict=True):
        upper = len(parse_proof(found["proof"])) if found["proof"] else None
        answer.update(proof=found["proof"], upper=upper)
        if upper is None:
            answer["reason"] = found["reason"]
        else:
            # The fallback may leave the space, and so beat its bound.
            answer["lower"] = min(answer["lower"], upper)
