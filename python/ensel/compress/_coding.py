"""Mixed columns as one float matrix, which the generators work on, and the way back."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from scipy import sparse

from ensel._inputs.arguments import Floats
from ensel._inputs.labels import is_missing
from ensel._tables import Columns, Positions

_LARGEST_EXACT_INTEGER = 2.0**53


def category_columns(rows: Columns, categorical: Iterable[Hashable] | None) -> list[int]:
    """Return the columns that hold categories, by their type or because the user says so."""
    if isinstance(categorical, str) or not isinstance(categorical, Iterable | None):
        raise TypeError(f"categorical must be a list of columns; got {categorical!r}")
    known = list(range(rows.n_columns)) if rows.names is None else rows.names
    declared = [] if categorical is None else list(categorical)
    for column in declared:
        if isinstance(column, bool | np.bool_) or column not in known:
            raise ValueError(
                f"categorical holds {column!r}, which is no column of {rows.argument}; "
                "give a frame's columns by name, and an array's by position"
            )
    return [
        column
        for column, name in enumerate(known)
        if rows.kind(column) in ("category", "flag") or name in declared
    ]


def levels_of(rows: Columns, column: int) -> list[Any]:
    """Return a column's cells, with their text for any that cannot be a key, such as lists."""
    cells = rows.cells(column)
    if all(kind.__hash__ is not None for kind in set(map(type, cells))):
        return cells
    return [cell if isinstance(cell, Hashable) else str(cell) for cell in cells]


def encode_categories(cells: list[Any]) -> tuple[Positions, list[Any]]:
    """Return each cell's code, and the levels as they first occur. None stands for missing."""
    levels: dict[Any, int] = {}
    code = {
        cell: levels.setdefault(None if is_missing(cell) else cell, len(levels))
        for cell in dict.fromkeys(cells)
    }
    return np.fromiter(map(code.__getitem__, cells), np.intp, len(cells)), list(levels)


class Coding:
    """Rows as ``values``: numbers as they are, NaN if missing, and categories as codes.

    A column of numbers counts as categories if it has at most two values, like a 0/1 flag, or
    integers too large for a float, which are identifiers.
    """

    def __init__(self, rows: Columns, categorical: Iterable[Hashable] | None) -> None:
        self._rows = rows
        categories = category_columns(rows, categorical)
        self.values = np.empty((rows.n_rows, rows.n_columns))
        self.is_number = np.zeros(rows.n_columns, np.bool_)
        self._kinds = [rows.kind(column) for column in range(rows.n_columns)]
        self._first_rows: dict[int, Positions] = {}
        for column in range(rows.n_columns):
            if column not in categories and self._varies(column, numbers := rows.numbers([column])):
                self.values[:, column], self.is_number[column] = numbers[:, 0], True
            else:
                self.values[:, column] = codes = encode_categories(levels_of(rows, column))[0]
                self._first_rows[column] = np.unique(codes, return_index=True)[1]
        self._low, self._high = np.nanmin(self.values, axis=0), np.nanmax(self.values, axis=0)

    def _varies(self, column: int, numbers: Floats) -> bool:
        distinct = np.unique(numbers[~np.isnan(numbers)])
        if len(distinct) <= 2:
            return False
        return self._kinds[column] != "integer" or np.abs(distinct).max() < _LARGEST_EXACT_INTEGER

    def scaled_numbers(self) -> Floats:
        """Return the columns of numbers, each scaled to run from 0 to 1."""
        low, high = self._low[self.is_number], self._high[self.is_number]
        return np.asarray((self.values[:, self.is_number] - low) / (high - low))

    def unscale(self, scaled: Floats) -> Floats:
        """Undo `scaled_numbers`."""
        low, high = self._low[self.is_number], self._high[self.is_number]
        return np.asarray(low + scaled * (high - low))

    def indicators(self) -> tuple[Any, list[slice]]:
        """Return a sparse 0/1 column for each level of each category, and each category's run."""
        codes = self.values[:, ~self.is_number].astype(np.intp)
        n_levels = codes.max(axis=0) + 1
        starts = np.cumsum(n_levels) - n_levels
        matrix = sparse.csr_matrix(
            (
                np.ones(codes.size),
                (codes + starts).ravel(),
                np.arange(len(codes) + 1) * len(starts),
            ),
            shape=(len(codes), n_levels.sum()),
        )
        return matrix, [slice(start, start + n) for start, n in zip(starts, n_levels, strict=True)]

    def decode(self, values: Floats, first_row: int) -> Any:
        """Return new ``values`` in the user's types, held to the range or the times seen."""
        columns = []
        for column, cells in enumerate(values.T):
            if self.is_number[column] and self._kinds[column] == "time":
                sources = _nearest(self.values[:, column], cells)
                columns.append(self._rows.copied_column(column, sources))
            elif self.is_number[column]:
                cells = cells.clip(self._low[column], self._high[column])
                cells = cells.round() if self._kinds[column] == "integer" else cells
                columns.append(self._rows.number_column(column, cells))
            else:
                sources = self._first_rows[column][cells.astype(np.intp)]
                columns.append(self._rows.copied_column(column, sources))
        return self._rows.assemble(columns, first_row)


def _nearest(seen: Floats, wanted: Floats) -> Positions:
    """Return the row whose value is nearest to each wanted one; for NaN, a row with a gap."""
    order = np.argsort(seen)  # NaN comes last, here and in the search.
    known = seen[order][: np.count_nonzero(~np.isnan(seen))]
    places = np.searchsorted((known[1:] + known[:-1]) / 2, wanted)
    return np.asarray(order[np.where(np.isnan(wanted), -1, places)])
