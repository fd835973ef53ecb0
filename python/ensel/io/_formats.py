"""Each kind of file, read as a table."""

import gzip
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel.io._delimited import Dialect, read_delimited
from ensel.io._table import Places, Table

PARQUET_SUFFIXES = (".parquet", ".pq")
_INDEX_NAME = re.compile(r"Unnamed: 0|__index_level_0__")


def read_table(path: str, dialect: Dialect) -> Table:
    """Read a file by its suffix. An index column that pandas named is given the name ""."""
    lower = path.lower()
    try:
        if lower.endswith((".npy", ".npz")):
            table = _read_arrays(path)
        elif lower.endswith(PARQUET_SUFFIXES):
            table = _read_parquet(path)
        else:
            with gzip.open(path) if lower.endswith(".gz") else open(path, "rb") as file:
                table = read_delimited(path, file.read(), dialect)
    except (
        EOFError,
        gzip.BadGzipFile,
        pl.exceptions.PolarsError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ValueError(f"{path} is damaged, or not what its suffix says ({error})") from None
    if not table.columns or len(table) == 0:
        raise ValueError(f"{path} has no rows; give a file with one row for each prediction")
    columns = {"" if _INDEX_NAME.fullmatch(name) else name: c for name, c in table.columns.items()}
    return replace(table, columns=columns, decimal=dialect.decimal)


def _read_parquet(path: str) -> Table:
    with open(path, "rb") as file:  # Polars would take a name as a pattern or an address.
        frame = pl.read_parquet(file)
        file.seek(0)
        columns = _range_index(pl.read_parquet_metadata(file).get("pandas"), len(frame))
    for column in frame:
        if isinstance(column.dtype, pl.List):
            column = column.list.to_array(len(column[0] if column[0] is not None else ()))
        if isinstance(column.dtype, pl.Array):
            columns.update(_split(path, column.name, column.to_numpy()))
        elif isinstance(column.dtype, pl.Categorical | pl.Enum):
            columns[column.name] = column.cast(pl.String)
        elif not column.dtype.is_nested():
            columns[column.name] = column
    return Table(columns, Places(path))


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


def _read_arrays(path: str) -> Table:
    with open(path, "rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except (ValueError, MemoryError) as error:
            raise ValueError(
                f"{path} is damaged, or holds Python objects, which are not safe to load; save "
                "numbers, or text with .astype(str)"
            ) from error
    arrays = {key: np.asarray(array) for key, array in arrays.items() if np.ndim(array) > 0}
    if len({len(array) for array in arrays.values()}) > 1:
        shapes = ", ".join(f"{key!r} {array.shape}" for key, array in arrays.items())
        raise ValueError(f"{path}: the arrays differ in their numbers of rows: {shapes}")
    columns: dict[str, pl.Series] = {}
    for key, array in arrays.items():
        columns.update(_split(path, key, array))
    if "" in columns:
        columns = {"values": columns[""]}
    return Table(columns, Places(path), is_array=True)


def _split(path: str, name: str, array: NDArray[Any]) -> Iterator[tuple[str, pl.Series]]:
    """Yield an array's columns, named by their indices."""
    if array.dtype.kind not in "biufSU" or array.ndim > 3:
        raise ValueError(
            f"{path} holds {array.dtype} of shape {array.shape}; give numbers of shape (rows,), "
            "(rows, classes), (rows, models) or (rows, models, classes)"
        )
    if array.ndim > 1 and array.shape[1] > max(len(array), 10_000):
        raise ValueError(f"{path} has the shape {array.shape}; transpose it, to put the rows first")
    if array.ndim == 1:
        kind = array.dtype.kind
        plain = float if kind == "f" else str if kind in "SU" else array.dtype.newbyteorder("=")
        yield name, pl.Series(array.astype(plain))
    elif array.shape[1] == 1:
        yield from _split(path, name, array[:, 0])
    else:
        for i in range(array.shape[1]):
            yield from _split(path, f"{name}_{i}" if name else str(i), array[:, i])
