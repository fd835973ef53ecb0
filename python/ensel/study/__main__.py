"""The entry point of ``python -m ensel.study``."""

from ensel.study._command import main

if __name__ == "__main__":
    main()
