"""`solve` beside nd-prover: `python -m benchmarks.provers FILE...`.

Both get the same sequents, with no biconditional sign, and keep to their basic rules. nd-prover's
proofs go through our reader of written proofs, so both are checked, and measured in the same lines.
"""

import os
import sys
import time

import nd_prover

import natded
from natded.data.records import read_records, sequents_of
from natded.logic.formula import FALSUM, Formula, atom, atoms, substitute
from natded.logic.sequent import Sequent

SECONDS = float(os.environ.get("SECONDS_EACH", "2"))


def renamed(sequent: Sequent) -> Sequent:
    """With atoms that neither prover takes for a constant or a rule."""
    names = {name: atom(f"P{at}") for at, name in enumerate(atoms(sequent.formulas), 1)}
    *premises, conclusion = (substitute(formula, names) for formula in sequent.formulas)
    return Sequent(tuple(premises), conclusion)


def peer_formula(formula: Formula) -> object:
    """Its parser takes only 26 atoms, and its formulas any number."""
    if not formula.op:
        return nd_prover.Bot() if formula == FALSUM else nd_prover.Pred(str(formula), ())
    kind = {"~": nd_prover.Not, "&": nd_prover.And, "v": nd_prover.Or, ">": nd_prover.Imp}
    return kind[formula.op](*map(peer_formula, formula.parts))


def peer_proof(sequent: Sequent) -> str:
    """Its search for a shortest proof gets half of the time, and its quick search the rest."""
    *premises, conclusion = (peer_formula(f) for f in sequent.formulas)
    for exhaustive in (True, False):
        options = {"derived_rules": False, "exhaustive": exhaustive, "timeout": 500 * SECONDS}
        found = nd_prover.prove(nd_prover.TFL, premises, conclusion, **options)
        if found.status == "success":
            return str(found.problem)
    return ""


def race(path: str) -> None:
    sequents = list(map(renamed, sequents_of(read_records(path))))
    start = time.perf_counter()
    ours = [answer["proof"].count(";") for answer in natded.solve_all(sequents, seconds=SECONDS)]
    middle = time.perf_counter()
    texts = list(map(peer_proof, sequents))
    end = time.perf_counter()
    read = [natded.check(s.prompt, text) for s, text in zip(sequents, texts, strict=True)]
    theirs = [record["n_lines"] if record["ok"] else 0 for record in read]
    both = [at for at in range(len(sequents)) if ours[at] and theirs[at]]
    print(f"{os.path.basename(path)}: {len(sequents)} theorems, and {len(both)} that both solve")
    for name, lines, seconds in (
        ("natded", ours, middle - start),
        ("nd-prover", theirs, end - middle),
    ):
        total = sum(lines[at] for at in both)
        print(
            f"  {name}: {sum(map(bool, lines))} solved in {seconds:.1f} s; {total} lines on those"
        )
    drawn = sum(texts[at].count(" IP, ") for at in both)
    print(f"  {drawn} of nd-prover's lines are the second half of an IP")
    print(f"  Proofs of nd-prover that we reject: {sum(map(bool, texts)) - sum(map(bool, theirs))}")


if __name__ == "__main__":
    natded.solve("p |- p v q")
    for file in sys.argv[1:]:
        race(file)
