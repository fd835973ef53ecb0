"""The one reader of users' tables of features: arrays, lists of rows, and any frame."""

from ensel._tables.cells import is_gap
from ensel._tables.columns import Columns, Positions
from ensel._tables.reading import read_columns

__all__ = ["Columns", "Positions", "is_gap", "read_columns"]
