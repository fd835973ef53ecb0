"""A frame or an array with text and gaps, as one matrix of numbers and category codes."""

import datetime
import numbers
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ensel._inputs.arguments import Floats
from ensel._pickles import stored

_UNSEEN = -1


@dataclass(frozen=True, eq=False)
class Table:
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
        names, columns = _columns(X)
        categories: list[list[str] | None] = []
        for column in columns:
            is_declared = str(column.dtype).lower().startswith(("categor", "enum"))
            # An empty column may hold anything later, as unseen categories.
            is_text = is_declared or (found := _as_numbers(column)) is None or np.isnan(found).all()
            categories.append(sorted(set(_as_text(column)) - {""}) if is_text else None)
        return cls(names, categories)

    def read(self, X: Any, keep_original: bool) -> Table:
        """Convert rows. The columns of a frame are found by name, if the schema has names."""
        names, columns = _columns(X)
        if names is not None and self.names is not None:
            by_name = dict(zip(names, columns, strict=True))
            for name in self.names:
                if name not in by_name:
                    raise ValueError(f"X lacks the column {name!r}, which the models learned from")
            columns = [by_name[name] for name in self.names]
            if keep_original and names != self.names:
                labels = dict(zip(names, X.columns, strict=True))
                X = X[[labels[name] for name in self.names]]
        elif len(columns) != len(self.categories):
            raise ValueError(
                f"X has {len(columns)} columns, but the models learned from {len(self.categories)}"
            )
        values = np.empty((len(columns[0]), len(columns)), order="F")
        for index, (column, categories) in enumerate(zip(columns, self.categories, strict=True)):
            if categories is not None:
                codes = {text: float(code) for code, text in enumerate(categories)} | {"": np.nan}
                values[:, index] = [codes.get(text, _UNSEEN) for text in _as_text(column)]
            elif (found := _as_numbers(column)) is not None:
                values[:, index] = np.where(np.isfinite(found), found, np.nan)
            else:
                label = index if self.names is None else self.names[index]
                raise TypeError(
                    f"X: column {label!r} holds text, but held numbers in training; convert it"
                )
        is_category = np.array([categories is not None for categories in self.categories])
        return Table(values, is_category, X if keep_original else None)


def _columns(X: Any) -> tuple[list[str] | None, list[Any]]:
    names = None
    if issparse(X):
        raise TypeError("X must be a frame or a dense array, not sparse; use X.toarray()")
    if hasattr(X, "columns") and hasattr(X, "to_numpy"):
        names = [str(name) for name in X.columns]
        for name, count in Counter(names).items():
            if count > 1:
                raise ValueError(f"X repeats the column name {name!r}; give each its own")
        columns = [X[name] for name in X.columns]
    else:
        # A list goes by way of objects, lest NumPy turn its numbers into text.
        array = np.array(X, object) if isinstance(X, list | tuple) else np.asarray(X)
        if array.ndim != 2:
            raise ValueError(
                f"X must be a frame, or an array of shape (samples, columns); got {array.shape}"
            )
        columns = list(array.T)
    if not columns or len(columns[0]) == 0:
        raise ValueError("X is empty; it needs at least one row and one column")
    return names, columns


def _as_numbers(column: Any) -> Floats | None:
    """Return the column as numbers, dates as seconds, or None if it holds anything else."""
    if getattr(column.dtype, "tz", None) is not None:
        column = column.dt.tz_convert(None)
    array = np.asarray(column)
    if array.dtype.kind == "c":
        raise TypeError("X holds complex numbers; give their parts as separate columns")
    if array.dtype.kind in "biuf":
        return array.astype(np.float64)
    if array.dtype.kind in "mM":
        elapsed = array - np.datetime64(0, "s") if array.dtype.kind == "M" else array
        return np.asarray(elapsed / np.timedelta64(1, "s"))
    found = []
    for value in array.tolist():
        if isinstance(value, numbers.Real | Decimal | np.bool_):
            found.append(float(value))
        elif _is_missing(value):
            found.append(np.nan)
        elif (seconds := _as_seconds(value)) is not None:
            found.append(seconds)
        else:
            return None
    return np.array(found)


def _as_seconds(value: Any) -> float | None:
    """Return a duration, or the time from 1970 to a date or the start of a pandas period."""
    value = getattr(value, "start_time", value)
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if not isinstance(value, datetime.date):
        return None
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    return float(value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp())


def _as_text(column: Any) -> list[str]:
    """Return each value's text, which is empty for a missing one."""
    values = column.to_list() if hasattr(column, "to_list") else column.tolist()
    return [value if isinstance(value, str) else _spelled(value) for value in values]


def _spelled(value: Any) -> str:
    if _is_missing(value):
        return ""
    # One gap turns a column of whole numbers into floats, and 1.0 is still the category 1.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_missing(value: Any) -> bool:
    return value is None or str(value) in ("", "nan", "<NA>", "NaT")
