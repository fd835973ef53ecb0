"""Any table of named columns: pandas, Polars, Arrow, a structured array and their like."""

from collections.abc import Hashable
from typing import Any

import numpy as np


def column_names(given: Any) -> tuple[Hashable, ...] | None:
    """Return a frame's column names, or None for anything that is not a frame."""
    if isinstance(given, np.ndarray):
        names: tuple[str, ...] | None = given.dtype.names
        return names
    kind = type(given)
    if hasattr(kind, "collect") and hasattr(kind, "columns"):
        raise TypeError(f"a {kind.__name__} holds no values yet; pass its .collect()")
    for attribute in ("column_names", "columns"):
        # pandas gives a column as an attribute of the frame, so ask the type.
        if hasattr(kind, attribute) and hasattr(kind, "__getitem__"):
            return tuple(getattr(given, attribute))
    return None


def columns_of(frame: Any) -> list[Any]:
    """Return a frame's columns, in order."""
    if hasattr(frame, "iloc"):
        return [column for _, column in frame.items()]
    return [frame[name] for name in column_names(frame) or ()]
