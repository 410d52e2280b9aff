"""python -m benchmarks [PART...]: runs the named benchmarks, or all that suit the machine."""

import importlib
import sys

from natded.model import devices

PARTS = ("accelerator", "training", "sampling", "checking", "generation", "scaling", "solving")

if __name__ == "__main__":
    suited = PARTS[1:] if devices.on_cpu() else PARTS[:3]
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"{min(unknown)} is not one of {', '.join(PARTS)}")
    print(f"On {devices.hardware()}. Medians, with ranges over the repeats.")
    for part in sys.argv[1:] or suited:
        print(f"\n{part.capitalize()}", flush=True)
        importlib.import_module(f"benchmarks.{part}").main()
