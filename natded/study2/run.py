"""A run of Study 2: every model trained in a stage of its own, measured and compared."""

import dataclasses
import functools
from collections.abc import Mapping

import jax

from natded.files import Record
from natded.messages import say
from natded.model import devices
from natded.model.devices import hardware
from natded.policies.learner import Params
from natded.settings import Settings, TrainSettings, listed
from natded.study2 import measures
from natded.study2.data import MAX_TOKENS
from natded.study2.learners import Deriver, make_deriver
from natded.training.run import Run
from natded.training.supervised import SupervisedTask, fit
from natded.versions import FORMAT_VERSION


def stage_ends(run: Run, with_rl: bool) -> dict[str, int]:
    """The last step of each stage."""
    if with_rl:
        say("Study 2 has no RL, so this is the same as --mode=train")
    settings, problems = run.settings, len(run.records("train"))
    names = listed(settings.derivations.models)
    return {name: stage_settings(settings, name, problems).train.steps for name in names}


def finish(run: Run, ends: Mapping[str, int]) -> Record:
    """Trains the models that are not yet trained, and gives the contents of summary.json."""
    settings, train = run.settings, run.records("train")
    problems = {split: run.records(split) for split in ("heldout", "transfer")}
    keys, results = {problem["key"] for problem in train}, {}
    for name in ends:
        deriver, params, seconds = train_deriver(run, name)
        outputs = {split: deriver.derive(params, items) for split, items in problems.items()}
        stage = stage_settings(settings, name, len(train)).train
        results[name] = measures.results(problems, outputs, keys) | {
            "seconds": seconds,
            "parameters": sum(weight.size for weight in jax.tree.leaves(params)),
            "epochs": stage.steps * stage.batch / len(train),
        }
    copies = {split: measures.copies(items) for split, items in problems.items()}
    results[measures.CONTROL] = measures.results(problems, copies, keys)
    tables = next(iter(results.values()))
    return {
        "format_version": FORMAT_VERSION,
        "name": settings.name,
        "seed": settings.seed,
        "hardware": hardware(),
        "rounds": 0,
        "aids": settings.model.aids,
        "split": settings.derivations.split,
        "data": measures.describe_data(train, problems["heldout"]),
        **{table: {n: r[table] for n, r in results.items() if table in r} for table in tables},
    }


def train_deriver(run: Run, name: str) -> tuple[Deriver, Params, float]:
    """Trains one model, logging the measures of a sample of the test set after each epoch."""
    settings, problems = run.settings, run.records("train")
    deriver = make_deriver(name, settings.derivations, settings.model)
    sample = run.sample("heldout")
    example = functools.cache(lambda at: deriver.example(problems[at]))
    task = SupervisedTask(
        deriver,
        lambda: deriver.init(settings.seed),
        len(problems),
        lambda chosen: list(map(example, chosen)),
        lambda params: measures.measures(sample, deriver.derive(params, sample)),
    )
    return deriver, *fit(run, name, stage_settings(settings, name, len(problems)), task)


def stage_settings(settings: Settings, name: str, problems: int) -> Settings:
    """The encoder-decoders follow the paper's recipe, and the project's decoder `train`."""
    study, train = settings.derivations, settings.train
    if name != "decoder":
        rows = -(-study.batch // 2) if devices.on_cpu() else study.batch
        steps = study.epochs * max(problems // study.batch, 1)
        sizes = {"steps": steps, "batch": study.batch, "micro_tokens": rows * MAX_TOKENS}
        rates = {"rate": study.rate, "final_rate": study.rate, "warmup": 0, "clip": 1e9}
        train = TrainSettings.from_dict(vars(train) | sizes | rates | {"optimizer": "adam"})
    epoch = max(problems // train.batch, 1)
    train = dataclasses.replace(train, eval_every=epoch, log_every=epoch)
    return dataclasses.replace(settings, train=train)
