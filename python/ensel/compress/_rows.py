"""One way to read and to build arrays, pandas frames and Polars frames, column by column."""

import numbers
import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ensel._inputs.arguments import Floats
from ensel._inputs.labels import is_missing

Kind = Literal["float", "integer", "category"]
Positions = NDArray[np.intp]

_DTYPE_KINDS: dict[str, Kind] = {
    "f": "float",
    "i": "integer",
    "u": "integer",
    **dict.fromkeys("bOSTU", "category"),
}


class Rows(ABC):
    """The user's rows, under the name of the argument that holds them."""

    def __init__(self, argument: str, data: Any, names: list[Hashable] | None) -> None:
        self.argument, self.data, self.names = argument, data, names
        self.n_rows, self.n_columns = map(int, data.shape)
        self._first_row = 0
        if self.n_rows == 0 or self.n_columns == 0:
            raise ValueError(f"{argument} is empty; got shape {data.shape}")
        if names is not None and len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"{argument} has several columns named {repeated!r}; rename them")

    def describe(self, column: int) -> str:
        """Name a column for an error message."""
        return (
            f"column {(column if self.names is None else self.names[column])!r} of {self.argument}"
        )

    def kind(self, column: int) -> Kind:
        """Tell what a column holds."""
        if (kind := self._kind(column)) is None:
            raise TypeError(
                f"{self.describe(column)} must hold numbers, booleans, text or categories; "
                "convert it (dates to numbers, for example) or drop it"
            )
        return kind

    def numbers(self, columns: Sequence[int]) -> Floats:
        """Return a new matrix of these columns, with NaN for what is missing."""
        try:
            values = self._numbers(columns) if columns else np.empty((self.n_rows, 0))
        except (TypeError, ValueError):
            values = np.column_stack([self._numbers_one_by_one(column) for column in columns])
        if np.isinf(values).any():
            row, place = np.argwhere(np.isinf(values))[0]
            raise ValueError(
                f"{self.describe(columns[place])} holds {values[row, place]} at row "
                f"{self._first_row + row}; replace it with a finite number or NaN"
            )
        return values

    def blocks(self, size: int) -> Iterator["Rows"]:
        """Yield the rows in runs of at most ``size``."""
        if self.n_rows <= size:
            yield self
            return
        for start in range(0, self.n_rows, size):
            block = self.part(start, start + size)
            block._first_row = start
            yield block

    def _numbers_one_by_one(self, column: int) -> list[float]:
        try:
            return [np.nan if is_missing(cell) else float(cell) for cell in self.cells(column)]
        except (TypeError, ValueError) as error:
            raise TypeError(f"{self.describe(column)} must hold numbers: {error}") from None

    @abstractmethod
    def cells(self, column: int) -> list[Any]:
        """Return a column as Python objects."""

    @abstractmethod
    def part(self, start: int, stop: int) -> "Rows":
        """Return a run of the rows."""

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
    def _kind(self, column: int) -> Kind | None: ...

    @abstractmethod
    def _numbers(self, columns: Sequence[int]) -> Floats: ...

    def _kind_of_objects(self, column: int) -> Kind | None:
        types = {type(cell) for cell in self.cells(column) if not is_missing(cell)}
        if types and not any(issubclass(found, bool) for found in types):
            if all(issubclass(found, numbers.Integral) for found in types):
                return "integer"
            if all(issubclass(found, numbers.Real | Decimal) for found in types):
                return "float"
        plain = str | bytes | numbers.Real | np.bool_
        return "category" if all(issubclass(found, plain) for found in types) else None

    def _as_objects(self, column: int, values: Floats) -> NDArray[Any]:
        missing = np.isnan(values)
        cells = self.cells(column)
        present = next(cell for cell in cells if not is_missing(cell))
        is_whole = isinstance(present, numbers.Integral) and (values[~missing] % 1 == 0).all()
        objects = np.nan_to_num(values).astype(np.int64 if is_whole else np.float64).astype(object)
        objects[missing] = next(filter(is_missing, cells), None)
        return objects


class _Array(Rows):
    def cells(self, column: int) -> list[Any]:
        return list(self.data[:, column].tolist())

    def part(self, start: int, stop: int) -> Rows:
        return _Array(self.argument, self.data[start:stop], None)

    def copied_column(self, column: int, rows: Positions) -> Any:
        return self.data[rows, column]

    def number_column(self, column: int, values: Floats) -> Any:
        if self.data.dtype == object:
            return self._as_objects(column, values)
        return values.astype(self.data.dtype)

    def assemble(self, columns: list[Any], first_row: int) -> Any:
        return np.stack(columns, axis=1, dtype=self.data.dtype)

    def _kind(self, column: int) -> Kind | None:
        if self.data.dtype == object:
            return self._kind_of_objects(column)
        return _DTYPE_KINDS.get(self.data.dtype.kind)

    def _numbers(self, columns: Sequence[int]) -> Floats:
        chosen = self.data if len(columns) == self.n_columns else self.data[:, columns]
        return np.array(chosen, np.float64)


class _Pandas(Rows):
    def cells(self, column: int) -> list[Any]:
        return list(self.data[self.data.columns[column]].to_numpy(object).tolist())

    def part(self, start: int, stop: int) -> Rows:
        return _Pandas(self.argument, self.data.iloc[start:stop], self.names)

    def copied_column(self, column: int, rows: Positions) -> Any:
        return self.data.iloc[:, column].take(rows).reset_index(drop=True)

    def number_column(self, column: int, values: Floats) -> Any:
        dtype = self.data.iloc[:, column].dtype
        cells = self._as_objects(column, values) if dtype.kind == "O" else values
        return sys.modules["pandas"].Series(cells, dtype=cells.dtype).astype(dtype)

    def assemble(self, columns: list[Any], first_row: int) -> Any:
        frame = sys.modules["pandas"].concat(columns, axis=1)
        frame.columns, frame.index = self.data.columns, frame.index + first_row
        return frame

    def _kind(self, column: int) -> Kind | None:
        dtype = self.data.iloc[:, column].dtype
        if dtype.kind == "O" and dtype.name != "category":
            return self._kind_of_objects(column)
        return _DTYPE_KINDS.get(dtype.kind)

    def _numbers(self, columns: Sequence[int]) -> Floats:
        chosen = self.data if len(columns) == self.n_columns else self.data.take(columns, axis=1)
        return np.asarray(chosen.to_numpy(np.float64, copy=True))


class _Polars(Rows):
    def cells(self, column: int) -> list[Any]:
        return list(self.data.to_series(column).to_list())

    def part(self, start: int, stop: int) -> Rows:
        return _Polars(self.argument, self.data[start:stop], self.names)

    def copied_column(self, column: int, rows: Positions) -> Any:
        return self.data.to_series(column).gather(rows)

    def number_column(self, column: int, values: Floats) -> Any:
        given = self.data.to_series(column)
        made = sys.modules["polars"].Series(given.name, values, nan_to_null=given.has_nulls())
        return made.cast(given.dtype)

    def assemble(self, columns: list[Any], first_row: int) -> Any:
        return sys.modules["polars"].DataFrame(columns)

    def _kind(self, column: int) -> Kind | None:
        dtype = self.data.dtypes[column]
        if dtype.is_numeric():
            return "integer" if dtype.is_integer() else "float"
        return None if dtype.is_temporal() or dtype.is_nested() else "category"

    def _numbers(self, columns: Sequence[int]) -> Floats:
        series = self.data.get_columns()
        return np.array([series[column].to_numpy() for column in columns], np.float64).T


def as_rows(argument: str, X: Any) -> Rows:
    """Wrap an array, a list of rows, or a pandas or Polars frame."""
    for library, reader in (("pandas", _Pandas), ("polars", _Polars)):
        if library in sys.modules and isinstance(X, sys.modules[library].DataFrame):
            return reader(argument, X, list(X.columns))
    if sparse.issparse(X):
        raise TypeError(f"{argument} must be an array or a frame; convert it with .toarray()")
    if np.ma.is_masked(X):
        raise TypeError(f"{argument} has masked cells; mark them with .filled(np.nan) instead")
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"{argument} must have rows of one length: {error}") from None
    if array.dtype.kind in "SU" and not isinstance(X, np.ndarray):
        array = np.array(X, object)  # NumPy turns numbers beside text into text.
    if array.ndim != 2:
        raise ValueError(
            f"{argument} must be an array or frame of shape (samples, features); "
            f"got {type(X).__name__} of shape {array.shape}"
        )
    return _Array(argument, array, None)
