"""Every setting of a run, with its meaning. The defaults are Study 1's recipe."""

import dataclasses
import math
import typing
from collections.abc import Mapping
from typing import Any, Self

from natded.errors import InputError
from natded.logic.calculus import LOGICS, Calculus, calculus_of
from natded.logic.patterns import PATTERNS

LOWEST_TEMPERATURE = 1e-6
AIDS = ("lookback", "echo", "tree", "marks", "reach")
DERIVERS = (
    "feed-forward",
    "lstm",
    "transformer",
    "lstm-autoregressive",
    "transformer-autoregressive",
    "decoder",
)


def listed(text: str) -> list[str]:
    """The entries of a comma-separated setting."""
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def _within(default: float, low: float, high: float = 1e9) -> Any:
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def _one_of(*choices: str) -> Any:
    return dataclasses.field(default=choices[0], metadata={"choices": choices})


@dataclasses.dataclass(frozen=True)
class Section:
    """A group of settings."""

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """Checks each key, type and range. Missing keys take their defaults."""
        fields = {field.name: field for field in dataclasses.fields(cls)}
        checked = {}
        for name, value in values.items():
            if name not in fields:
                raise InputError(f"{prefix}{name}: no such setting")
            checked[name] = _checked(fields[name], value, prefix + name)
        return cls(**checked)


def _checked(field: dataclasses.Field[Any], value: Any, key: str) -> Any:
    kind = typing.cast(type, field.type)
    if issubclass(kind, Section) and isinstance(value, Mapping):
        return kind.from_dict(value, f"{key}.")
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind:
        raise InputError(f"{key}: {value!r} is not of type {kind.__name__}")
    low, high = field.metadata.get("range", (-math.inf, math.inf))
    if isinstance(value, int | float) and not low <= value <= high:
        raise InputError(f"{key}: {value!r} is not between {low:,} and {high:,.0f}")
    if value not in field.metadata.get("choices", [value]):
        choices = ", ".join(map(repr, field.metadata["choices"]))
        raise InputError(f"{key}: {value!r} is not one of {choices}")
    return value


@dataclasses.dataclass(frozen=True)
class DataSettings(Section):
    logic: str = _one_of(*LOGICS)
    """`classical`, or `intuitionistic`, which has no `DN` and so no reductio."""
    exclude: str = ""
    """Comma-separated files or folders of theorems to keep out of training and targets."""
    exclude_benchmarks: bool = True
    """Also exclude the benchmarks, by their shipped hashes."""
    proof_files: str = ""
    """Your own pretraining proofs, in place of the generated ones."""
    target_files: str = ""
    """Your own pool of targets, in place of the generated one."""
    eval_files: str = ""
    """Your own evaluation sets. They are excluded too."""
    knockout: str = ""
    """Comma-separated patterns, such as `ORE` or `reductio`, to remove from pretraining."""
    dose: float = _within(0.0, 0, 1)
    """The share of the knocked-out proofs to keep."""
    cap: int = _within(6, 2, 16)
    """Lines in the longest supervised proof. More than 6 is off-track."""
    per_length: int = _within(40_000, 10)
    """The quota of proofs for each length from 2 to the cap."""
    heldout: int = _within(400, 1)
    """Proofs held out from each length, but at most a fifth."""
    nested: int = _within(5_000, 0)
    """Extra proofs with boxes two deep."""
    skeleton_draws: int = _within(200_000, 1_000)
    """Tries at a short skeleton."""
    atoms: int = _within(4, 2, 1_000)
    """The most atoms in a theorem. Generated ones have at most 10, and fresh targets 6."""
    compound: float = _within(0.3, 0, 1)
    """The chance that an atom of a skeleton becomes a compound."""
    reductio: bool = False
    """Also generate proofs by reductio."""
    unused: float = _within(0.0, 0, 1)
    """The chance of an unused premise, and of each further one."""
    certified: bool = False
    """Fill the long pools by certified length, and not by generating length."""
    study_pools: bool = False
    """Keep splits apart by key alone, as Study 1 did. Clean figures are reported too."""
    longest: int = _within(16, 3, 48)
    """The long pools run from the cap plus 1 to this. At most 24, or 48 if certified."""
    targets: int = _within(93, 1)
    """Theorems per length in the pool of targets."""
    transfer: int = _within(107, 1)
    """Theorems per length in the transfer set."""

    def __post_init__(self) -> None:
        if unknown := [name for name in listed(self.knockout) if name not in PATTERNS]:
            raise InputError(f"data.knockout: {unknown[0]!r} is not one of {', '.join(PATTERNS)}")
        if self.longest > 24 and not self.certified:
            raise InputError(f"data.longest: {self.longest} is past 24, and needs data.certified")

    @property
    def calculus(self) -> Calculus:
        return calculus_of(self.logic)


@dataclasses.dataclass(frozen=True)
class ModelSettings(Section):
    format: str = "compact"
    """How a proof is written: `full`, `compact`, `interleaved`, `goal-first` or `stepwise`."""
    prefix: bool = False
    """Write formulas in prefix order, with no brackets, `:` or `;`."""
    top_down: bool = False
    """Write the last line first."""
    atoms: int = _within(4, 2, 26)
    """Atoms in the vocabulary."""
    layers: int = _within(4, 1)
    """Transformer blocks."""
    width: int = _within(256, 2)
    """The width of the residual stream."""
    heads: int = _within(4, 1)
    """Attention heads in each block."""
    positions: str = _one_of("nope", "rope", "alibi")
    """The position scheme: `nope` for none, `rope` or `alibi`."""
    lookback: int = _within(0, 0, 16)
    """An aid: add embeddings of this many earlier tokens to each token's."""
    echo: int = _within(0, 0, 32)
    """An aid: turn half the heads to what followed a repeat of up to this many last tokens."""
    tree: bool = False
    """An aid: add embeddings of each symbol's place in its formula. Needs `model.prefix`."""
    marks: bool = False
    """An aid for stepwise: mark the goals that are open, and those to which a return is a loop."""
    reach: bool = False
    """An aid for stepwise: let attention tell a formula's parts at any depth, by their polarity."""
    precision: str = _one_of("auto", "float32", "bfloat16")
    """Products in `float32` or `bfloat16`. `auto` is bfloat16 on NVIDIA cards from Ampere on."""
    max_prompt: int = _within(256, 16, 4096)
    """The longest prompt, in tokens."""
    max_steps: int = _within(640, 1, 8192)
    """The longest attempt in evaluation: tokens, or actions for stepwise."""

    def __post_init__(self) -> None:
        if self.width % (2 * self.heads):
            raise InputError(f"model.width: {self.width} is not a multiple of 2 * model.heads")
        if self.tree and not self.prefix:
            raise InputError("model.tree: it needs model.prefix")

    @property
    def aids(self) -> list[str]:
        """What the network is given beyond its tokens and its position scheme."""
        return [name for name in AIDS if getattr(self, name)]


@dataclasses.dataclass(frozen=True)
class TrainSettings(Section):
    start: str = ""
    """A model to start from, named as for `--ckpt`. `train.steps` may then be 0."""
    steps: int = _within(6_000, 0)
    """Updates in pretraining."""
    batch: int = _within(1_024, 1)
    """Proofs in each update."""
    optimizer: str = _one_of("adamw", "muon", "adam")
    """`adamw`, `adam`, or `muon` for hidden matrices with Adam for the rest. RL uses it too."""
    rate: float = _within(1e-3, 0, 1)
    """The peak learning rate."""
    final_rate: float = _within(1e-4, 0, 1)
    """The rate at which the cosine after the warm-up ends."""
    warmup: int = _within(200, 0)
    """Steps over which the rate rises to its peak."""
    weight_decay: float = _within(0.1, 0, 10)
    """Weight decay, on matrices alone."""
    clip: float = _within(1.0, 1e-6)
    """The largest norm of a gradient."""
    micro_tokens: int = _within(0, 0)
    """Tokens per micro-batch. 0 is 384 on a CPU and 16,384 on a GPU."""
    log_every: int = _within(50, 1)
    """Steps between rows of loss."""
    eval_every: int = _within(500, 1)
    """Steps between rows of solve rate."""
    save_seconds: float = _within(120.0, 0)
    """Time between checkpoints. RL saves between rounds only."""


@dataclasses.dataclass(frozen=True)
class RLSettings(Section):
    algorithm: str = "expert"
    """`expert` for expert iteration, or `grpo`, which needs `rl.restart` off."""
    clip_ratio: float = _within(0.2, 0, 1)
    """How far GRPO lets a ratio of probabilities leave 1."""
    rounds: int = _within(3, 1)
    """Rounds of sampling and then training. Raise it to extend a finished run."""
    targets: int = _within(0, 0)
    """Targets per round from the pool, in turn. 0 is all."""
    fresh: int = _within(0, 0)
    """New random valid targets per round."""
    largest: int = _within(15, 5, 60)
    """The most symbols to which the formulas of fresh targets grow, from 5."""
    growth_rounds: int = _within(20, 1)
    """The rounds that they take to grow so large."""
    deepen: float = _within(0.0, 0, 0.95)
    """The chance that a fresh target has a premise folded into the rest, and each further one."""
    variants: int = _within(0, 0)
    """Edits of the last round's targets to pose: smaller if it failed, larger if it was easy."""
    edits: int = _within(1, 1, 100)
    """The most edits that make a larger variant."""
    rephrase: float = _within(0.0, 0, 1)
    """The chance that such an edit only says a subformula with other connectives."""
    symbols: int = _within(65, 5)
    """The most symbols in a variant."""
    retry: int = _within(0, 0)
    """Unsolved targets posed again per round. Each gets three tries in all."""
    stumbles: int = _within(0, 0)
    """States in which the last round's attempts went wrong, to pose as targets."""
    attempts: int = _within(32, 1)
    """Samples per target."""
    temperature: float = _within(1.0, 0, 100)
    """The temperature of those samples. 0 is greedy."""
    max_steps: int = _within(640, 1, 8192)
    """Their greatest length: tokens, or actions for stepwise."""
    dead_ends: bool = False
    """An oracle: end an attempt once a table or SAT solver shows that its goal does not follow."""
    hasty: bool = False
    """An oracle: end an attempt that circles, or writes a top-down line that nothing needs."""
    extra_attempts: int = _within(32, 0)
    """Samples per target from the pretrained model, before round 1."""
    twin: str = _one_of("", "nope", "rope", "alibi")
    """Also pretrain a model with these positions, and pool its extra attempts. Off-track."""
    keep: str = _one_of("all", "shortest")
    """Keep `all` distinct proofs, or each target's `shortest`, drawn more often if it was hard."""
    tighten: bool = False
    """Also prune from harvested proofs each box whose assumption turned out not to be needed."""
    brevity: float = _within(0.0, 0, 100)
    """A target also counts as hard by this times the share of lines that its attempts wasted."""
    mistakes: int = _within(0, 0)
    """Actions that ended the round's attempts, to make less likely in each update."""
    memory: int = _within(0, 0)
    """Train on the proofs of this many latest rounds. 0 is all."""
    restart: bool = True
    """Start each round from the pretrained weights."""
    steps: int = _within(400, 1)
    """Updates per round."""
    batch: int = _within(512, 1)
    """Proofs in each update."""
    rate: float = _within(1e-4, 0, 1)
    """The peak learning rate of a round."""
    warmup: int = _within(20, 0)
    """Steps over which each round's rate rises to its peak."""
    final_share: float = _within(0.1, 0, 1)
    """The share of the peak at which each round's cosine ends."""
    anneal_rounds: int = _within(0, 0)
    """The peak falls linearly over this many rounds, to a floor of 5%. 0 is never."""
    replay: float = _within(0.5, 0, 1)
    """The share of each batch that is pretraining proofs."""
    controls: bool = True
    """Run the frozen and replay-only controls. Turn them off to speed up a pilot."""
    frozen_every: int = _within(1, 1)
    """The frozen control plays round 1 and every n-th. Only those rounds are tallied."""
    eval_every: int = _within(1, 1)
    """Rounds between evaluations, and between the checkpoints that are kept."""

    def __post_init__(self) -> None:
        if 0 < self.temperature < LOWEST_TEMPERATURE:
            raise InputError(f"rl.temperature: {self.temperature} is too low; write 0 for greedy")

    @property
    def oracles(self) -> list[str]:
        """What shapes the attempts in RL, beyond the checker's verdict."""
        return [name for name in ("dead_ends", "hasty") if getattr(self, name)]


@dataclasses.dataclass(frozen=True)
class DerivationSettings(Section):
    problems: int = _within(65_000, 100, 500_000)
    """Study 2's problems, of which a fifth are for testing."""
    split: str = _one_of("key", "random")
    """Split them by theorem `key`, or at `random`."""
    models: str = ",".join(DERIVERS)
    """Comma-separated models to train. `decoder` is set by `model` and `train`."""
    width: int = _within(150, 4)
    """The width of the encoder-decoders."""
    encoder_layers: int = _within(1, 1)
    """Layers in each encoder."""
    decoder_layers: int = _within(3, 1)
    """Layers in each decoder."""
    loss: str = _one_of("nearest", "smallest", "fixed")
    """Which of a problem's derivations is the target: `nearest`, `smallest` or `fixed`."""
    epochs: int = _within(50, 1)
    """Passes over the training problems."""
    batch: int = _within(50, 1)
    """Problems in each update."""
    rate: float = _within(1e-3, 0, 1)
    """Adam's constant learning rate."""

    def __post_init__(self) -> None:
        if unknown := [name for name in listed(self.models) or [""] if name not in DERIVERS]:
            raise InputError(f"derivations.models: {unknown[0]!r} is not in {', '.join(DERIVERS)}")
        if self.width % 2:
            raise InputError(f"derivations.width: {self.width} is odd")


@dataclasses.dataclass(frozen=True)
class MeasureSettings(Section):
    attempts: int = _within(4, 1, 1_024)
    """Samples at each transfer theorem, beside the greedy attempt, for the frontiers."""
    k: int = _within(1_024, 1, 65_536)
    """The largest k of pass@k."""
    theorems: int = _within(16, 0)
    """The theorems that get that many attempts. With 0, pass@k is skipped."""
    proofs: int = _within(1_000, 0)
    """Harvested proofs whose log-probability is stored. 0 is all."""


@dataclasses.dataclass(frozen=True)
class SweepSettings(Section):
    grid: str = ""
    """The settings to vary, as `key=value,value` with spaces between keys."""
    seeds: str = "0,1,2"
    """Comma-separated seeds, each run at every point of the grid."""
    mode: str = _one_of("expert_iter", "train")
    """What each run does: `expert_iter` or `train`."""
    jobs: int = _within(1, 1, 256)
    """Runs at once."""


@dataclasses.dataclass(frozen=True)
class Settings(Section):
    name: str = "run"
    """Labels the run, and names the default workdir. A config file's own name sets it."""
    seed: int = _within(0, 0, 2**32 - 1)
    """Seeds the data, the weights and all sampling."""
    study: str = _one_of("proofs", "derivations")
    """`proofs` for Study 1's task, or `derivations` for Study 2's."""
    data: DataSettings = DataSettings()
    model: ModelSettings = ModelSettings()
    train: TrainSettings = TrainSettings()
    rl: RLSettings = RLSettings()
    derivations: DerivationSettings = DerivationSettings()
    measure: MeasureSettings = MeasureSettings()
    sweep: SweepSettings = SweepSettings()

    def __post_init__(self) -> None:
        if self.data.longest <= self.data.cap:
            raise InputError(f"data.longest: {self.data.longest} is not more than data.cap")
        if self.rl.twin and not self.rl.extra_attempts:
            raise InputError("rl.twin: a twin needs rl.extra_attempts")
        if self.rl.twin and self.train.start:
            raise InputError("rl.twin: a twin has other positions, so it cannot use train.start")
        if self.rl.algorithm == "grpo" and (self.rl.mistakes or self.rl.brevity):
            raise InputError("rl.algorithm: grpo needs rl.mistakes=0 and rl.brevity=0")
        if self.rl.algorithm == "grpo" and (self.rl.restart or self.rl.attempts < 2):
            raise InputError("rl.algorithm: grpo needs rl.restart=false, and 2 or more rl.attempts")
        own = (self.data.proof_files, self.data.target_files, self.data.eval_files)
        if self.study == "derivations" and any((*own, self.data.knockout, self.train.start)):
            raise InputError("study: derivations takes no files of its own, knock-out or start")
        if self.study == "derivations" and self.data.logic != "classical":
            raise InputError("data.logic: Study 2 has a classical logic of its own")
        if not (self.train.steps or self.train.start):
            raise InputError("train.steps: 0 needs a model in train.start")

    def flat(self) -> dict[str, Any]:
        """The settings by dotted key."""
        return flattened(dataclasses.asdict(self))


def flattened(sections: Mapping[str, Any]) -> dict[str, Any]:
    flat = {}
    for name, value in sections.items():
        if isinstance(value, dict):
            flat.update({f"{name}.{key}": item for key, item in value.items()})
        else:
            flat[name] = value
    return flat
