"""Every setting of a run. The defaults are Study 1's recipe; docs/configs.md explains each."""

import dataclasses
import math
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from natded.errors import InputError
from natded.logic.patterns import PATTERNS

# Each value of `model.format`, and its module in natded/formats.
FORMATS = {
    path.stem.replace("_", "-"): path.stem
    for path in sorted(Path(__file__).with_name("formats").glob("[a-z]*.py"))
    if path.stem not in ("base", "batching", "derivations")
}
# A track says who writes the formulas. Any other format is on the strict track.
_MACHINE_TRACKS = {"goal-first": "machine", "stepwise": "stepwise"}
LOWEST_TEMPERATURE = 1e-6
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
    exclude: str = ""
    exclude_benchmarks: bool = True
    proof_files: str = ""
    target_files: str = ""
    eval_files: str = ""
    knockout: str = ""
    dose: float = _within(0.0, 0, 1)
    cap: int = _within(6, 2, 16)
    per_length: int = _within(40_000, 10)
    heldout: int = _within(400, 1)
    nested: int = _within(5_000, 0)
    skeleton_draws: int = _within(200_000, 1_000)
    atoms: int = _within(4, 2, 10)
    compound: float = _within(0.3, 0, 1)
    reductio: bool = False
    unused: float = _within(0.0, 0, 1)
    certified: bool = False
    study_pools: bool = False
    longest: int = _within(16, 3, 48)
    targets: int = _within(93, 1)
    transfer: int = _within(107, 1)

    def __post_init__(self) -> None:
        if unknown := [name for name in listed(self.knockout) if name not in PATTERNS]:
            raise InputError(f"data.knockout: {unknown[0]!r} is not one of {', '.join(PATTERNS)}")
        if self.longest > 24 and not self.certified:
            raise InputError(f"data.longest: {self.longest} is past 24, and needs data.certified")


@dataclasses.dataclass(frozen=True)
class ModelSettings(Section):
    format: str = _one_of(*dict.fromkeys(["compact", *FORMATS]))
    prefix: bool = False
    top_down: bool = False
    atoms: int = _within(4, 2, 26)
    layers: int = _within(4, 1)
    width: int = _within(256, 2)
    heads: int = _within(4, 1)
    positions: str = _one_of("nope", "rope", "alibi")
    lookback: int = _within(0, 0, 16)
    echo: int = _within(0, 0, 32)
    tree: bool = False
    precision: str = _one_of("auto", "float32", "bfloat16")
    max_prompt: int = _within(256, 16, 4096)
    max_steps: int = _within(640, 1, 8192)

    def __post_init__(self) -> None:
        if self.width % (2 * self.heads):
            raise InputError(f"model.width: {self.width} is not a multiple of 2 * model.heads")
        if self.prefix and self.format != "compact":
            raise InputError(
                "model.prefix: only the compact format has a prefix order; set it to false"
            )
        if self.format in ("goal-first", "stepwise") and (
            self.lookback or self.positions != "nope"
        ):
            raise InputError(f"model.positions, model.lookback: {self.format} uses no positions")

    @property
    def track(self) -> str:
        return _MACHINE_TRACKS.get(self.format, "strict")

    @property
    def aids(self) -> list[str]:
        """What the network is given beyond its tokens and its position scheme."""
        given = {"lookback": self.lookback, "echo": self.echo, "tree": self.tree and self.prefix}
        return [name for name in given if given[name] and self.track == "strict"]


@dataclasses.dataclass(frozen=True)
class TrainSettings(Section):
    start: str = ""
    steps: int = _within(6_000, 0)
    batch: int = _within(1_024, 1)
    optimizer: str = _one_of("adamw", "muon", "adam")
    rate: float = _within(1e-3, 0, 1)
    final_rate: float = _within(1e-4, 0, 1)
    warmup: int = _within(200, 0)
    weight_decay: float = _within(0.1, 0, 10)
    clip: float = _within(1.0, 1e-6)
    micro_tokens: int = _within(0, 0)
    log_every: int = _within(50, 1)
    eval_every: int = _within(500, 1)
    save_seconds: float = _within(120.0, 0)


@dataclasses.dataclass(frozen=True)
class RLSettings(Section):
    algorithm: str = "expert"
    clip_ratio: float = _within(0.2, 0, 1)
    rounds: int = _within(3, 1)
    targets: int = _within(0, 0)
    fresh: int = _within(0, 0)
    largest: int = _within(15, 5, 60)
    growth_rounds: int = _within(20, 1)
    retry: int = _within(0, 0)
    stumbles: int = _within(0, 0)
    attempts: int = _within(32, 1)
    temperature: float = _within(1.0, 0, 100)
    max_steps: int = _within(640, 1, 8192)
    dead_ends: bool = False
    hasty: bool = False
    extra_attempts: int = _within(32, 0)
    twin: str = _one_of("", "nope", "rope", "alibi")
    keep: str = _one_of("all", "shortest")
    memory: int = _within(0, 0)
    restart: bool = True
    steps: int = _within(400, 1)
    batch: int = _within(512, 1)
    rate: float = _within(1e-4, 0, 1)
    warmup: int = _within(20, 0)
    final_share: float = _within(0.1, 0, 1)
    anneal_rounds: int = _within(0, 0)
    replay: float = _within(0.5, 0, 1)
    frozen_every: int = _within(1, 1)
    eval_every: int = _within(1, 1)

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
    split: str = _one_of("key", "random")
    models: str = ",".join(DERIVERS)
    width: int = _within(150, 4)
    encoder_layers: int = _within(1, 1)
    decoder_layers: int = _within(3, 1)
    loss: str = _one_of("nearest", "smallest", "fixed")
    epochs: int = _within(50, 1)
    batch: int = _within(50, 1)
    rate: float = _within(1e-3, 0, 1)

    def __post_init__(self) -> None:
        for name in listed(self.models) or [""]:
            if name not in DERIVERS:
                raise InputError(
                    f"derivations.models: {name!r} is not one of {', '.join(DERIVERS)}"
                )
        if self.width % 2:
            raise InputError(f"derivations.width: {self.width} is odd")


@dataclasses.dataclass(frozen=True)
class MeasureSettings(Section):
    attempts: int = _within(4, 1, 1_024)
    k: int = _within(1_024, 1, 65_536)
    theorems: int = _within(16, 0)
    proofs: int = _within(1_000, 0)


@dataclasses.dataclass(frozen=True)
class SweepSettings(Section):
    grid: str = ""
    seeds: str = "0,1,2"
    mode: str = _one_of("expert_iter", "train")
    jobs: int = _within(1, 1, 256)


@dataclasses.dataclass(frozen=True)
class Settings(Section):
    name: str = "run"
    seed: int = _within(0, 0, 2**32 - 1)
    study: str = _one_of("proofs", "derivations")
    data: DataSettings = DataSettings()
    model: ModelSettings = ModelSettings()
    train: TrainSettings = TrainSettings()
    rl: RLSettings = RLSettings()
    derivations: DerivationSettings = DerivationSettings()
    measure: MeasureSettings = MeasureSettings()
    sweep: SweepSettings = SweepSettings()

    def __post_init__(self) -> None:
        if self.data.atoms > self.model.atoms:
            raise InputError(f"data.atoms: {self.data.atoms} is more than model.atoms")
        if self.data.longest <= self.data.cap:
            raise InputError(f"data.longest: {self.data.longest} is not more than data.cap")
        if self.rl.twin and not self.rl.extra_attempts:
            raise InputError("rl.twin: a twin needs rl.extra_attempts")
        if self.rl.twin and self.train.start:
            raise InputError("rl.twin: a twin has other positions, so it cannot use train.start")
        if self.rl.algorithm == "grpo" and (self.rl.restart or self.rl.attempts < 2):
            raise InputError(
                "rl.algorithm: grpo needs rl.restart=false, and rl.attempts of 2 or more"
            )
        if self.rl.dead_ends and self.model.track == "strict":
            raise InputError(f"rl.dead_ends: the {self.model.format} format has no goals to test")
        own = (self.data.proof_files, self.data.target_files, self.data.eval_files)
        if self.study == "derivations" and any((*own, self.data.knockout, self.train.start)):
            raise InputError("study: derivations takes no files of its own, knock-out or start")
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
