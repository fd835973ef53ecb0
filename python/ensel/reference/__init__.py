"""The library's algorithms in short, plain NumPy.

They are the tests' oracle and the benchmarks' baseline, never a fallback. They take samples-first
arrays, with y as class indices or numbers, and trust their input.
"""

from ensel.reference._calibration import Isotonic, Platt, pav
from ensel.reference._metrics import score
from ensel.reference._selection import Selection, select

__all__ = ["Isotonic", "Platt", "Selection", "pav", "score", "select"]

# Pickles name the public module, so that the private ones are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
