"""Timings beside peers. Run `python -m benchmarks` on an idle machine."""
