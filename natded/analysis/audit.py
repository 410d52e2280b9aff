"""Whether a workdir's stored training proofs keep the rules of the tracks."""

from natded.data.records import problems_of, read_records
from natded.files import Record
from natded.logic.checker import judge
from natded.workdir import Workdir

PUBLIC_CAP = 6


def audit(workdir: Workdir, rounds: int) -> Record:
    """Reads the files back. `faults` is empty if the rules were kept."""
    longest = max(r["proof"].split().count(";") for r in read_records(workdir.data("train")))
    faults = [f"a supervised proof has {longest} lines"] if longest > PUBLIC_CAP else []
    if workdir.settings().train.start:
        inherited = filter(None, (r.get("fault") for r in read_records(workdir.data("lineage"))))
        faults += [f"in the model that it started from, {fault}" for fault in inherited]
    calculus = workdir.settings().data.calculus
    long = unproved = foreign = 0
    for problem in problems_of(workdir.data("harvest")) if rounds else ():
        record, lines = problem.record, problem.attempt.split().count(";")
        unproved += not (problem.sequent and judge(problem.sequent, problem.attempt, calculus).ok)
        if lines > PUBLIC_CAP:
            long += 1
            foreign += record.get("by") != "model" or record.get("round") not in range(rounds + 1)
    if unproved:
        faults.append(f"{unproved} harvested proofs fail the checker")
    if foreign:
        faults.append(f"{foreign} longer proofs name no round in which this model wrote them")
    return {
        "passed": not faults,
        "faults": faults,
        "longest_supervised": longest,
        "longer_proofs": long,
        "longer_proofs_by_this_model": long - foreign,
    }
