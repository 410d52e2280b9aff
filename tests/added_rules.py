"""A pytest plugin that loads the calculus with four rows added to its table."""

import importlib.util
import sys

ROWS = """
    "MT": rule("( ~ A )", "( A > B )", "( ~ B )", use=FORWARD, order=7, weight=1,
               lean="fun a => {1} ({0} a)"),
    "TRIPLE": rule("( ~ A )", "( ~ ( ~ ( ~ A ) ) )", use=FORWARD, order=8, weight=1,
                   lean="fun a => {0} (fun n => n a)"),
    "SYLL": rule("B", "( A v B )", "( ~ A )", use=FORWARD, order=9, weight=1, printed="DS",
                 lean="{root}Or.resolve_left {0} {1}"),
    "CASEN": rule("( A v B )", "( ~ A ) ... B", use=BACKWARD, order=7, weight=2,
                  lean="{root}Classical.or_iff_not_imp_left.mpr {0}"),
}
# fmt: on
"""

spec = importlib.util.find_spec("natded.logic.calculus")
module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
exec(spec.loader.get_source(spec.name).replace("}\n# fmt: on\n", ROWS), vars(module))
