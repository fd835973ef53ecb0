"""The ``ensel`` command: prediction files in, a blend and a report out."""

from ensel._pickles import publish as _publish
from ensel.cli._main import main

__all__ = ["main"]

_publish(__name__)
