"""A table, read and built column by column."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel._tables.cells import Kind, as_numbers, kind_of

Positions = NDArray[np.intp]


class Columns(ABC):
    """The user's table, as ``data``, under the name of the argument that holds it."""

    def __init__(self, argument: str, data: Any, names: list[Hashable] | None) -> None:
        self.argument, self.data, self.names = argument, data, names
        self.n_rows, self.n_columns = map(int, data.shape)
        if self.n_rows == 0 or self.n_columns == 0:
            raise ValueError(
                f"{argument} is empty; it needs at least one row and one column, but has the "
                f"shape {data.shape}"
            )

    def describe(self, column: int) -> str:
        """Name a column for an error message."""
        label = column if self.names is None else self.names[column]
        return f"{self.argument}: column {label!r}"

    def matching(self, names: Sequence[Hashable] | None, n_columns: int) -> "Columns":
        """Return the columns that a model learned from: by name, if both have names."""
        if names is None or self.names is None:
            if self.n_columns != n_columns:
                raise ValueError(
                    f"{self.argument} has {self.n_columns} columns, but the models learned from "
                    f"{n_columns}"
                )
            return self
        if names == self.names:
            return self
        places = {str(name): column for column, name in enumerate(self.names)}
        for name in names:
            if str(name) not in places:
                raise ValueError(
                    f"{self.argument} has no column {name!r}, which the models learned from"
                )
        return self.only([places[str(name)] for name in names])

    def kind(self, column: int) -> Kind:
        """Tell what a column holds."""
        array = self.array(column)
        if array.dtype.kind == "c":
            raise TypeError(
                f"{self.describe(column)} holds complex numbers; give their parts as two columns"
            )
        return kind_of(array)

    def numbers(self, columns: Sequence[int]) -> Floats:
        """Return a new matrix of these columns: times in seconds, NaN for gaps and infinities."""
        values = self._plain_numbers(columns)
        if values is None:
            values = np.empty((self.n_rows, len(columns)), order="F")
            for place, column in enumerate(columns):
                if (found := as_numbers(self.array(column))) is None:
                    raise TypeError(
                        f"{self.describe(column)} holds text, but held numbers in training; "
                        "convert it"
                    )
                values[:, place] = found
        values[np.isinf(values)] = np.nan
        return values

    def blocks(self, size: int) -> Iterator["Columns"]:
        """Yield the rows in runs of at most ``size``."""
        if self.n_rows <= size:
            yield self
        else:
            yield from (self.part(start, start + size) for start in range(0, self.n_rows, size))

    @abstractmethod
    def array(self, column: int) -> NDArray[Any]:
        """Return a column as NumPy holds it."""

    @abstractmethod
    def cells(self, column: int) -> list[Any]:
        """Return a column as Python objects."""

    @abstractmethod
    def part(self, start: int, stop: int) -> "Columns":
        """Return a run of the rows."""

    @abstractmethod
    def only(self, columns: list[int]) -> "Columns":
        """Return these columns."""

    @abstractmethod
    def copied_column(self, column: int, rows: Positions) -> Any:
        """Return a column's cells at these rows."""

    @abstractmethod
    def number_column(self, column: int, values: Floats) -> Any:
        """Return new values in a column's own type."""

    @abstractmethod
    def assemble(self, columns: list[Any], first_row: int) -> Any:
        """Return new columns as an array or frame like the user's."""

    @abstractmethod
    def _plain_numbers(self, columns: Sequence[int]) -> Floats | None:
        """Return a copy of these columns at one stroke, if their types allow it."""
