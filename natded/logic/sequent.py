"""Sequents and their prompts."""

from typing import NamedTuple

from natded.errors import InputError, LimitError
from natded.logic.formula import Formula, parse_formula

MAX_PROMPT_TOKENS = 50_000


class Sequent(NamedTuple):
    premises: tuple[Formula, ...]
    conclusion: Formula

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return (*self.premises, self.conclusion)

    @property
    def prompt(self) -> str:
        opening = f"THM {' , '.join(self.premises)}".rstrip()
        return f"{opening} SEQ {self.conclusion} PRF"


def parse_prompt(prompt: str) -> Sequent:
    """Reads `THM <premise> , <premise> SEQ <conclusion> PRF`."""
    tokens = prompt.split()
    if len(tokens) > MAX_PROMPT_TOKENS:
        raise LimitError(f"the prompt has more than {MAX_PROMPT_TOKENS:,} tokens")
    if tokens[:1] != ["THM"] or tokens[-1] != "PRF" or tokens.count("SEQ") != 1:
        raise InputError("a prompt reads 'THM <premise> , <premise> SEQ <conclusion> PRF'")
    turnstile = tokens.index("SEQ")
    premises = " ".join(tokens[1:turnstile]).split(" , ") if turnstile > 1 else []
    conclusion = " ".join(tokens[turnstile + 1 : -1])
    return Sequent(tuple(map(parse_formula, premises)), parse_formula(conclusion))
