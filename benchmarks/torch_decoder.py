"""The peer: natded's decoder in PyTorch, with fused attention and Hugging Face's interface."""

import numpy as np
import torch
import transformers
from flax import nnx
from torch import nn
from torch.nn import functional
from transformers.modeling_outputs import CausalLMOutput

from natded.model import devices
from natded.policies.weights import flatten

DEVICE = "cpu" if devices.on_cpu() else "cuda"


class Config(transformers.PretrainedConfig):
    model_type = "natded_peer"


class Block(nn.Module):
    def __init__(self, width, heads, layer):
        super().__init__()
        self.heads, self.layer = heads, layer
        self.attention_norm = nn.RMSNorm(width, 1e-6)
        self.query_key_value = nn.Linear(width, 3 * width, bias=False)
        self.mix = nn.Linear(width, width, bias=False)
        self.feed_forward_norm = nn.RMSNorm(width, 1e-6)
        self.up = nn.Linear(width, 4 * width, bias=False)
        self.down = nn.Linear(4 * width, width, bias=False)

    def forward(self, x, mask, cache):
        projected = self.query_key_value(self.attention_norm(x))
        q, k, v = projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if cache is not None:
            k, v = cache.update(k, v, self.layer)
        read = functional.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)
        x = x + self.mix(read.transpose(1, 2).flatten(2))
        return x + self.down(
            functional.gelu(self.up(self.feed_forward_norm(x)), approximate="tanh")
        )


def matches(ids, most, first):
    """How many tokens before each key repeat the last ones up to each query."""
    padded, total, alike, count = functional.pad(ids, (most, 0)), ids.shape[1], True, 0
    for back in range(most):
        ours = padded[:, most - back :][:, first:total, None]
        alike &= (ours == padded[:, None, most - back - 1 :][..., :total]) & (ours != 0)
        count += alike.int()
    return count


def tree(ids, arities, first):
    """The parts to come and the open connectives, at each query."""
    arity = torch.tensor(arities, device=ids.device)[ids]
    steps = (arity - 1) * (arity >= 0)
    totals, places = steps.cumsum(1), torch.arange(ids.shape[1], device=ids.device)
    to_come = (1 + totals - (totals * (arity < 0)).cummin(1)[0]) * (arity >= 0)
    later = places > places[first:, None]
    marks = totals.masked_fill(arity < 0, -9_999)[:, None].masked_fill(later, 9_999)
    still_open = ~later & (marks.flip(2).cummin(2)[0].flip(2) >= (totals - steps)[:, None])
    return to_come[:, first:].clamp(0, 7), 8 + still_open.sum(2).clamp(0, 7)


class Decoder(transformers.PreTrainedModel, transformers.GenerationMixin):
    config_class = Config

    def __init__(self, config):
        super().__init__(config)
        width, heads = config.hidden_size, config.num_attention_heads
        self.embed = nn.Embedding(config.embeddings, width)
        self.blocks = nn.ModuleList(Block(width, heads, i) for i in range(config.num_hidden_layers))
        self.norm = nn.RMSNorm(width, 1e-6)
        self.output = nn.Linear(width, config.vocab_size, bias=False)

    def prepare_inputs_for_generation(self, input_ids, attention_mask=None, **given):
        # The cache's name depends on the version of transformers.
        (cache,) = (value for value in given.values() if isinstance(value, transformers.Cache))
        return {"input_ids": input_ids, "cache": cache}

    def forward(self, input_ids, attention_mask=None, cache=None, **_):
        config, total, mask = self.config, input_ids.shape[1], None
        first = 0 if cache is None else cache.get_seq_length()
        padded = functional.pad(input_ids, (config.lookback, 0))
        x = sum(
            self.embed(
                back * config.vocab_size + padded[:, config.lookback - back :][:, first:total]
            )
            for back in range(1 + config.lookback)
        )
        places = torch.arange(total, device=input_ids.device)
        queries = places[first:, None]
        if config.arities:
            start = (1 + config.lookback) * config.vocab_size
            x += sum(self.embed(start + ids) for ids in tree(input_ids, config.arities, first))
        if cache is not None or config.echo:
            mask = ((places < queries) & (input_ids != 0)[:, None, None]) | (places == queries)
        if config.echo:
            heads = torch.arange(config.num_attention_heads, device=input_ids.device)
            bias = 1.5 * matches(input_ids, config.echo, first) - 0.04 * (queries - places)
            bias = (2 * heads < len(heads))[:, None, None] * bias[:, None]
            mask = bias.masked_fill(~mask, -torch.inf).to(x.dtype)
        for block in self.blocks:
            x = block(x, mask, cache)
        logits = self.output(self.norm(x if cache is None else x[:, -1:]))
        return CausalLMOutput(logits=logits)


def twin_of(model):
    """The peer with a model's weights, after checking that both give the same logits."""

    policy, settings = model.policy, model.policy.settings
    sizes = {"hidden_size": settings.width, "num_hidden_layers": settings.layers}
    sizes |= {"num_attention_heads": settings.heads, "lookback": settings.lookback}
    network = policy.network(nnx.Rngs(0))
    sizes |= {"echo": settings.echo, "arities": network.arities}
    sizes |= {"embeddings": network.embed.num_embeddings}
    peer = Decoder(Config(vocab_size=policy.format.vocabulary_size, **sizes))
    weights = {
        f"{name.rpartition('.')[0]}.weight": torch.tensor(array.T if "kernel" in name else array)
        for name, array in flatten(model.params).items()
    }
    peer.load_state_dict(weights)
    tokens = np.random.default_rng(0).integers(2, peer.config.vocab_size, (2, 24))
    ours, theirs = policy.apply(model.params, tokens)[0], peer(torch.tensor(tokens)).logits
    np.testing.assert_allclose(ours, theirs.detach(), atol=1e-3 if DEVICE == "cpu" else 1.0)
    # JAX's float32 products use TensorFloat-32 on a GPU, so the peer's do too.
    torch.set_float32_matmul_precision("highest" if DEVICE == "cpu" else "high")
    return peer.to(DEVICE)


def has_bfloat16():
    if DEVICE == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
