"""Records that draw themselves."""

import html
from typing import Any

from natded.data.records import Problem, to_problem
from natded.errors import InputError
from natded.files import Record
from natded.logic import kripke
from natded.logic.checker import judge
from natded.logic.export import Countermodel
from natded.logic.export.drawing import draw_countermodel, draw_proof, pretty_sequent, verdict_on
from natded.logic.formula import atoms
from natded.search.shortest import SPACE

# What a new answer replaces.
ANSWER_FIELDS = ("valid", "proof", "by", "countermodel", "kripke", "lower", "upper")


class Answer(dict[str, Any]):
    """A record. A notebook shows it as `draw` does."""

    def _repr_html_(self) -> str:
        return f'<pre style="line-height: 1.2">{html.escape(draw(self))}</pre>'


def countermodel_of(problem: Problem) -> Countermodel | None:
    """The record's countermodel, if it has one. Raises InputError unless it refutes the sequent."""
    valuation: Any = problem.record.get("countermodel")
    worlds: Any = problem.record.get("kripke")
    if (sequent := problem.sequent) is None or (valuation is None and worlds is None):
        return None
    try:
        if valuation is None:
            names = [name for world in worlds for name in world["true"]]
            is_whole = all(0 <= at < len(worlds) for world in worlds for at in world["sees"])
        else:
            names, is_whole = list(valuation), set(valuation) >= set(atoms(sequent.formulas))
            worlds = [{"true": [name for name in names if valuation[name]], "sees": []}]
        is_whole &= bool(worlds) and set(names) <= set(atoms(sequent.formulas))
        if is_whole and kripke.refutes(worlds, sequent):
            return worlds if valuation is None else {n: bool(valuation[n]) for n in names}
    except (TypeError, KeyError, IndexError):
        pass
    raise InputError("its countermodel does not refute it")


def draw(answer: Record) -> str:
    """A record as text: its proof in Fitch boxes once it has been checked, or its countermodel."""
    problem = to_problem(answer)
    if problem.sequent is None:
        return f"Refused: {problem.refusal}."
    sequent = problem.as_typed
    if (refuting := countermodel_of(problem)) is not None:
        heading, picture = verdict_on(refuting), draw_countermodel(sequent, refuting)
    elif answer.get("written") and not answer.get("ok") and answer.get("reason"):
        heading, picture = f"Not a proof: {answer['reason']}", str(answer["written"])
    elif not problem.attempt.strip():
        opening = "Valid, but refused" if answer.get("valid") else "No proof"
        heading, picture = f"{opening}: {answer.get('reason') or 'the record has none'}.", ""
    elif (verdict := judge(sequent, problem.attempt)).ok:
        heading = "Valid. Checked proof" + (f", by {answer['by']}:" if "by" in answer else ":")
        picture = draw_proof(sequent, verdict.proof)
    else:
        heading = f"Not a proof: {verdict.reason}"
        picture = draw_proof(sequent, verdict.proof) if verdict.proof else ""
    bound = f"It needs at least {answer['lower']} lines. {SPACE}" if answer.get("lower") else ""
    return "\n\n".join(filter(None, [f"{pretty_sequent(sequent)}\n{heading}", picture, bound]))
