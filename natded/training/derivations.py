"""Training Study 2's models, each in a stage of its own."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

from natded.formats.batching import Tokens
from natded.logic.derivation_data import MAX_TOKENS
from natded.model import devices
from natded.model.derivers import Deriver, make_deriver
from natded.model.policy import Params
from natded.records import Record
from natded.settings import Settings
from natded.training.fitting import Course, fit
from natded.training.run import Run

Measure = Callable[[Sequence[Record], Tokens], dict[str, float]]


def train_deriver(run: Run, name: str, measure: Measure) -> tuple[Deriver, Params, float]:
    """Trains one model, logging `measure` of a sample of the test set after each epoch."""
    settings, problems = run.settings, run.records("train")
    deriver, sample = (
        make_deriver(name, settings.derivations, settings.model),
        run.sample("heldout"),
    )
    example = functools.cache(lambda at: deriver.example(problems[at]))
    course = Course(
        deriver,
        lambda: deriver.init(settings.seed),
        len(problems),
        lambda chosen: list(map(example, chosen)),
        lambda params: measure(sample, deriver.derive(params, sample)),
    )
    return deriver, *fit(run, name, stage_settings(settings, name, len(problems)), course)


def stage_settings(settings: Settings, name: str, problems: int) -> Settings:
    """The encoder-decoders follow the paper's recipe, and the project's decoder `train`."""
    study, train = settings.derivations, settings.train
    if name != "decoder":
        rows = -(-study.batch // 2) if devices.on_cpu() else study.batch
        steps = study.epochs * max(problems // study.batch, 1)
        train = dataclasses.replace(
            train, steps=steps, batch=study.batch, micro_tokens=rows * MAX_TOKENS, optimizer="adam"
        )
        train = dataclasses.replace(
            train, rate=study.rate, final_rate=study.rate, warmup=0, clip=1e9
        )
    epoch = max(problems // train.batch, 1)
    train = dataclasses.replace(train, eval_every=epoch, log_every=epoch)
    return dataclasses.replace(settings, train=train)
