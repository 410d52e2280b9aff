"""The `natded` command."""

import gc
import inspect
import io
import logging
import os
import sys
import traceback
from collections.abc import Sequence

from natded.cli.flags import FLAGS, define_flags, parse_flags
from natded.cli.modes import MODES, Flags
from natded.errors import InputError
from natded.files import check_writable, expanded
from natded.logic.proof import GARBAGE_THRESHOLD

UNUSABLE, CRASHED, INTERRUPTED, PIPE_CLOSED = 2, 3, 130, 141

# The modes whose output is not their input with fields added, and how its name should end.
_DOCUMENTS = {"eval": ".json", "export": ".txt"}
_EXPORTS = {"latex": ".tex", "lean": ".lean"}


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one mode, and returns the exit status."""
    gc.set_threshold(GARBAGE_THRESHOLD)
    # Orbax logs a traceback for each failed write or damaged file, which natded names itself.
    for name in ("absl", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except InputError as error:
        print(f"natded: {error}", file=sys.stderr)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"natded: {cause}", file=sys.stderr)
    except KeyboardInterrupt:
        print("natded: interrupted; a run resumes if given again", file=sys.stderr)
        return INTERRUPTED
    except Exception:  # Python would exit with 1, which here means that a proof was rejected.
        traceback.print_exc()
        return CRASHED
    return UNUSABLE


def _run(arguments: Sequence[str]) -> int:
    values = define_flags(MODES)
    overrides = parse_flags(values, arguments)
    if values.help or not arguments:
        print(_help())
        return 0 if arguments else UNUSABLE
    run, required, optional = MODES[values.mode]
    given = {values[name].name for name in values if values[name].present} - {"mode"}
    if missing := [name for name in required.split() if name not in given]:
        raise InputError(f"--mode={values.mode} needs --{missing[0]}")
    given |= {"config"} if overrides else set()
    if unused := sorted(given - {*required.split(), *optional.split()}):
        hint = "; a run's seed is --config.seed" if "seed" in unused and "config" in given else ""
        raise InputError(f"--mode={values.mode} does not take --{unused[0]}{hint}")
    flags = values.flag_values_dict() | {"overrides": overrides}
    if (
        flags["out"] not in (None, "-")
        and flags["mode"] != "report"
        and flags["to"] != "transformers"
    ):
        _check_out(flags)
    return run(flags)


def _check_out(flags: Flags) -> None:
    mode, out = flags["mode"], expanded(flags["out"])
    suffix = _EXPORTS.get(flags["to"]) or _DOCUMENTS.get(mode)
    check_writable(flags["out"], *([suffix] if suffix else [".jsonl", ".json"]))
    if not out.is_file():
        return
    from natded.workdir import Workdir  # noqa: PLC0415

    if any(Workdir(root).holds(out.resolve()) for root in out.resolve().parents):
        raise InputError(f"--out={flags['out']} would replace a file that a run has stored")
    for name in ("ckpt", "in") if suffix else ("ckpt", "proof"):
        source = "/dev/stdin" if flags[name] == "-" else flags[name]
        if source and expanded(source).exists() and out.samefile(expanded(source)):
            raise InputError(f"--out={flags['out']} would replace the file that --{name} reads")


def _help() -> str:
    lines = ["Small transformers that learn natural deduction.", "", "Modes:"]
    for name, (run, _, _) in MODES.items():
        purpose, _, example = inspect.cleandoc(run.__doc__ or "").partition("\n\n")
        lines += [f"  {name:<15}{purpose}", f"{'':<19}natded --mode={name} {example}"]
    lines += ["", "Flags:", f"  {'--config.train.steps=100':<30}Overrides a setting of the config"]
    for name, (*_, meaning, example) in FLAGS.items():
        lines.append(f"  {f'--{name}={example}'.rstrip('='):<30}{meaning}")
    return "\n".join(lines)
