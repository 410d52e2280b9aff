"""Reading JSON, and writing files so that a failure leaves the old one whole."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from natded.errors import InputError

Record = dict[str, Any]
PathLike = str | os.PathLike[str]

# Endings that promise a kind of file.
_SUFFIXES = ".pdf .eps .png .svg .jpg .html .htm .tex .lean .csv .xlsx .docx .npz .gz .json .jsonl"
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def parse_json(line: str, place: str) -> Record:
    """One JSON object. `place` names it in any message."""
    whole = "the file" if "\n" in line else "each line"
    record = parse_any_json(line, place, f"{whole} must be one JSON object")
    if not isinstance(record, dict):
        raise InputError(f"{place}: each line must be one JSON object")
    return record


def parse_any_json(text: str, place: str, rule: str) -> Any:
    """Any JSON value. A message ends with the `rule` that the text must keep."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f", line {error.lineno}" * ("\n" in text) + f", column {error.colno}"
        raise InputError(f"{place}{where}: not JSON ({error.msg}); {rule}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{place}: its JSON is nested too deep or holds a huge number") from None


def expanded(path: PathLike) -> Path:
    """A path with `~` as the home folder. A shell leaves it as it is in `--flag=~/name`."""
    return Path(os.path.expanduser(path))


def check_writable(path: PathLike, *suffixes: str) -> None:
    """Refuses an output path before any work is done. `suffixes` suit what will be written."""
    file = expanded(path)
    if file.is_dir():
        raise InputError(f"{path}: is a folder, not a file")
    if not file.parent.is_dir():
        raise InputError(f"{path}: its folder does not exist")
    if file.suffix.lower() in set(_SUFFIXES.split()) - set(suffixes):
        raise InputError(f"{path}: the output is no {file.suffix} file; name it *{suffixes[0]}")


@contextlib.contextmanager
def replacing(path: PathLike, mode: str = "w") -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once it is whole. `-` is standard output."""
    # An escaped lone surrogate is still valid inside a JSON string.
    text: Record = {} if "b" in mode else {"encoding": "utf-8", "errors": "backslashreplace"}
    target = expanded(path)
    if path == "-" or (target.exists() and not target.is_file()):
        with contextlib.ExitStack() as stack:
            stream = sys.stdout if path == "-" else stack.enter_context(open(target, mode, **text))
            spool = stack.enter_context(tempfile.TemporaryFile(f"{mode}+", **text))
            yield spool
            spool.seek(0)
            shutil.copyfileobj(spool, stream)
        return
    target = target.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with open(partial, mode, **text) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_records(path: PathLike, records: Iterable[Record]) -> None:
    """Writes all of `records`, or leaves `path` as it was."""
    with replacing(path) as file:
        file.writelines(_ENCODER.encode(record) + "\n" for record in records)


def write_json(path: PathLike, value: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Record:
    """A file that holds one JSON object."""
    return parse_json(path.read_text("utf-8-sig", "surrogateescape").strip(), str(path))
