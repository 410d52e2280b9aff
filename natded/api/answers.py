"""Records that draw themselves."""

import html
from typing import Any

from natded.data.records import to_problem
from natded.files import Record
from natded.logic.checker import judge
from natded.logic.export.drawing import draw_countermodel, draw_proof, draw_worlds, pretty_sequent
from natded.search.shortest import SPACE

# What a new answer replaces.
ANSWER_FIELDS = ("valid", "proof", "by", "countermodel", "kripke", "lower", "upper")


class Answer(dict[str, Any]):
    """A record. A notebook shows it as `draw` does."""

    def _repr_html_(self) -> str:
        return f'<pre style="line-height: 1.2">{html.escape(draw(self))}</pre>'


def draw(answer: Record) -> str:
    """A record as text: its proof in Fitch boxes once it has been checked, or its countermodel."""
    problem = to_problem(answer)
    if (sequent := problem.sequent) is None:
        return f"Refused: {problem.refusal}."
    if answer.get("countermodel") is not None:
        heading = "Not valid. Countermodel:"
        picture = draw_countermodel(sequent, answer["countermodel"])
    elif answer.get("kripke") is not None:
        heading = "Not valid in intuitionistic logic. Countermodel:"
        picture = draw_worlds(sequent, answer["kripke"])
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
