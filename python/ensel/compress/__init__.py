"""A small, fast model that mimics an ensemble, and the synthetic rows that it learns from."""

from ensel._pickles import publish as _publish
from ensel.compress._distill import distill
from ensel.compress._generators import munge, nbe, random_columns, smear
from ensel.compress._report import Measures, Report
from ensel.compress._student import Student

__all__ = ["Measures", "Report", "Student", "distill", "munge", "nbe", "random_columns", "smear"]

_publish(__name__)
