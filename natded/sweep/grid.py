"""The runs that `sweep.grid` and `sweep.seeds` stand for."""

import itertools
import re
from collections.abc import Iterator

from natded.errors import InputError
from natded.settings import SweepSettings, listed

MAX_RUNS = 1_000


def grid_points(settings: SweepSettings) -> Iterator[tuple[str, dict[str, str]]]:
    """The folder and the changed settings of each run."""
    names = set()
    seeds = listed(settings.seeds) or ["0"]
    for arm in [arm for arm in settings.grid.split(";") if arm.strip()] or [""]:
        axes = _axes(arm)
        # A named arm's folders show only what varies within it.
        varied = [k for k in axes if k != "name" and (len(axes[k]) > 1 or "name" not in axes)]
        for *values, seed in itertools.product(*axes.values(), seeds):
            changes = dict(zip(axes, values, strict=True))
            shown = [changes["name"]] if "name" in axes else []
            shown += [f"{key}={changes[key]}" for key in varied]
            name = re.sub(r"[^\w.=-]+", "_", "-".join([*shown, f"seed={seed}"]))
            if name in names:
                raise InputError(f"sweep.grid: two runs would be named {name}")
            names.add(name)
            if len(names) > MAX_RUNS:
                raise InputError(f"sweep.grid: more than {MAX_RUNS:,} runs")
            yield name, changes | {"seed": seed}


def _axes(arm: str) -> dict[str, list[str]]:
    axes = {}
    for entry in arm.split():
        key, equals, values = entry.partition("=")
        if not equals or key == "seed" or key.startswith("sweep."):
            form = "write key=value,value with spaces between keys, and the seeds in sweep.seeds"
            raise InputError(f"sweep.grid: {entry!r} is no axis; {form}")
        # A comma parts the values, so a plus stands for a comma inside one.
        axes[key] = [re.sub(r"(?<!\de)\+", ",", value) for value in values.split(",")]
    return axes
