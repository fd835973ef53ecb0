"""What the cells of one column hold, and their values as numbers."""

import datetime
import numbers
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats

Kind = Literal["float", "integer", "flag", "time", "category"]

_KINDS: dict[str, Kind] = {
    "f": "float",
    "i": "integer",
    "u": "integer",
    "b": "flag",
    "m": "time",
    "M": "time",
}


def is_gap(cell: Any) -> bool:
    """Whether a cell is missing: None, masked, empty, or what prints as NaN, NA or NaT."""
    return cell is None or cell is np.ma.masked or str(cell) in ("", "nan", "<NA>", "NaT")


def kind_of(column: NDArray[Any]) -> Kind:
    """Tell what a column holds. Objects are judged by those that are present."""
    if column.dtype.kind in _KINDS:
        return _KINDS[column.dtype.kind]
    found = set()
    for cell in column.tolist():
        if not is_gap(cell):
            found.add(_kind_of_cell(cell))
            if "category" in found:
                return "category"
    return found.pop() if len(found) == 1 else "float" if found else "category"


def as_numbers(column: NDArray[Any]) -> Floats | None:
    """Return numbers, with times in seconds and NaN for gaps; or None if it holds anything else."""
    if column.dtype.kind in "biuf":
        return column.astype(np.float64)
    if column.dtype.kind in "mM":
        elapsed = column - np.datetime64(0, "s") if column.dtype.kind == "M" else column
        return np.asarray(elapsed / np.timedelta64(1, "s"))
    found = []
    for cell in column.tolist():
        if isinstance(cell, numbers.Real | Decimal | np.bool_):
            found.append(float(cell))
        elif is_gap(cell):
            found.append(np.nan)
        elif (seconds := _as_seconds(cell)) is not None:
            found.append(seconds)
        else:
            return None
    return np.array(found)


def as_objects(values: Floats, like: NDArray[Any]) -> NDArray[Any]:
    """Return new numbers as the Python objects that a column of objects holds, gaps included."""
    missing = np.isnan(values)
    present = next(cell for cell in like if not is_gap(cell))
    is_whole = isinstance(present, numbers.Integral) and (values[~missing] % 1 == 0).all()
    objects = np.nan_to_num(values).astype(np.int64 if is_whole else np.float64).astype(object)
    objects[missing] = next(filter(is_gap, like), None)
    return objects


def _kind_of_cell(cell: Any) -> Kind:
    if isinstance(cell, bool | np.bool_):
        return "flag"
    if isinstance(cell, numbers.Real | Decimal):
        return "integer" if isinstance(cell, numbers.Integral) else "float"
    return "category" if _as_seconds(cell) is None else "time"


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
