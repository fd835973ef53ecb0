"""``python -m ensel``: the same as the ``ensel`` command."""

import sys

from ensel.cli import main

if __name__ == "__main__":
    sys.exit(main())
