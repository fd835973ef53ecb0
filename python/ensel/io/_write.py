"""Columns written as a file, whole or not at all."""

import gzip
import io
import os
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ensel._output.atomic_write import atomic_write
from ensel._output.warnings import warn
from ensel.io._places import first_true
from ensel.io._suffixes import PARQUET

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


def write(
    file: str | os.PathLike[str] | BinaryIO,
    columns: Mapping[str, ArrayLike],
    *,
    escape_formulas: bool = False,
) -> None:
    """Write columns as CSV, TSV or Parquet. A file is replaced whole or not at all.

    Parameters
    ----------
    file : path or binary stream
        Its suffix gives the format: .csv, .tsv or .txt, with .gz or not, or .parquet. A stream
        gets CSV. Text is UTF-8, and numbers read back exactly.
    columns : dict of str to array
        The columns in order, of one length.
    escape_formulas : bool, default False
        Put an apostrophe before text that a spreadsheet would run as a formula. By default such
        text is written as it is, so that ids still match, with a warning.

    Examples
    --------
    >>> import io
    >>> write(stream := io.BytesIO(), {"id": ["007"], "prediction": [0.5]})
    >>> stream.getvalue()
    b'id,prediction\\n007,0.5\\n'
    """
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    shapes = {name: array.shape for name, array in arrays.items()}
    if [len(shape) for shape in set(shapes.values())] != [1]:
        raise ValueError(f"columns must be vectors of one length; got the shapes {shapes}")
    frame = pl.DataFrame({name: _as_series(array) for name, array in arrays.items()})
    if not isinstance(file, str | os.PathLike):
        # Through Python, so that a closed pipe is a BrokenPipeError.
        for i, rows in enumerate(_for_spreadsheets(frame, escape_formulas).iter_slices()):
            file.write(rows.write_csv(include_header=i == 0).encode())
        return
    name = os.fsdecode(file).lower()
    plain_name = name.removesuffix(".gz")
    if name.endswith(PARQUET):
        if escape_formulas:
            raise ValueError("--escape-formulas does not apply to Parquet; leave it out")
        frame.write_parquet(packed := io.BytesIO())  # Polars would hide a full disk's OSError.
        with atomic_write(file) as stream:
            stream.write(packed.getbuffer())
        return
    if not plain_name.endswith(_TEXT_SUFFIXES):
        raise ValueError(f"{os.fsdecode(file)}: the name must end in .csv, .tsv, .txt or .parquet")
    separator = "\t" if plain_name.endswith(".tsv") else ","
    data = _for_spreadsheets(frame, escape_formulas).write_csv(separator=separator).encode()
    with atomic_write(file) as stream:
        stream.write(data if name == plain_name else gzip.compress(data, 6, mtime=0))


def _as_series(array: Any) -> pl.Series:
    return pl.Series(array.tolist() if array.dtype.kind == "O" else array)


def _for_spreadsheets(frame: pl.DataFrame, escape: bool) -> pl.DataFrame:
    """Widen the floats, and escape the cells that would run as formulas or else warn of them."""

    def treat(cells: pl.Series, is_header: bool) -> pl.Series:
        if cells.dtype != pl.String:
            return cells
        is_formula = cells.str.contains(_FORMULA) & ~cells.str.contains(_SIGNED_NUMBER)
        if escape:
            return ("'" + cells).zip_with(is_formula, cells)
        if is_formula.any():
            row = first_true(is_formula)
            warn(
                f"{cells[row]!r}, in row {1 if is_header else row + 2} of the output, "
                "is written as typed, but a spreadsheet would run it as a formula; to open the "
                "file in one, use --escape-formulas"
            )
        return cells

    # A float32's shortest digits would read back as another float64.
    frame = frame.select(c.cast(pl.Float64) if c.dtype.is_float() else c for c in frame)
    names = treat(pl.Series(frame.columns), True)
    return pl.DataFrame(
        {name: treat(cells, False) for name, cells in zip(names, frame, strict=True)}
    )
