"""Columns of text turned into numbers and labels."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel.io._table import Table, first_true

_MISSING = ["na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-"]
_MAX_MIXED_CLASSES = 20
_NUMBER_LIKE = r"^[+\-\u2212]?[.,]?\d[\d.,\s']*([eE][+-]?\d+)?$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(MARK\d{3})+(DECIMAL\d*)?$"


def holds_numbers(column: pl.Series) -> bool:
    """Tell whether a column is meant as numbers, even if some of its cells are at fault."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    return any(re.match(_NUMBER_LIKE, cell) for cell in column.drop_nulls().head(200))


def read_numbers(table: Table, name: str, remedy: str = "repair that cell") -> Floats:
    """Return a column of finite numbers."""
    column = table.filled(name, remedy)
    numbers = column.cast(pl.Float64, strict=False)
    if column.dtype == pl.String and (numbers.null_count() or table.decimal == ","):
        numbers = _with_plain_marks(table, name).cast(pl.Float64, strict=False)
    values = numbers.to_numpy()
    is_finite = np.isfinite(values)
    if not is_finite.all():
        row = first_true(~is_finite)
        if column.dtype == pl.String and re.match(_NUMBER_LIKE, column[row]):
            remedy = "if it has a thousands separator, give the decimal mark with --decimal"
        raise ValueError(
            f"{table.places[row]}: column {name!r} holds {column[row]!r}, which is not a finite "
            f"number; {remedy}"
        )
    return values


def _with_plain_marks(table: Table, name: str) -> pl.Series:
    """Rewrite decimal commas as points, and drop thousands separators."""
    column = table.columns[name].str.replace("\u2212", "-", literal=True)
    column = column.str.replace_all(r"(\d)[\s'](\d{3})", "${1}${2}")
    decimal = table.decimal
    if decimal is None:
        has_comma = column.str.contains(",", literal=True)
        if not has_comma.any() or column.str.contains(".", literal=True).any():
            return column
        if table.separator != ";" and _is_grouped(column.filter(has_comma), ",", ".").all():
            row = first_true(has_comma)
            raise ValueError(
                f"{table.places[row]}: the comma in {column[row]!r}, in column {name!r}, may mark "
                "decimals or thousands; give the decimal mark with --decimal , or --decimal ."
            )
        decimal = ","
    mark = "." if decimal == "," else ","
    ungrouped = column.str.replace_all(mark, "", literal=True)
    column = ungrouped.zip_with(_is_grouped(column, mark, decimal), column)
    return column.str.replace(decimal, ".", literal=True)


def _is_grouped(column: pl.Series, mark: str, decimal: str) -> pl.Series:
    pattern = _GROUPED.replace("MARK", f"[{mark}]").replace("DECIMAL", f"[{decimal}]")
    return column.str.contains(pattern)


def read_labels(table: Table, name: str) -> NDArray[Any]:
    """Return bools, whole numbers, other numbers or text: the first that fits every cell."""
    column = table.filled(name)
    if column.dtype == pl.Boolean:
        return column.to_numpy()
    if not column.dtype.is_numeric():
        column = column.cast(pl.String)
        distinct = column.unique()
        lower = distinct.str.to_lowercase()
        if lower.is_in(["true", "false"]).all():
            return (column.str.to_lowercase() == "true").to_numpy()
        is_number = distinct.str.contains(_NUMBER_LIKE)
        has_words = not (is_number | lower.is_in(_MISSING)).all()
        # "1", "2" and "3+" are classes, but a word among fractions is a faulty cell.
        has_fractions = (is_number & distinct.str.contains(r"[.,]\d*[1-9]")).any()
        are_classes = has_words and not has_fractions and len(distinct) <= _MAX_MIXED_CLASSES
        if are_classes or not is_number.any():
            return column.to_numpy()
    values = read_numbers(table, name)
    is_whole = np.abs(values).max() < 2**53 and (values == np.floor(values)).all()
    return values.astype(np.int64) if is_whole else values


def label_key(label: Any) -> str:
    """Return one spelling for 1, 1.0, "01" and True, and one for "Yes" and "yes"."""
    text = str(label).strip().casefold()
    if re.fullmatch(r"[+-]?\d+(\.\d*)?", text):
        return format(Decimal(text).normalize(), "f")
    return {"true": "1", "false": "0"}.get(text, text)


def differing_labels(ours: NDArray[Any], theirs: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the rows that differ by more than spelling, or than rounding to float32."""
    if "O" in (ours.dtype.kind, theirs.dtype.kind):
        keys = {label: label_key(label) for label in {*ours.tolist(), *theirs.tolist()}}
        return np.array([keys[a] != keys[b] for a, b in zip(ours, theirs, strict=True)])
    is_exact = "f" not in (ours.dtype.kind, theirs.dtype.kind)
    differs: NDArray[np.bool_] = ~np.isclose(ours, theirs, 0 if is_exact else 1e-6, atol=0)
    return differs
