"""A run of Study 2: every model trained, measured and compared."""

import jax

from natded.analysis import study2
from natded.model.devices import hardware
from natded.records import Record
from natded.settings import listed
from natded.training.derivations import stage_settings, train_deriver
from natded.training.run import Run
from natded.versions import FORMAT_VERSION


def compare_derivers(run: Run) -> Record:
    """Trains the models that are not yet trained, and gives the contents of summary.json."""
    settings, train = run.settings, run.records("train")
    problems = {split: run.records(split) for split in ("heldout", "transfer")}
    keys, results = {problem["key"] for problem in train}, {}
    for name in listed(settings.derivations.models):
        deriver, params, seconds = train_deriver(run, name, study2.measures)
        outputs = {split: deriver.derive(params, items) for split, items in problems.items()}
        stage = stage_settings(settings, name, len(train)).train
        results[name] = study2.results(problems, outputs, keys) | {
            "seconds": seconds,
            "parameters": sum(weight.size for weight in jax.tree.leaves(params)),
            "epochs": stage.steps * stage.batch / len(train),
        }
    copies = {split: study2.copied(items) for split, items in problems.items()}
    results[study2.CONTROL] = study2.results(problems, copies, keys)
    tables = next(iter(results.values()))
    return {
        "format_version": FORMAT_VERSION,
        "name": settings.name,
        "seed": settings.seed,
        "hardware": hardware(),
        "rounds": 0,
        "aids": settings.model.aids,
        "split": settings.derivations.split,
        "data": study2.describe_data(train, problems["heldout"]),
        **{table: {n: r[table] for n, r in results.items() if table in r} for table in tables},
    }


def last_steps(run: Run) -> dict[str, int]:
    settings, problems = run.settings, len(run.records("train"))
    names = listed(settings.derivations.models)
    return {name: stage_settings(settings, name, problems).train.steps for name in names}
