"""Delimited text as people save it: any usual separator and encoding, under any title."""

import contextlib
import csv
import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ensel.io._table import Places, Table, first_true

_SEPARATORS = "\t;|,"  # A comma comes last, since it may be a decimal mark.
_SAMPLE_ROWS = 50
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_SMALL_COUNT = re.compile(r"-?\d{1,2}")
_DECIMAL = re.compile(r"-?\d{1,15}(\.\d+)?(e[+-]?\d+)?")


class Dialect(NamedTuple):
    """What the user has said of how text is to be read."""

    encoding: str  # For text that is not Unicode.
    decimal: str | None
    header_names: Collection[str]  # In lower case. They set a header apart from a title.
    stays_text: Callable[[str], bool]  # Whether a column is kept as typed, numbers or not.


class _Row(NamedTuple):
    number: int  # As in a spreadsheet: from 1, counting empty rows.
    start: int  # The offset of its first byte.
    cells: list[str]  # Without the empty ones at the end.


class _Layout(NamedTuple):
    separator: str
    header: _Row
    below: list[_Row]  # The first few.
    n_misfits: int


def read_delimited(path: str, data: bytes, dialect: Dialect) -> Table:
    """Read cells as text, but for columns that plainly hold numbers and are not names."""
    is_ascii = data.isascii() and json.detect_encoding(data) == "utf-8"
    if not is_ascii:
        data = _as_utf8(path, data, dialect.encoding)
    if data.find(b"\n", 0, -1) < 0:
        data = data.replace(b"\r", b"\n")
    layout = _find_layout(path, data, dialect.header_names)
    separator, header = layout.separator, layout.header
    names = _column_names(path, header)
    places = Places(path, header.number + 1)
    has_spaces, has_quotes = b" " in data or not is_ascii, b'"' in data
    frame = None
    # Polars keeps the quotes of a cell that has a space before them.
    if not (has_spaces and has_quotes and f'{separator} "'.encode() in data):
        frame = _parse(data, layout, dialect)
    if frame is None:
        frame = _parse_row_by_row(path, data, separator, header, len(names))
    if has_spaces or has_quotes:
        frame = frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    if all(column.null_count() for column in frame):
        is_filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frame, places = frame.filter(is_filled), places.take(np.flatnonzero(is_filled.to_numpy()))

    columns: dict[str, pl.Series] = {}
    for name, column in zip(itertools.chain(names, itertools.repeat("")), frame, strict=False):
        if not name and columns and column.null_count() < len(column):
            place = places[first_true(column.is_not_null())]
            raise ValueError(f"{place}: a column with values has no name; name it in the header")
        if name or column.null_count() < len(column):
            columns[name] = column
    return Table(columns, places, separator=separator)


def _as_utf8(path: str, data: bytes, legacy_encoding: str) -> bytes:
    try:
        return data.decode(json.detect_encoding(data)).encode()
    except UnicodeError:
        pass
    try:
        return data.decode(legacy_encoding).encode()
    except UnicodeDecodeError as error:
        row = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, row {row}: this is neither Unicode nor {legacy_encoding} text; "
            "name its encoding with --encoding"
        ) from None


def _rows(data: bytes, separator: str, strict: bool = False) -> Iterator[_Row]:
    stream = io.BytesIO(data)
    reader = csv.reader(
        map(bytes.decode, stream), delimiter=separator, skipinitialspace=True, strict=strict
    )
    start = 0
    for number, row in enumerate(reader, 1):
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield _Row(number, start, cells)
        start = stream.tell()


def _find_layout(path: str, data: bytes, expected: Collection[str]) -> _Layout:
    """Choose the separator that gives the most regular table, with the highest header."""
    layouts = []
    for separator in _SEPARATORS:
        try:
            filled = (row for row in _rows(data, separator) if row.cells)
            sample = list(itertools.islice(filled, _SAMPLE_ROWS))
        except csv.Error:
            continue
        if not sample:
            continue
        width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
        named = [row for row in sample if any(cell.casefold() in expected for cell in row.cells)]
        header = next(
            itertools.chain(
                (row for row in named if len(row.cells) > 1),
                (row for row in sample if len(row.cells) >= width),
            )
        )
        below = [row for row in sample if row.number > header.number]
        n_misfits = sum(len(row.cells) != len(header.cells) for row in below)
        layouts.append(_Layout(separator, header, below, n_misfits))
    if not layouts or b"\0" in data[:1000]:
        raise ValueError(
            f"{path} is empty, has an unclosed quote, or is not text; "
            "give CSV, TSV, Parquet, .npy or .npz"
        )

    def rank(layout: _Layout) -> tuple[bool, bool, int, int]:
        cells = layout.header.cells
        has_words = any(char.isalpha() for cell in cells for char in cell)
        return (
            not has_words,
            len(cells) == 1,
            layout.n_misfits,
            layout.header.number,
        )

    return min(layouts, key=rank)


def _column_names(path: str, header: _Row) -> list[str]:
    names = header.cells
    is_numbered = names == [str(i) for i in range(len(names))]  # As pandas names an array's.
    if all(map(_NUMBER.fullmatch, names)) and not is_numbered:
        raise ValueError(
            f"{path}, row {header.number}: there are numbers where the header should be; "
            "add a row that names the columns"
        )
    name, count = Counter(filter(None, names)).most_common(1)[0]
    if count > 1:
        raise ValueError(
            f"{path}, row {header.number}: {count} columns are named {name!r}; rename all but one"
        )
    return names


def _parse(data: bytes, layout: _Layout, dialect: Dialect) -> pl.DataFrame | None:
    """Read the rows under the header, or return None if Polars refuses them."""
    separator, header, below, _ = layout
    if below and not layout.n_misfits and dialect.decimal != ",":
        # Parsing numbers at once is the quickest way, but a faulty cell needs its text.
        columns = zip(header.cells, *(row.cells for row in below), strict=True)
        schema = {
            f"column_{i}": pl.String if dialect.stays_text(name) else _type_of(cells)
            for i, (name, *cells) in enumerate(columns, 1)
        }
        skipped = data.count(b"\n", 0, below[0].start)
        if below[0].number == header.number + 1:
            with contextlib.suppress(pl.exceptions.PolarsError):
                return pl.read_csv(
                    data, has_header=False, separator=separator, skip_lines=skipped, schema=schema
                )
    with contextlib.suppress(pl.exceptions.PolarsError):
        # The header is read as a row, since Polars takes the width from the first that it reads.
        rows = data[header.start :]
        return pl.read_csv(rows, has_header=False, separator=separator, infer_schema=False)[1:]
    return None


def _type_of(cells: list[str]) -> type[pl.DataType]:
    if all(map(_SMALL_COUNT.fullmatch, cells)):
        return pl.Int16
    return pl.Float64 if all(map(_DECIMAL.fullmatch, cells)) else pl.String


def _parse_row_by_row(
    path: str, data: bytes, separator: str, header: _Row, width: int
) -> pl.DataFrame:
    """Read what Polars refuses, such as spare separators, or else find the row at fault."""
    body: list[list[str | None]] = []
    try:
        for row in itertools.islice(_rows(data[header.start :], separator, strict=True), 1, None):
            if len(row.cells) > width:
                raise ValueError(
                    f"{path}, row {header.number + len(body) + 1}: {len(row.cells)} cells, "
                    f"but the header has {width}; put quotes round any cell with a {separator!r}"
                )
            body.append([cell or None for cell in row.cells] + [None] * (width - len(row.cells)))
    except csv.Error as error:
        raise ValueError(
            f"{path}, row {header.number + len(body) + 1}: the row is malformed ({error}); "
            "check that its quotes are closed"
        ) from None
    return pl.DataFrame(body, schema={str(i): pl.String for i in range(width)}, orient="row")
