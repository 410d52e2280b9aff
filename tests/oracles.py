"""Slow and plain answers to test against. They share no code with natded."""

import functools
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


def pigeons(holes):
    birds = range(holes + 1)
    placed = [" | ".join(f"p{b}in{h}" for h in range(holes)) for b in birds]
    pairs = itertools.product(itertools.combinations(birds, 2), range(holes))
    return ", ".join(placed + [f"~(p{a}in{h} & p{b}in{h})" for (a, b), h in pairs]) + " |- #"


def formulas(leaves="PQRF", size=5):
    def grow(parts):
        binary = st.tuples(parts, st.sampled_from("&v>"), parts).map(" ".join)
        return (parts.map("~ {}".format) | binary).map("( {} )".format)

    return st.recursive(st.sampled_from(leaves), grow, max_leaves=size)


def prompts(leaves="PQRF", size=5):
    return st.builds(
        prompt_of, st.lists(formulas(leaves, size), max_size=4), formulas(leaves, size)
    )


def _tree(tokens):
    token = tokens.pop(0)
    if token != "(":
        return token
    left = None if tokens[0] == "~" else _tree(tokens)
    op, right, _ = tokens.pop(0), _tree(tokens), tokens.pop(0)
    return (op, right) if left is None else (op, left, right)


def _parts(tree):
    return {tree}.union(*map(_parts, tree[1:])) if isinstance(tree, tuple) else {tree}


def _one_step(lines, boxes, space):
    """Every formula of the space that some rule gives."""
    if "F" in lines:
        return space
    found = set(lines)
    for line in lines:
        if line[0] == "&":
            found |= {line[1], line[2]}
        elif line[0] == ">" and line[1] in lines:
            found.add(line[2])
        elif line[0] == "v":
            found |= {end for start, end in boxes if start == line[1] and (line[2], end) in boxes}
        elif line[0] == "~":
            found |= {"F"} if line[1] in lines else set()
            found |= {line[1][1]} if line[1][0] == "~" else set()
    found |= {(">", *box) for box in boxes} | {("~", start) for start, end in boxes if end == "F"}
    found |= {f for f in space if f[0] == "&" and f[1] in lines and f[2] in lines}
    found |= {f for f in space if f[0] == "v" and (f[1] in lines or f[2] in lines)}
    return found & space


def fewest_lines(prompt, most):
    """Writes every Fitch proof forward, a line at a time. None if `most` new lines are too few.

    A state is the open levels. Each has its assumption, its last line if a box may end there,
    its lines and its ended boxes.
    """
    premises, conclusion = sides(prompt)
    premises, conclusion = [_tree(p.split()) for p in premises], _tree(conclusion.split())
    space = set().union(*map(_parts, ["F", conclusion, *premises]))
    space |= {("~", f) for f in space} | {("~", ("~", f)) for f in space}
    if premises[-1:] == [conclusion]:
        return len(premises)
    states = {((None, None, frozenset(premises), frozenset()),)}
    for count in range(1, most + 1):
        following = set()
        for state in states:
            ways = [state]
            if len(state) > 1:
                (*below, (start, last, lines, boxes), inner) = state
                ways.append((*below, (start, last, lines, boxes | {inner[:2]})))
            for *outer, (start, last, lines, boxes) in ways:
                seen = (
                    frozenset().union(x, *(level[at] for level in outer))
                    for at, x in ((2, lines), (3, boxes))
                )
                given = _one_step(*seen, space)
                if not outer and conclusion in given:
                    return len(premises) + count
                # Each open box takes at least one more line after its end.
                if max(len(outer), 1) <= most - count:
                    following |= {
                        (*outer, (start, f if outer else None, lines | {f}, boxes)) for f in given
                    }
                if len(outer) + 1 <= most - count:
                    level = (start, last, lines, boxes)
                    following |= {
                        (*outer, level, (f, f, frozenset([f]), frozenset())) for f in space
                    }
        states = following
    return None


def is_constructive(prompt):
    """By Dyckhoff's contraction-free calculus, G4ip."""

    def arrows(tree):
        if isinstance(tree, str):
            return tree
        return (">", arrows(tree[1]), "F") if tree[0] == "~" else (tree[0], *map(arrows, tree[1:]))

    premises, conclusion = sides(prompt)
    *given, goal = (arrows(_tree(text.split())) for text in (*premises, conclusion))
    return _g4ip(frozenset(given), goal)


@functools.cache
def _g4ip(given, goal):
    if "F" in given or goal in given:
        return True
    compounds = [(f, given - {f}) for f in given if isinstance(f, tuple)]
    for (op, a, b), rest in compounds:
        if op == "&":
            return _g4ip(rest | {a, b}, goal)
        if op == "v":
            return _g4ip(rest | {a}, goal) and _g4ip(rest | {b}, goal)
        if a in given:
            return _g4ip(rest | {b}, goal)
        if a[0] == "&":
            return _g4ip(rest | {(">", a[1], (">", a[2], b))}, goal)
        if a[0] == "v":
            return _g4ip(rest | {(">", a[1], b), (">", a[2], b)}, goal)
    if goal[0] == "&":
        return _g4ip(given, goal[1]) and _g4ip(given, goal[2])
    if goal[0] == ">":
        return _g4ip(given | {goal[1]}, goal[2])
    return (goal[0] == "v" and (_g4ip(given, goal[1]) or _g4ip(given, goal[2]))) or any(
        _g4ip(rest | {(">", a[2], b)}, a) and _g4ip(rest | {b}, goal)
        for (_, a, b), rest in compounds
        if a[0] == ">"
    )


def worlds_refute(worlds, prompt):
    def later(at):
        return {at}.union(*map(later, worlds[at]["sees"]))

    def forces(at, tree):
        if isinstance(tree, str):
            return tree in worlds[at]["true"]
        if tree[0] in "&v":
            return (all if tree[0] == "&" else any)(forces(at, part) for part in tree[1:])
        right = "F" if tree[0] == "~" else tree[2]
        return all(forces(to, right) for to in later(at) if forces(to, tree[1]))

    premises, conclusion = sides(prompt)
    lasting = all(set(w["true"]) <= set(worlds[to]["true"]) for w in worlds for to in w["sees"])
    holds = all(forces(0, _tree(premise.split())) for premise in premises)
    return lasting and holds and not forces(0, _tree(conclusion.split()))
