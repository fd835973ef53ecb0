"""From a table of data to a library of varied models, with their held-out predictions."""

from ensel.library._build import build, load
from ensel.library._library import Library

__all__ = ["Library", "build", "load"]

# Pickles name the public module, so that the private ones are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
