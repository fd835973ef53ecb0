"""A matrix with named rows and columns."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ensel._inputs.arguments import Floats, as_real_array
from ensel._output.text import text_table

_ROWS_SHOWN = 40


class Table:
    """Finite numbers with named rows and columns, which print as a table.

    ``table[row, column]`` is one number, by name.

    Parameters
    ----------
    values : array of shape (rows, columns)
        It is copied.
    rows, columns : sequence
        Distinct names.

    Attributes
    ----------
    values : ndarray of float64
    rows, columns : tuple

    Examples
    --------
    >>> table = Table([[0.9, 0.8], [1.0, 0.5]], ["tree", "net"], ["roc_auc", "rmse"])
    >>> table
          roc_auc   rmse
    tree    0.900  0.800
    net     1.000  0.500
    >>> table["net", "rmse"]
    0.5
    """

    # Without this, a loop over a table would look up rows named 0, 1, ...
    __iter__ = None

    def __init__(
        self, values: ArrayLike, rows: Iterable[Hashable], columns: Iterable[Hashable]
    ) -> None:
        self.values: Floats = as_real_array("values", values).astype(np.float64)
        self.rows = as_names("rows", rows)
        self.columns = as_names("columns", columns)
        shape = (len(self.rows), len(self.columns))
        if self.values.shape != shape or self.values.size == 0:
            raise ValueError(
                f"values has shape {self.values.shape}, but rows and columns name {shape}; "
                "they must agree, and not be empty"
            )
        if not np.isfinite(self.values).all():
            row, column = np.argwhere(~np.isfinite(self.values))[0]
            raise ValueError(
                f"values holds NaN or inf at row {self.rows[row]!r}, column "
                f"{self.columns[column]!r}; drop or fill that row"
            )

    def __getitem__(self, key: tuple[Hashable, Hashable]) -> float:
        if not isinstance(key, tuple) or len(key) != 2:
            raise TypeError(f"give a row and a column, table[row, column]; got {key!r}")
        row, column = key
        if row not in self.rows:
            raise KeyError(f"the table has no row {row!r}")
        if column not in self.columns:
            raise KeyError(f"the table has no column {column!r}")
        return float(self.values[self.rows.index(row), self.columns.index(column)])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __repr__(self) -> str:
        cells = [["", *map(str, self.columns)]]
        for name, values in zip(self.rows[:_ROWS_SHOWN], self.values, strict=False):
            cells.append([str(name), *(f"{value:z.3f}" for value in values)])
        lines = [text_table(cells)]
        if len(self.rows) > _ROWS_SHOWN:
            lines.append(f"... {len(self.rows):,} rows in all")
        return "\n".join(lines)


def as_sequence(argument: str, given: Iterable[Any]) -> tuple[Any, ...]:
    """Return the entries of an ordered collection, as Python objects."""
    if isinstance(given, str | bytes | set | frozenset) or not isinstance(given, Iterable):
        raise TypeError(f"{argument} must be a sequence, such as a list; got {given!r}")
    return tuple(entry.item() if isinstance(entry, np.generic) else entry for entry in given)


def as_names(argument: str, given: Iterable[Hashable]) -> tuple[Hashable, ...]:
    """Return distinct names."""
    names = as_sequence(argument, given)
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{argument} repeats {name!r}; give each one once")
    return names


def check_table(argument: str, given: Any) -> Table:
    """Return ``given``, which must be a Table."""
    if not isinstance(given, Table):
        raise TypeError(
            f"{argument} must be a Table, from normalized_scores or Table(values, rows, columns); "
            f"got {type(given).__name__}"
        )
    return given
