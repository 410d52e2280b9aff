"""Slow and plain answers to test against. They share no code with natded."""

import itertools

from hypothesis import strategies as st

SYMBOLS = {*"()~&v>,F", "THM", "SEQ", "PRF"}


def names_in(text):
    return sorted(set(text.split()) - SYMBOLS)


def sides(prompt):
    premises, conclusion = prompt[3:-3].split("SEQ")
    return [p.strip() for p in premises.split(",") if p.strip()], conclusion.strip()


def value(formula, valuation):
    python = {"~": "not", "&": "and", "v": "or", ">": "<=", "F": "False"}
    return eval(" ".join(python.get(t, str(valuation.get(t, t))) for t in formula.split()))


def refutes(valuation, prompt):
    premises, conclusion = sides(prompt)
    return all(value(p, valuation) for p in premises) and not value(conclusion, valuation)


def is_valid(prompt):
    names = names_in(prompt)
    rows = itertools.product([False, True], repeat=len(names))
    return not any(refutes(dict(zip(names, row, strict=True)), prompt) for row in rows)


def renamed(text, names):
    return " ".join(names.get(token, token) for token in text.split())


def brute_key(prompt):
    names, (premises, conclusion) = names_in(prompt), sides(prompt)
    renamings = (
        dict(zip(names, map(str, order), strict=True))
        for order in itertools.permutations(range(len(names)))
    )
    return min(
        (renamed(conclusion, r), *sorted({renamed(p, r) for p in premises})) for r in renamings
    )


def prompt_of(premises, conclusion):
    return " ".join(f"THM {' , '.join(premises)} SEQ {conclusion} PRF".split())


def formulas(leaves="PQRF", size=5):
    def grow(parts):
        binary = st.tuples(parts, st.sampled_from("&v>"), parts).map(" ".join)
        return (parts.map("~ {}".format) | binary).map("( {} )".format)

    return st.recursive(st.sampled_from(leaves), grow, max_leaves=size)


def prompts(leaves="PQRF", size=5):
    return st.builds(
        prompt_of, st.lists(formulas(leaves, size), max_size=4), formulas(leaves, size)
    )
