"""A look inside a model."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt

from natded.analysis import novelty
from natded.api.models import load_model
from natded.api.verification import parse
from natded.data.records import Source, problems_of
from natded.errors import InputError
from natded.files import PathLike, Record
from natded.logic.checker import judge
from natded.logic.proof import proof_text
from natded.policies.policy import Attempt, Choice, Model, Sampling

Floats = npt.NDArray[np.float32]
SITES = ("residual", "feed_forward", "attention")


class Inspection(NamedTuple):
    """A model's activations as it writes one attempt, with T tokens.

    The stepwise model reads a new state before each action. Its states stand
    one after another here, and no token attends outside its own.

    Attributes:
      proof: The attempt in the public text, or "" if it has none.
      tokens: Each token as text.
      lines: For each token, the number of its proof line, or None.
      choices: Each thing written, the token at which it was chosen, and its rivals.
      residual: Layers + 1 by T by width: the embeddings, and what each layer leaves.
      feed_forward: Layers by T by four times the width, after the GELU.
      attention: Layers by heads by T queries by T keys.
    """

    proof: str
    tokens: list[str]
    lines: list[int | None]
    choices: list[Choice]
    residual: Floats
    feed_forward: Floats
    attention: Floats


def inspect(
    model: Model | PathLike,
    theorem: str | Record,
    proof: str | None = None,
    *,
    patch: tuple[str, int, Callable[[Floats], Floats]] | None = None,
) -> Inspection:
    """Runs a model over a proof, by default its own greedy attempt, right or wrong.

    Args:
      model: A model, or what `load_model` takes.
      theorem: A typed sequent, a prompt or a record.
      proof: A correct proof in the public text.
      patch: A site, a layer and a function. The function gets that layer's
        array as `Inspection` shows it, and returns the one to go on with. The
        tokens stay as they are, and all that follows shows the effect.
    """
    policy, params = model = load_model(model)
    sequent = parse(theorem)
    if proof is None:
        ((attempt,),) = model.attempts([sequent], Sampling(model.max_steps))
        proof, trace, reason = attempt.text, attempt.trace, attempt.reason
    elif (verdict := judge(sequent, proof)).ok:
        trace, reason = policy.trace(sequent, verdict.proof), ""
        proof = Attempt(policy.written(sequent, trace)).text
    else:
        raise InputError(f"the proof is wrong: {verdict.reason}")
    if not trace:
        raise InputError(reason or "the proof needs no step from the model")
    layers = {site: range(policy.settings.layers + (site == "residual")) for site in SITES}
    if patch and patch[1] not in layers.get(patch[0], ()):
        raise InputError(f"patch: {patch[0]} has no layer {patch[1]}; the sites are {SITES}")
    sizes = [len(reading.words) for reading in policy.read(params, sequent, trace)]
    seen: dict[str, list[Floats]] = {site: [] for site in SITES}

    def probe(site: str, layer: int, batch: jax.Array) -> jax.Array:
        joined = _joined(np.array(batch, np.float32), sizes)
        if patch and patch[:2] == (site, layer):
            patched = np.asarray(patch[2](joined.copy()), np.float32)
            if patched.shape != joined.shape:
                raise InputError(f"patch: it gave the shape {patched.shape}, not {joined.shape}")
            joined, batch = patched, _parted(patched, sizes, batch)
        seen[site].append(joined)
        return batch

    readings = policy.read(params, sequent, trace, probe)
    words = [word for reading in readings for word in reading.words]
    choices = [
        choice._replace(token=place.start + choice.token)
        for place, reading in zip(_places(sizes), readings, strict=True)
        for choice in reading.choices
    ]
    arrays = (np.stack(seen[site]) for site in SITES)
    return Inspection(proof, [text for text, _ in words], [n for _, n in words], choices, *arrays)


def log_probabilities(model: Model | PathLike, proofs: Source) -> list[float | None]:
    """For each correct proof, the log-probability that `model` writes it, or None if it cannot."""
    records = []
    for problem in problems_of(proofs):
        verdict = problem.sequent and judge(problem.sequent, problem.attempt)
        if not (problem.sequent and verdict and verdict.ok):
            raise InputError(f"{problem.place}: {verdict.reason if verdict else problem.refusal}")
        records.append({"prompt": problem.sequent.prompt, "proof": proof_text(verdict.proof)})
    return novelty.log_probabilities(load_model(model), records)


def _joined(batch: Floats, sizes: Sequence[int]) -> Floats:
    """The rows of a batch, one after another and without their padding."""
    if batch.ndim == 3:
        return np.concatenate([row[:size] for row, size in zip(batch, sizes, strict=True)])
    joined = np.zeros((batch.shape[1], sum(sizes), sum(sizes)), np.float32)
    for row, size, place in zip(batch, sizes, _places(sizes), strict=True):
        joined[:, place, place] = row[:, :size, :size]
    return joined


def _parted(joined: Floats, sizes: Sequence[int], like: jax.Array) -> jax.Array:
    batch = np.array(like, np.float32)
    for row, size, place in zip(batch, sizes, _places(sizes), strict=True):
        if batch.ndim == 3:
            row[:size] = joined[place]
        else:
            row[:, :size, :size] = joined[:, place, place]
    return jnp.asarray(batch, like.dtype)


def _places(sizes: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in itertools.pairwise(itertools.accumulate(sizes, initial=0))]
