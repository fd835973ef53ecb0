"""Formats whose cells have types, which Polars reads: Parquet, Arrow, JSON Lines and Excel."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from ensel.io._arrays import split
from ensel.io._ledger import Page, listing
from ensel.io._places import Places
from ensel.io._sheet import Sheet

_UUID_BYTES = 16


def read_parquet(path: str, data: bytes, page: Page) -> Sheet:
    frame = pl.read_parquet(data)
    index = _range_index(pl.read_parquet_metadata(data).get("pandas"), len(frame))
    sheet = read_frame(path, frame, page)
    return replace(sheet, columns=index | sheet.columns)


def read_frame(path: str, frame: pl.DataFrame, page: Page) -> Sheet:
    """Turn each column into one or several of numbers, dates, bools or text."""
    columns, unreadable = {}, {}
    for column in frame:
        for name, plain in _plain_columns(path, column.name, column):
            if plain is None:
                unreadable[name] = str(column.dtype)
            columns[name] = (
                pl.Series([None] * len(frame), dtype=pl.String) if plain is None else plain
            )
    return Sheet(columns, Places(path), page, unreadable=unreadable)


def _plain_columns(
    path: str, name: str, column: pl.Series
) -> Iterator[tuple[str, pl.Series | None]]:
    """Yield None for a column that has no plain form."""
    if isinstance(column.dtype, pl.List) and len(lengths := column.list.len().drop_nulls()):
        column = (
            column.list.to_array(lengths[0]) if lengths.n_unique() == 1 and lengths[0] else column
        )
    dtype = column.dtype
    if isinstance(dtype, pl.Array) and (array := column.to_numpy()).dtype.kind in "biuf":
        yield from split(path, name, array)
    elif isinstance(dtype, pl.Struct):
        for inner in column.struct.unnest():
            yield from _plain_columns(path, f"{name}_{inner.name}", inner)
    elif isinstance(dtype, pl.Categorical | pl.Enum | pl.Null):
        yield name, column.cast(pl.String)
    elif isinstance(dtype, pl.Duration):
        yield name, column.dt.to_string("iso")
    elif isinstance(dtype, pl.Binary):
        yield name, _bytes_as_text(column)
    else:
        is_plain = dtype.is_numeric() or dtype.is_temporal() or dtype in (pl.String, pl.Boolean)
        yield name, column if is_plain else None


def _bytes_as_text(column: pl.Series) -> pl.Series | None:
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        if not (column.bin.size() == _UUID_BYTES).all():
            return None
    return column.bin.encode("hex").str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")


def _range_index(description: str | None, n_rows: int) -> dict[str, pl.Series]:
    """Return an index of evenly spaced ids, which pandas describes but does not store."""
    try:
        (index,) = json.loads(description or "")["index_columns"]
        ids = range(index["start"], index["stop"], index["step"])
        name = str(index["name"] or "")
    except (ValueError, KeyError, TypeError):
        return {}
    if len(ids) != n_rows or (not name and ids == range(n_rows)):  # Every frame has that one.
        return {}
    return {name: pl.Series(np.arange(ids.start, ids.stop, ids.step))}


def workbook_as_csv(data: bytes, page: Page) -> bytes:
    """Return the first sheet that has a table, as text: it may have a title and totals too."""
    import fastexcel  # It is slow to load, which other formats are spared.

    def cells_as(dtype: str) -> dict[str, pl.DataFrame]:
        sheets = pl.read_excel(
            data,
            sheet_id=0,
            has_header=False,
            drop_empty_rows=False,
            drop_empty_cols=False,
            raise_if_empty=False,
            read_options={"dtypes": dtype, "skip_rows": 0},
        )
        return {name: cells for name, cells in sheets.items() if len(cells)}

    try:
        texts, numbers = cells_as("string"), cells_as("float")
    except fastexcel.FastExcelError as error:
        raise OSError(str(error)) from error
    if not texts:
        return b""
    first = next((name for name, cells in texts.items() if min(cells.shape) > 1), next(iter(texts)))
    if others := [name for name in texts if name != first]:
        page.note(
            f"only the sheet {first!r} is read, and not {listing(others)}",
            "to read another, save it as a file of its own",
        )
    columns = []
    for text, number in zip(texts[first], numbers[first], strict=True):
        number = number.cast(pl.Float64)
        is_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        exact = number.cast(pl.String).zip_with(is_rounded, text)  # Text has nine places at most.
        columns.append(exact.str.replace(r"^([\d-]{10}) 00:00:00$", "$1").alias(text.name))
    return pl.DataFrame(columns).write_csv(include_header=False, separator="\t").encode()
