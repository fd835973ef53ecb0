"""Rows that are no samples: a repeated header, totals and footnotes."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from ensel.io._places import Positions
from ensel.io._sheet import Sheet

_TOTAL = r"(?i)\b(sub)?totals?\b"
_SUMMARY = _TOTAL + r"|^(sum|mean|average|avg|median|overall|count|min|max|std|stdev|sd)\W?$"
_NUMBER_OR_DATE = r"^[+-]?\d[\d.,:/ T+-]*$"
_FOOTNOTE = re.compile(r"\S\s+\S|^[#`*]")
_MAX_CELLS = 1_000_000  # Larger sheets are not made by hand, so only their ends are searched.
_END_ROWS = 10
_MIN_ROWS_TO_SUM = 5
_REMEDY = "delete such rows to be rid of this warning"


def without_stray_rows(sheet: Sheet, may_be_id: Callable[[str], bool]) -> Sheet:
    """Leave them out, with a warning that names the first of each kind."""
    finders: dict[str, Callable[[Sheet], list[int]]] = {
        "a repeat of the header": _repeated_headers,
        "a footnote": _footnotes,
        "a total or an average": lambda rest: (
            _named_summaries(rest, may_be_id) or _bare_sum(rest, may_be_id)
        ),
    }
    for kind, find in finders.items():
        if 0 < len(rows := find(sheet)) < len(sheet):
            more = f", as are {len(rows) - 1:,} more" if len(rows) > 1 else ""
            number = sheet.places.number(rows[0])
            sheet.page.note(f"row {number} is {kind}, and is left out{more}", _REMEDY)
            sheet = sheet.take(np.delete(np.arange(len(sheet)), rows))
    return sheet


def _repeated_headers(sheet: Sheet) -> list[int]:
    is_header = pl.Series([True])
    for name, column in reversed(sheet.columns.items()):
        if column.dtype != pl.String or not is_header.any():
            return []
        if name:  # Where files were joined, the first may follow a byte-order mark.
            is_header = is_header & ((column == name) | (column == f"\ufeff{name}"))
    return is_header.arg_true().to_list() if any(sheet.columns) else []


def _footnotes(sheet: Sheet) -> list[int]:
    """Find the last rows, if they have words in the first cell and nothing else."""
    first, *rest = sheet.columns.values()
    row = len(sheet) - 1
    while rest and row > 0 and all(column[row] is None for column in rest):
        if not _FOOTNOTE.search(str(first[row])) or _FOOTNOTE.search(str(first[0])):
            break
        row -= 1
    return list(range(row + 1, len(sheet)))


def _named_summaries(sheet: Sheet, may_be_id: Callable[[str], bool]) -> list[int]:
    """Find rows with a word such as "Total" among numbers, or beside their columns' sums."""
    searched = np.arange(len(sheet))
    if len(sheet) * len(sheet.columns) > _MAX_CELLS:
        searched = np.union1d(searched[:_END_ROWS], searched[-_END_ROWS:])
    names = [name for name, column in sheet.columns.items() if column.dtype == pl.String]
    if not names:
        return []
    ends = sheet.only(names).take(None if len(searched) == len(sheet) else searched)
    has_word = pl.concat(ends.columns.values()).str.contains(_SUMMARY).fill_null(False)
    for i, is_named in enumerate(has_word.to_numpy().reshape(len(names), -1)):
        if not is_named.any():
            continue
        rows, column = searched[is_named], sheet.columns[names[i]]
        words, samples = column.gather(rows), np.delete(np.arange(len(sheet)), rows)
        are_totals = words.str.contains(_TOTAL).all()
        if len(samples) < 2 or not (are_totals or words.is_unique().all()):
            continue  # A model or a class may be called "mean".
        is_key = may_be_id(names[i]) or names[i] == next(iter(sheet.columns))
        is_odd = is_key and column.gather(samples).str.contains(_NUMBER_OR_DATE).all()
        if is_odd or any(_count_sums(sheet, row, samples, 2e-3) for row in rows[-_END_ROWS:]):
            return rows.tolist()  # type: ignore[no-any-return]
        if is_key and are_totals and len(rows) == 1 and rows[0] == len(sheet) - 1:
            fact = f"row {sheet.places.number(rows[0])}, {words[0]!r}, is taken for a sample"
            sheet.page.note(fact, "delete it if it is a total")
    return []


def _bare_sum(sheet: Sheet, may_be_id: Callable[[str], bool]) -> list[int]:
    """Find a last row that holds its columns' sums or means, under any name or none."""
    last = len(sheet) - 1
    ids = [column for name, column in sheet.columns.items() if may_be_id(name)]
    if any(re.match(_NUMBER_OR_DATE, str(column[last])) for column in ids):
        return []
    has_gap = any(column[last] is None for column in sheet.columns.values())
    if not has_gap and (last < _MIN_ROWS_TO_SUM or last * len(sheet.columns) > _MAX_CELLS):
        return []
    return [last] if last > 1 and _count_sums(sheet, last, np.arange(last), 1e-6) > 1 else []


def _count_sums(sheet: Sheet, row: int, samples: Positions, tolerance: float) -> int:
    """Count the row's numbers, if each is the sum or the mean of its column's samples."""
    count = 0
    for column in sheet.columns.values():
        if column.dtype == pl.String:
            column = column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if not column.dtype.is_numeric() or column[int(row)] is None:
            continue
        values = column.gather(samples).cast(pl.Float64).drop_nulls().to_numpy()
        if len(values) and np.isfinite(values).all() and values.min() < values.max():
            with np.errstate(over="ignore"):
                summaries = [values.sum(), values.mean()]
            if not np.isclose(float(column[int(row)]), summaries, tolerance, 0).any():
                return 0
            count += 1
    return count
