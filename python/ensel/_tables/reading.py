"""The two forms of a table: a NumPy array, and a frame of any library, through narwhals."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ensel._inputs.arguments import Floats
from ensel._tables.cells import Kind, as_objects
from ensel._tables.columns import Columns, Positions


def read_columns(argument: str, X: Any) -> Columns:
    """Wrap an array, a list of rows or a frame. Masked cells are missing."""
    if isinstance(X, np.ndarray | list | tuple):
        return _Array(argument, _as_array(argument, X), None)
    if issparse(X):
        raise TypeError(f"{argument} must be a frame or a dense array, not sparse; use .toarray()")
    try:
        frame = nw.from_native(X, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"{argument} repeats a column name; give each its own. {error}") from None
    if not isinstance(frame, nw.DataFrame):
        return _Array(argument, _as_array(argument, X), None)
    if len(set(map(str, frame.columns))) < len(frame.columns):
        name = Counter(map(str, frame.columns)).most_common(1)[0][0]
        raise ValueError(f"{argument} repeats the column name {name!r}; give each its own")
    return _Frame(argument, frame)


def _as_array(argument: str, X: Any) -> NDArray[Any]:
    is_list = isinstance(X, list | tuple)
    if is_list and any(map(np.ma.isMaskedArray, X)):
        X = [row.tolist() if np.ma.isMaskedArray(row) else row for row in X]
    if np.ma.is_masked(X):
        X = X.filled(np.nan) if X.dtype.kind == "f" else np.where(X.mask, None, X.astype(object))
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"{argument} must have rows of one length: {error}") from None
    if is_list and array.dtype.kind in "SU":
        array = np.array(X, object)  # NumPy turns numbers beside text into text.
    if array.ndim != 2:
        raise ValueError(
            f"{argument} must be a frame, or an array of shape (samples, features); "
            f"got {type(X).__name__} of shape {array.shape}"
        )
    return array


class _Array(Columns):
    def array(self, column: int) -> NDArray[Any]:
        return np.asarray(self.data[:, column])

    def cells(self, column: int) -> list[Any]:
        return list(self.data[:, column].tolist())

    def part(self, start: int, stop: int) -> Columns:
        return _Array(self.argument, self.data[start:stop], None)

    def only(self, columns: list[int]) -> Columns:
        return _Array(self.argument, self.data[:, columns], None)

    def copied_column(self, column: int, rows: Positions) -> Any:
        return self.data[rows, column]

    def number_column(self, column: int, values: Floats) -> Any:
        if self.data.dtype == object:
            return as_objects(values, self.array(column))
        return values.astype(self.data.dtype)

    def assemble(self, columns: list[Any], first_row: int) -> Any:
        return np.stack(columns, axis=1, dtype=self.data.dtype)

    def _plain_numbers(self, columns: Sequence[int]) -> Floats | None:
        if self.data.dtype.kind not in "biuf":
            return None
        chosen = self.data if len(columns) == self.n_columns else self.data[:, columns]
        return np.array(chosen, np.float64)


class _Frame(Columns):
    def __init__(self, argument: str, frame: nw.DataFrame[Any]) -> None:
        super().__init__(argument, frame.to_native(), list(frame.columns))
        self._frame, self._labels = frame, frame.columns

    def kind(self, column: int) -> Kind:
        dtype = self._series(column).dtype
        if dtype in (nw.Categorical, nw.Enum):
            return "category"
        return "integer" if dtype.is_integer() else super().kind(column)

    def array(self, column: int) -> NDArray[Any]:
        series = self._series(column)
        if series.dtype.is_nested():
            return np.fromiter(series.to_list(), object)
        return series.to_numpy()

    def cells(self, column: int) -> list[Any]:
        return self._series(column).to_list()

    def part(self, start: int, stop: int) -> Columns:
        return _Frame(self.argument, self._frame[start:stop])

    def only(self, columns: list[int]) -> Columns:
        return _Frame(self.argument, self._frame[:, columns])

    def copied_column(self, column: int, rows: Positions) -> Any:
        return nw.maybe_reset_index(self._series(column)[rows])

    def number_column(self, column: int, values: Floats) -> Any:
        # Writing over a copy keeps the library's own variety of the type, such as a nullable one.
        given, places = self._series(column), np.arange(len(values))
        blank = self.copied_column(column, np.zeros_like(places))
        if not given.dtype.is_numeric():
            return blank.scatter(places, as_objects(values, self.array(column)))
        made = blank.cast(nw.Float64).scatter(places, values)
        return (made.fill_nan(None) if given.null_count() else made).cast(given.dtype)

    def assemble(self, columns: list[Any], first_row: int) -> Any:
        frame = nw.from_dict(dict(zip(self._labels, columns, strict=True))).to_native()
        if nw.maybe_get_index(self._frame) is not None:
            frame.columns, frame.index = self.data.columns, frame.index + first_row
        return frame

    def _series(self, column: int) -> nw.Series[Any]:
        return self._frame.get_column(self._labels[column])

    def _plain_numbers(self, columns: Sequence[int]) -> Floats | None:
        if len(columns) < self.n_columns:
            return None
        if self._frame.implementation.is_pandas():  # Its schema takes longer than a net's answer.
            are_numbers = all(dtype.kind in "iuf" for dtype in self.data.dtypes.to_numpy())
        else:
            are_numbers = all(dtype.is_numeric() for dtype in self._frame.schema.values())
        if not are_numbers:
            return None
        matrix = np.asarray(self.data)
        return matrix.astype(np.float64) if matrix.dtype.kind in "iuf" else None
