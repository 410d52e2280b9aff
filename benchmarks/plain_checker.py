"""The peer: a checker as one would first write it, with formulas as nested tuples."""

import json

FALSUM = "F"


def read_formula(tokens, at):
    token = tokens[at]
    if token != "(":
        if not token.isidentifier() or token == "v":
            raise ValueError(token)
        return token, at + 1
    if tokens[at + 1] == "~":
        inner, at = read_formula(tokens, at + 2)
        formula = ("~", inner)
    else:
        left, at = read_formula(tokens, at + 1)
        op = tokens[at]
        right, at = read_formula(tokens, at + 1)
        formula = (op, left, right)
    if tokens[at] != ")" or formula[0] not in ("~", "&", "v", ">"):
        raise ValueError(tokens[at])
    return formula, at + 1


def read_prompt(prompt):
    tokens, at, premises = prompt.split(), 1, []
    while tokens[at] != "SEQ":
        premise, at = read_formula(tokens, at)
        premises.append(premise)
        at += tokens[at] == ","
    return premises, read_formula(tokens, at + 1)[0]


def read_proof(text):
    tokens, at, lines = text.split(), 0, {}
    while tokens[at] != "QED":
        number, depth, at = int(tokens[at][1:]), 0, at + 1
        while tokens[at] == "|":
            depth, at = depth + 1, at + 1
        formula, at = read_formula(tokens, at)
        end = tokens.index(";", at)
        if tokens[at] != ":" or (lines and number - 1 not in lines) or number in lines:
            raise ValueError(number)
        lines[number] = depth, formula, tokens[at + 1], [int(c[1:]) for c in tokens[at + 2 : end]]
        at = end + 1
    return lines


def is_a(op, formula):
    return isinstance(formula, tuple) and formula[0] == op


RULES = {
    "R": (1, lambda f, a: f == a),
    "ANDI": (2, lambda f, a, b: f == ("&", a, b)),
    "ANDE1": (1, lambda f, a: is_a("&", a) and a[1] == f),
    "ANDE2": (1, lambda f, a: is_a("&", a) and a[2] == f),
    "ORI1": (1, lambda f, a: is_a("v", f) and f[1] == a),
    "ORI2": (1, lambda f, a: is_a("v", f) and f[2] == a),
    "ORE": (1, lambda f, either, a, c, b, d: either == ("v", a, b) and c == d == f),
    "IMPI": (0, lambda f, a, b: f == (">", a, b)),
    "IMPE": (2, lambda f, implication, a: implication == (">", a, f)),
    "NEGI": (0, lambda f, a, b: f == ("~", a) and b == FALSUM),
    "NEGE": (2, lambda f, a, b: f == FALSUM and b == ("~", a)),
    "BOTE": (1, lambda f, a: a == FALSUM),
    "DN": (1, lambda f, a: a == ("~", ("~", f))),
}


def pruned_length(premises, conclusion, lines):
    """Raises an error unless `lines` are a proof."""
    boxes, paths, ends = (), {}, {}
    for at, (number, (depth, formula, rule, cites)) in enumerate(lines.items()):
        kept = depth - (rule == "AS")
        if not 0 <= kept <= len(boxes) or (rule == "PR") != (at < len(premises)):
            raise ValueError(number)
        ends.update((start, number - 1) for start in boxes[kept:])
        boxes = boxes[:kept] + (number,) * (rule == "AS")
        if rule in ("PR", "AS"):
            sound = not cites and (rule == "AS" or formula == premises[at])
        else:
            count, fits = RULES[rule]
            around = [paths[cite] for cite in cites[:count]]
            sound = fits(formula, *[lines[cite][1] for cite in cites])
            for start, end in zip(cites[count::2], cites[count + 1 :: 2], strict=True):
                sound &= ends[start] == end and paths[start] == paths[end]
                around.append(paths[start][:-1])
            sound &= all(path == boxes[: len(path)] for path in around)
        if not sound:
            raise ValueError(number)
        paths[number] = boxes
    if boxes or formula != conclusion or len(lines) < len(premises):
        raise ValueError(number)
    live = {number}
    for number in reversed(lines):
        if number in live or lines[number][2] == "PR":
            live.update([number, *lines[number][3]])
    return len(live)


def verify(source, target):
    with open(source, encoding="utf-8") as lines, open(target, "w", encoding="utf-8") as out:
        for record in map(json.loads, lines):
            try:
                proof = read_proof(record["proof"])
                pruned = pruned_length(*read_prompt(record["prompt"]), proof)
                record |= {"ok": True, "n_lines": len(proof), "pruned_lines": pruned}
            except (ValueError, LookupError, TypeError) as error:
                record |= {"ok": False, "reason": repr(error)}
            out.write(json.dumps(record) + "\n")
