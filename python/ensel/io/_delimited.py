"""Delimited text as people save it: any usual separator, under any title."""

import itertools
from collections.abc import Collection

import numpy as np
import polars as pl

from ensel._output.text import counted
from ensel.io._csv_syntax import rows_of, with_strict_quotes
from ensel.io._header import Header, find_header
from ensel.io._ledger import Page
from ensel.io._places import Places, first_true
from ensel.io._sheet import Sheet


def read_delimited(path: str, data: bytes, header_names: Collection[str], page: Page) -> Sheet:
    """Read UTF-8 as cells of text. The ``header_names`` set a header apart from a title."""
    if data.find(b"\n", 0, -1) < 0:
        data = data.replace(b"\r", b"\n")
    header = find_header(path, data, header_names)
    if header.above:
        page.note(f"left out, as above the header: {counted(len(header.above), 'row')}")
    if header.lacks_first_name:
        page.note("the header is one name short, so the first column is taken for the rows' names")
    data = data[header.row.start :]
    frame = _parse(data, header, max(row.n_fields for row in (header.row, *header.below)))
    if frame is None:
        frame = _parse(data, header, _count_fields(path, data, header))
    if frame is None:
        raise ValueError(f"{path} cannot be parsed; save it again as CSV")

    places = Places(path, header.row.number + 1)
    if b" " in data or b'"' in data or not data.isascii():
        frame = frame.with_columns(pl.all().str.strip_chars().replace("", None))
    if all(column.null_count() for column in frame):
        is_filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frame, places = frame.filter(is_filled), places.take(np.flatnonzero(is_filled.to_numpy()))

    names = header.names
    columns: dict[str, pl.Series] = {}
    for i, column in enumerate(frame):
        name, has_values = names[i] if i < len(names) else "", column.null_count() < len(column)
        if not name and columns and has_values:
            row = first_true(column.is_not_null())
            if i >= len(names):
                raise _too_long(places[row], i + 1, header)
            raise ValueError(
                f"{places[row]}: a column with values has no name; name it in the header"
            )
        if name or has_values:
            columns[name] = column
    return Sheet(columns, places, page, separator=header.separator)


def _parse(data: bytes, header: Header, n_fields: int) -> pl.DataFrame | None:
    """Return the rows under the header, or None if one is malformed or has more fields."""
    # The header is read as a row, since Polars takes the width from the first that it reads.
    padding = header.separator.encode() * (n_fields - header.row.n_fields)
    strict = with_strict_quotes(padding + data, header.separator)
    if strict is None:
        return None
    try:
        rows = pl.read_csv(strict, has_header=False, separator=header.separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    return rows[1:]


def _count_fields(path: str, data: bytes, header: Header) -> int:
    """Find the row at fault. If there is none, some have spare separators: return their width."""
    n_fields, width = 0, len(header.names)
    for number, row in zip(itertools.count(header.row.number), rows_of(data, header.separator)):
        place = f"{path}, row {number}"
        if row.is_malformed:
            raise ValueError(f"{place}: the row is malformed; check that its quotes are closed")
        if len(row.cells) > width:
            raise _too_long(place, len(row.cells), header)
        n_fields = max(n_fields, row.n_fields)
    return n_fields


def _too_long(place: str, n_cells: int, header: Header) -> ValueError:
    return ValueError(
        f"{place}: {n_cells} cells, but the header has {len(header.names)}; name every column, "
        f"and put quotes round any cell with a {header.separator!r}"
    )
