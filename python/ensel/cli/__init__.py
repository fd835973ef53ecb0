"""The ``ensel`` command: prediction files in, a blend and a report out."""

from ensel.cli._main import main

__all__ = ["main"]

main.__module__ = __name__
