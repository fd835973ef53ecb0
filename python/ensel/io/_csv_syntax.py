"""Rows, cells and quotes as people write them, which is more loosely than Polars allows."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Row(NamedTuple):
    number: int  # As in a spreadsheet: from 1, counting empty rows.
    start: int  # The offset of its first byte.
    cells: list[str]  # Without the empty ones at the end.
    n_fields: int  # With those.
    is_malformed: bool  # Whether a cell opens a quote, and does not end by closing it.


def rows_of(data: bytes, separator: str) -> Iterator[Row]:
    """Yield the rows, slowly: this serves to find the header, or a fault."""
    cell, at, number = _cell(separator), 0, 0
    while at < len(data):
        cells: list[str] = []
        start, is_malformed, end = at, False, b""
        while not cells or end == separator.encode():
            found = cell.match(data, at)
            assert found is not None
            at, end = found.end(), found["end"]
            is_malformed |= _is_malformed(found)
            text = (
                found["bare"] if found["quoted"] is None else found["quoted"].replace(b'""', b'"')
            )
            cells.append(text.decode().strip())
        number, n_fields = number + 1, len(cells)
        while cells and not cells[-1]:
            cells.pop()
        yield Row(number, start, cells, n_fields, is_malformed)


def with_strict_quotes(data: bytes, separator: str) -> bytes | None:
    """Drop the spaces round quoted cells, and quote those such as 5". None if one is malformed."""
    mark = re.escape(separator.encode())
    strict = re.compile(
        rb'(?:[^"]*+(?<![^%b\n])"(?:[^"]*+"")*+[^"]*+"(?![^%b\r\n]))*+' % (mark, mark)
    )
    cell, pieces, at = _cell(separator), [], 0
    while (quote := data.find(b'"', _end_of(strict, data, at))) >= 0:
        start = max(data.rfind(end, at, quote) for end in (separator.encode(), b"\n")) + 1
        found = cell.match(data, max(start, at))
        assert found is not None
        if _is_malformed(found):
            return None
        text = found["bare"].replace(b'"', b'""') if found["quoted"] is None else found["quoted"]
        pieces += [data[at : found.start()], b'"', text, b'"', found["end"]]
        at = found.end()
    return b"".join([*pieces, data[at:]]) if pieces else data


def _end_of(pattern: re.Pattern[bytes], data: bytes, at: int) -> int:
    found = pattern.match(data, at) if data.find(b'"', at) >= 0 else None
    return at if found is None else found.end()


def _cell(separator: str) -> re.Pattern[bytes]:
    mark = re.escape(separator.encode())
    space = b"" if separator == " " else b" *+"
    quoted = rb'%b"(?P<quoted>(?:[^"]*+"")*+[^"]*+)"%b\r?' % (space, space)
    return re.compile(rb"(?:%b|(?P<bare>[^%b\n]*+))(?P<end>%b|\n|\Z)" % (quoted, mark, mark))


def _is_malformed(cell: re.Match[bytes]) -> bool:
    return cell["bare"] is not None and cell["bare"].lstrip(b" ").startswith(b'"')
