"""Each kind of file, compressed or not, read as a sheet."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from ensel._output.extras import require
from ensel.io._arrays import read_arrays
from ensel.io._decoding import NotTextError, as_utf8
from ensel.io._delimited import read_delimited
from ensel.io._frames import read_frame, read_parquet, workbook_as_csv
from ensel.io._ledger import Page, listing
from ensel.io._request import Request
from ensel.io._sheet import Sheet
from ensel.io._stray_rows import without_stray_rows
from ensel.io._suffixes import ARRAYS, ARROW, JSON_LINES, PACKED, PARQUET, UNSUPPORTED, WORKBOOKS

_SUPPORTED = (
    "CSV or TSV, Parquet, Feather or Arrow, JSON Lines (.jsonl), .xlsx, .npy or .npz, with that "
    "suffix, and compressed only as .gz, .bz2, .xz, .zst or .zip"
)
_INDEX_NAME = re.compile(r"Unnamed: 0|__index_level_0__")
_DAMAGE = (
    EOFError,
    OSError,  # The bytes are in memory by then.
    lzma.LZMAError,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    zipfile.BadZipFile,
    zlib.error,
)


def read_sheet(path: str, request: Request, page: Page) -> Sheet:
    """Read a file by its suffix. An index column that pandas named is given the name ""."""
    with open(path, "rb") as file:  # Polars would take a name as a pattern or an address.
        data = file.read()
    try:
        sheet = _read(path, *_unpacked(path, data), request, page)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{path} is damaged, or not what its suffix says ({cause})") from None
    except NotTextError:
        raise ValueError(
            f"{path} is in an unsupported format; give {_SUPPORTED}; or, if it is text, name its "
            "encoding with --encoding, such as utf-16-le or shift_jis"
        ) from None
    if not sheet.columns or len(sheet) == 0:
        raise ValueError(f"{path} has no rows; give a file with one row for each prediction")
    columns = {"" if _INDEX_NAME.fullmatch(name) else name: c for name, c in sheet.columns.items()}
    sheet = replace(sheet, columns=columns, decimal=request.decimal)
    return sheet if sheet.is_array else without_stray_rows(sheet, request.wishes.may_be_id)


def _read(path: str, name: str, data: bytes, request: Request, page: Page) -> Sheet:
    if name.endswith(UNSUPPORTED):
        suffix = os.path.splitext(name)[1]
        raise ValueError(f"{path}: the format {suffix} is unsupported; give {_SUPPORTED}")
    if name.endswith(ARRAYS):
        return read_arrays(path, data, request, page)
    if name.endswith(PARQUET):
        return read_parquet(path, data, page)
    if name.endswith(ARROW):
        read = pl.read_ipc_stream if data.startswith(b"\xff" * 4) else pl.read_ipc
        return read_frame(path, read(io.BytesIO(data)), page)
    if name.endswith(WORKBOOKS):
        require("fastexcel", "files")
        return read_delimited(path, workbook_as_csv(data, page), request.wishes.header_names, page)
    data = as_utf8(path, data, request.encoding, page)
    if name.endswith(JSON_LINES):
        try:
            return read_frame(path, pl.read_ndjson(data, infer_schema_length=None), page)
        except pl.exceptions.PolarsError as error:
            raise OSError(f"each line must be one JSON object: {error}") from error
    return read_delimited(path, data, request.wishes.header_names, page)


def _unpacked(path: str, data: bytes) -> tuple[str, bytes]:
    """Return a file's name in lower case and its bytes, both as they were before compression."""
    name, suffix = os.path.splitext(path.lower())
    if suffix not in PACKED:
        return name + suffix, data
    if data.startswith(b"PAR1"):  # pandas' manual calls one "df.parquet.gzip" for its inner codec.
        return name + PARQUET[0], data
    if suffix != ".zip":
        return name, _DECOMPRESSORS[suffix](data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise ValueError(f"{path} must hold one file, but has [{listing(names)}]; unpack it")
        try:
            return names[0].lower(), archive.read(names[0])
        except RuntimeError as error:  # It has a password, or a rare method of compression.
            raise ValueError(f"{path}: {error}; unpack it") from None


def _zstd_text(data: bytes) -> bytes:
    """Python has no Zstandard before 3.14, but Polars reads lines of text through it."""
    lines = pl.read_csv(data, has_header=False, separator="\0", quote_char=None, infer_schema=False)
    return lines.write_csv(include_header=False, quote_style="never").encode()


_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".gzip": gzip.decompress,
    ".bz2": lambda data: bz2.BZ2File(io.BytesIO(data)).read(),
    ".xz": lzma.decompress,
    ".zst": _zstd_text,
}
