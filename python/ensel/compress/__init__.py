"""A small, fast model that mimics an ensemble, and the synthetic rows that it learns from."""

from ensel.compress._distill import distill
from ensel.compress._generators import munge, nbe, random_columns, smear
from ensel.compress._report import Measures, Report
from ensel.compress._student import Student

__all__ = ["Measures", "Report", "Student", "distill", "munge", "nbe", "random_columns", "smear"]

# Pickles name the public module, so that the private ones are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
