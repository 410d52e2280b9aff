"""The shipped models, and the hashes of the benchmarks."""

from pathlib import Path

MODELS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.npz"))}
HASHES = Path(__file__).parent / "benchmarks.hashes"
