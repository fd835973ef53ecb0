"""A frame or an array with text and gaps, as one matrix of numbers and category codes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel._pickles import stored
from ensel._tables import Columns, is_gap, read_columns
from ensel._tables.cells import as_numbers

_UNSEEN = -1


@dataclass(frozen=True, eq=False)
class CodedRows:
    """Rows in the two forms that models take."""

    values: Floats  # NaN where missing.
    is_category: NDArray[np.bool_]
    original: Any  # None unless a model takes the rows as they were given.


@stored("ensel.library.Schema")
@dataclass(frozen=True)
class Schema:
    """The columns of a table. It only numbers the categories, so it tells a fold nothing."""

    names: list[str] | None
    categories: list[list[str] | None]  # None for a column of numbers.

    @classmethod
    def of(cls, X: Any) -> Self:
        """Find which columns hold text or categories."""
        table = read_columns("X", X)
        categories = [
            sorted(set(_as_text(table.cells(column))) - {""}) if _is_text(table, column) else None
            for column in range(table.n_columns)
        ]
        return cls(None if table.names is None else list(map(str, table.names)), categories)

    def read(self, X: Any, keep_original: bool) -> CodedRows:
        """Convert rows. The columns of a frame are found by name, if the schema has names."""
        table = read_columns("X", X).matching(self.names, len(self.categories))
        is_category = np.array([categories is not None for categories in self.categories])
        values = np.empty((table.n_rows, table.n_columns), order="F")
        values[:, ~is_category] = table.numbers(np.flatnonzero(~is_category).tolist())
        for column, categories in enumerate(self.categories):
            if categories is not None:
                codes = {text: float(code) for code, text in enumerate(categories)} | {"": np.nan}
                texts = _as_text(table.cells(column))
                values[:, column] = [codes.get(text, _UNSEEN) for text in texts]
        # A list or an array goes on as it came, unless it has a mask, which models would ignore.
        is_as_given = table.names is None and not np.ma.is_masked(X)
        original = X if is_as_given else table.data
        return CodedRows(values, is_category, original if keep_original else None)


def _is_text(table: Columns, column: int) -> bool:
    found = None if table.kind(column) == "category" else as_numbers(table.array(column))
    # An empty column may hold anything later, as unseen categories.
    return found is None or bool(np.isnan(found).all())


def _as_text(cells: list[Any]) -> list[str]:
    """Return each cell's text, which is empty for a missing one."""
    return [cell if isinstance(cell, str) else _spelled(cell) for cell in cells]


def _spelled(cell: Any) -> str:
    if is_gap(cell):
        return ""
    # One gap turns a column of whole numbers into floats, and 1.0 is still the category 1.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
