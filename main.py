"""natded from a checkout. `python main.py --help` lists the modes."""

import sys

from natded.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
