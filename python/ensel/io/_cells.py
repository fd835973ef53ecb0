"""Columns of text turned into numbers and labels."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel.io._places import first_true
from ensel.io._sheet import Sheet

MISSING = ["na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-"]
_MAX_MIXED_CLASSES = 20
_SAMPLE_ROWS = 200
_NUMBER_LIKE = r"^[+\-\u2212]?[.,]?\d[\d.,\s']*([eE][+-]?\d+)?$"
_FRACTION = r"^\W?\d*[.,]\d*[1-9]|^\W?\d+[eE]-\d"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(MARK\d{3})+(DECIMAL\d*)?$"
# As Python prints one number: [0.3], np.float32(0.3) or tensor([0.3], device='cuda:0').
_PRINTED = r"^(?:[\w.]+\(|\[)+\s*([^\s,\])]+)\s*\]*(?:,\s*\w+=.*)?[\])]$"
_CURRENCY = "[$€£¥]"
_UNIT = rf"^([+-]?){_CURRENCY}\s?|\s?(?:{_CURRENCY}|%)$"


def is_missing(column: pl.Series) -> pl.Series:
    """Mark the cells that are empty, or that say so, as NA does."""
    if column.dtype == pl.String:
        return column.str.to_lowercase().is_in(MISSING).fill_null(True)
    return column.is_nan().fill_null(True) if column.dtype.is_float() else column.is_null()


def first_values(column: pl.Series) -> pl.Series:
    """Return the first few cells that are not missing, as text."""
    if is_missing(column.head(_SAMPLE_ROWS)).any():
        column = column.filter(~is_missing(column))
    return column.head(_SAMPLE_ROWS).cast(pl.String)


def holds_numbers(column: pl.Series) -> bool:
    """Tell whether a column is meant as numbers, even if some of its cells are at fault."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    if len(column) and re.match(_NUMBER_LIKE, column[0] or ""):
        return True
    return first_values(column).str.contains(_NUMBER_LIKE).any()


def holds_dressed_numbers(column: pl.Series, takes_money: bool) -> bool:
    """Tell whether a column is of numbers such as 30%, $1.50 or tensor(0.3)."""
    cells = first_values(column)
    if not takes_money and cells.str.contains(_CURRENCY).any():
        return False
    return 2 * _undressed(cells).str.contains(_NUMBER_LIKE).sum() > len(cells)


def holds_fractions(column: pl.Series) -> bool:
    return first_values(column).str.contains(_FRACTION).any()


def read_numbers(sheet: Sheet, name: str, remedy: str = "repair that cell") -> Floats:
    """Return a column of finite numbers."""
    values = read_numbers_and_gaps(sheet, name, remedy)
    if np.isnan(values).any():
        raise ValueError(f"{bad_cell(sheet, name, first_true(np.isnan(values)))}; {remedy}")
    return values


def read_numbers_and_gaps(sheet: Sheet, name: str, remedy: str) -> Floats:
    """Return a column of numbers, with NaN for each cell that is missing or infinite."""
    column = sheet.readable(name)
    numbers = column.cast(pl.Float64, strict=False)
    is_text = column.dtype == pl.String
    if is_text and (numbers.null_count() > column.null_count() or sheet.decimal == ","):
        numbers = _loosely_written(sheet, name)
        is_bad = numbers.is_null() & ~is_missing(column) & ~column.str.starts_with("#")
        if is_bad.any():
            row = first_true(is_bad.fill_null(False))
            if _undressed(column[row : row + 1]).str.contains(_NUMBER_LIKE).any():
                remedy = "if it has a thousands separator, give the decimal mark with --decimal"
            raise ValueError(f"{bad_cell(sheet, name, row)}; {remedy}")
    values: Floats = numbers.to_numpy()
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def bad_cell(sheet: Sheet, name: str, row: int, wanted: str = "a finite number") -> str:
    """Say where a cell is, and what it holds in place of a value."""
    cell = sheet.readable(name)[row]
    fault = "is empty" if cell is None else f"holds {cell!r}, which is not {wanted}"
    return f"{sheet.places[row]}: column {name!r} {fault}"


def _loosely_written(sheet: Sheet, name: str) -> pl.Series:
    column = sheet.columns[name]
    numbers = _with_plain_marks(sheet, name).cast(pl.Float64, strict=False)
    is_percentage = column.str.ends_with("%").fill_null(False)
    if is_percentage.any():
        sheet.page.note(
            f"column {name!r} holds percentages, so 30% is read as 0.3",
            "remove the % signs if 30 is meant",
        )
        return (numbers / 100).zip_with(is_percentage, numbers)
    lower = column.str.to_lowercase()
    if numbers.null_count() == len(numbers) and lower.is_in(["true", "false"]).any():
        return lower.replace_strict({"true": 1.0, "false": 0.0}, default=None)
    return numbers


def _undressed(column: pl.Series) -> pl.Series:
    return column.str.replace(_PRINTED, "$1").str.replace_all(_UNIT, "$1")


def _with_plain_marks(sheet: Sheet, name: str) -> pl.Series:
    """Rewrite decimal commas as points, and drop thousands separators."""
    column = _undressed(sheet.columns[name]).str.replace("\u2212", "-", literal=True)
    column = column.str.replace_all(r"(\d)[\s'](\d{3})", "${1}${2}")
    decimal = sheet.decimal
    if decimal is None:
        has_comma = column.str.contains(",", literal=True).fill_null(False)
        if not has_comma.any() or column.str.contains(".", literal=True).any():
            return column
        if sheet.separator != ";" and _is_grouped(column.filter(has_comma), ",", ".").all():
            row = first_true(has_comma)
            raise ValueError(
                f"{sheet.places[row]}: the comma in {column[row]!r}, in column {name!r}, may mark "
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


def read_labels(sheet: Sheet, name: str) -> NDArray[Any]:
    """Return bools, whole numbers, other numbers or text: the first that fits every cell."""
    column = sheet.filled(name)
    if column.dtype == pl.Boolean:
        return column.to_numpy()
    if not column.dtype.is_numeric():
        column = column.cast(pl.String)
        distinct = column.unique()
        lower = distinct.str.to_lowercase()
        if lower.is_in(["true", "false"]).all():
            return (column.str.to_lowercase() == "true").to_numpy()
        # Classes may be called "5%" or "$10", but not "tensor(1)", and they are few.
        is_few = len(distinct) <= _MAX_MIXED_CLASSES
        plain = distinct.str.replace(_PRINTED, "$1") if is_few else _undressed(distinct)
        is_number = plain.str.contains(_NUMBER_LIKE)
        has_words = not (is_number | lower.is_in(MISSING)).all()
        # "1", "2" and "3+" are classes, but a word among fractions is a faulty cell.
        has_fractions = (is_number & distinct.str.contains(r"[.,]\d*[1-9]")).any()
        are_classes = has_words and not has_fractions and is_few
        if are_classes or not is_number.any():
            return column.to_numpy()
    values = read_numbers(sheet, name)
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
