"""The shortest proof of a theorem, by exact search. docs/shortest.md explains the method."""

SPACE = (
    "Lower bounds hold for proofs within the search's space:"
    " the subformulas and falsum, and their single and double negations."
)
