"""The shipped models, and the hashes of the benchmarks."""

import hashlib
from pathlib import Path

MODELS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.npz"))}
HASHES = Path(__file__).parent / "benchmarks.hashes"


def hashes_digest() -> str:
    return hashlib.sha256(HASHES.read_text().encode()).hexdigest()
