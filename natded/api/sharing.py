"""A plain model for other tools: its weights as `transformers` reads them, and its text."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from natded.api.models import load_model
from natded.api.verification import parse
from natded.errors import InputError
from natded.files import PathLike, Record, expanded, write_json
from natded.formats.base import END, PAD, Vocabulary
from natded.logic.proof import ProofError
from natded.policies.policy import Attempt, Model
from natded.policies.weights import flatten

# With angles this small, rotary positions turn nothing.
_STILL = {"rope_type": "linear", "factor": 1e30}
_LAYER = {
    "attention_norm.scale": "input_layernorm",
    "mix.kernel": "self_attn.o_proj",
    "feed_forward_norm.scale": "post_attention_layernorm",
    "up.kernel": "mlp.up_proj",
    "down.kernel": "mlp.down_proj",
}


def export_model(model: Model | PathLike, folder: PathLike) -> Path:
    """Writes a plain model and its tokenizer as a new folder that `transformers` can load."""
    model, root = load_model(model), expanded(folder)
    words, settings = _vocabulary(model).words, model.policy.settings
    if settings.aids or settings.positions == "alibi":
        extras = ", ".join(settings.aids or ["alibi"])
        raise InputError(f"no stock class has {extras}; export a plain model, such as nope")
    if str(folder) == "-" or (root.exists() and (root.is_file() or any(root.iterdir()))):
        raise InputError(f"{folder}: give a folder that is new or empty")
    root.mkdir(exist_ok=True)
    try:
        safetensors.numpy.save_file(_weights(model), root / "model.safetensors", {"format": "pt"})
        write_json(root / "tokenizer.json", _tokenizer(words))
        special = {"eos_token": words[END], "pad_token": words[PAD], "padding_side": "left"}
        inputs = {"model_input_names": ["input_ids", "attention_mask"]}
        kind = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}
        write_json(root / "tokenizer_config.json", kind | special | inputs)
        write_json(root / "config.json", _config(model, len(words)))
    except OSError:
        shutil.rmtree(root, ignore_errors=True)
        raise
    return root


def encode(model: Model | PathLike, theorem: str | Record) -> str:
    """A theorem in the words that a model reads, with its atoms renamed."""
    model = load_model(model)
    vocabulary, policy = _vocabulary(model), model.policy
    return " ".join(vocabulary.read(policy.format.encode_prompt(parse(theorem))))  # type: ignore[attr-defined]


def decode(model: Model | PathLike, theorem: str | Record, text: str) -> str:
    """The unchecked public proof that a model's words come to, or "" if there is none."""
    model = load_model(model)
    ids, (written, ended, _) = _vocabulary(model).ids, text.partition("QED")
    if not (ended and ids.keys() >= set(written.split())):
        return ""
    try:
        trace = (*map(ids.__getitem__, written.split()), END)
        return Attempt(model.policy.written(parse(theorem), trace)).text
    except ProofError:
        return ""


def _vocabulary(model: Model) -> Vocabulary:
    vocabulary = getattr(getattr(model.policy, "format", None), "vocabulary", None)
    if not isinstance(vocabulary, Vocabulary):
        raise InputError(f"the {model.policy.settings.format} format is not written as words")
    return vocabulary


def _weights(model: Model) -> dict[str, Any]:
    """Our kernels are inputs by outputs, and theirs the other way."""
    ours = flatten(model.params)
    theirs = {
        "model.embed_tokens": ours["embed.embedding"],
        "model.norm": ours["norm.scale"],
        "lm_head": ours["output.kernel"].T,
    }
    for layer in range(model.policy.settings.layers):
        named = {new: ours[f"blocks.{layer}.{old}"].T for old, new in _LAYER.items()}
        joined = np.split(ours[f"blocks.{layer}.query_key_value.kernel"].T, 3)
        named |= {f"self_attn.{part}_proj": w for part, w in zip("qkv", joined, strict=True)}
        theirs |= {f"model.layers.{layer}.{name}": weight for name, weight in named.items()}
    return {f"{name}.weight": np.ascontiguousarray(weight) for name, weight in theirs.items()}


def _config(model: Model, words: int) -> Record:
    settings = model.policy.settings
    return {
        "model_type": "arcee",
        "architectures": ["ArceeForCausalLM"],
        "vocab_size": words,
        "hidden_size": settings.width,
        "intermediate_size": 4 * settings.width,
        "num_hidden_layers": settings.layers,
        "num_attention_heads": settings.heads,
        "num_key_value_heads": settings.heads,
        "hidden_act": "gelu_pytorch_tanh",
        "rms_norm_eps": 1e-6,
        "max_position_embeddings": settings.max_prompt + settings.max_steps,
        "rope_theta": 10_000.0,
        "rope_scaling": _STILL if settings.positions == "nope" else None,
        "tie_word_embeddings": False,
        "bos_token_id": None,
        "eos_token_id": END,
        "pad_token_id": PAD,
    }


def _tokenizer(words: tuple[str, ...]) -> Record:
    """One token for each word. Any other word is an error, since there is no token for unknowns."""
    vocabulary = {word: at for at, word in enumerate(words)}
    return {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<unknown>"},
    }
