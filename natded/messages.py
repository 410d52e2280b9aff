"""Progress messages, on standard error and clear of any progress bar."""

import sys

from tqdm.auto import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
