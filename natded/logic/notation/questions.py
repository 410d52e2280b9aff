"""A theorem as a question that needs no other knowledge of natded."""

from natded.logic.calculus import Calculus, Rule
from natded.logic.export.drawing import draw_proof, pretty, pretty_sequent
from natded.logic.proof import parse_proof, sequent_of
from natded.logic.sequent import Sequent

_EXAMPLE = parse_proof(
    "N1 ( A > B ) : PR ; N2 ( ~ B ) : PR ; N3 | A : AS ; N4 | B : IMPE N1 N3 ;"
    " N5 | F : NEGE N4 N2 ; N6 ( ~ A ) : NEGI N3 N5 ; QED"
)
_QUESTION = """Prove this sequent by natural deduction in {logic} logic:

{sequent}

The rules are these, where [A ... B] is a box that assumes A and ends on B:

PR: a premise
AS: any formula, as an assumption that opens a box
{rules}

Write one step on each line: its number, one bar and another for each box around it, its formula, \
its rule, and the lines and boxes that it cites. Cite no line of a box that has ended. End on the \
conclusion, outside every box. Put the proof in a code block. For example, this proves {proved}:

```
{example}
```"""


def question(sequent: Sequent, calculus: Calculus) -> str:
    drawn = draw_proof(sequent_of(_EXAMPLE), _EXAMPLE).replace("│", "|").splitlines()
    return _QUESTION.format(
        logic="classical" if calculus.is_classical else "intuitionistic",
        sequent=pretty_sequent(sequent),
        rules="\n".join(_stated(name, rule) for name, rule in calculus.rules.items()),
        proved=pretty_sequent(sequent_of(_EXAMPLE)),
        example="\n".join(line for line in drawn if "├" not in line),
    )


def _stated(name: str, rule: Rule) -> str:
    boxes = (f"[{pretty(start)} ... {pretty(end)}]" for start, end in rule.boxes)
    cited = " and ".join([*map(pretty, rule.lines), *boxes])
    return f"{rule.printed or name}: from {cited}, infer {pretty(rule.gives)}"
