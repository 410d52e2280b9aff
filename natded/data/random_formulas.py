"""Random formulas, and skeletons with random formulas put for their atoms."""

import random
from collections.abc import Sequence

from natded.logic.calculus import PREMISE
from natded.logic.formula import ARITY, NOT, Formula, atom, atoms, compound, subformulas, substitute
from natded.logic.proof import Line, Proof, select_lines

ATOMS = tuple(map(atom, "PQRSTUWXYZ"))


def random_formula(rng: random.Random, pool: Sequence[Formula], size: int) -> Formula:
    """A formula with `size` connectives over the formulas in `pool`."""
    if size == 0:
        return rng.choice(pool)
    op = rng.choice(tuple(ARITY))
    if op == NOT:
        return compound(NOT, random_formula(rng, pool, size - 1))
    left = rng.randrange(size)
    return compound(op, random_formula(rng, pool, left), random_formula(rng, pool, size - 1 - left))


def instantiate(
    rng: random.Random, skeleton: Proof, most_atoms: int, share: float, unused: int
) -> Proof:
    """An instance of `skeleton`, with its premises shuffled.

    Args:
      rng: The source of every choice.
      skeleton: A proof whose atoms stand for any formulas.
      most_atoms: How many of `ATOMS` may occur.
      share: The chance that an unknown becomes a compound, and that one grows further.
      unused: How many premises to add that no line cites.
    """
    most_atoms = min(most_atoms, len(ATOMS))
    pool = rng.sample(ATOMS[:most_atoms], rng.randint(min(3, most_atoms), most_atoms))
    values = {}
    for at, name in enumerate(atoms(line.formula for line in skeleton)):
        size = 0
        while size < 3 and rng.random() < share:
            size += 1
        # Unknowns mostly get different atoms, as in problems that people set.
        distinct = size == 0 and at < len(pool) and rng.random() < 0.7
        values[name] = pool[at] if distinct else random_formula(rng, pool, size)
    proof = tuple(Line(d, substitute(f, values), rule, cites) for d, f, rule, cites in skeleton)
    premises = [at for at, line in enumerate(proof) if line.rule == PREMISE]
    rest = range(len(premises), len(proof))
    if unused:
        near = pool + subformulas(line.formula for line in proof)
        premises += range(len(proof), len(proof) + unused)
        proof += tuple(
            Line(0, random_formula(rng, near, rng.randint(0, 2)), PREMISE) for _ in range(unused)
        )
    rng.shuffle(premises)
    return select_lines(proof, [*premises, *rest])
