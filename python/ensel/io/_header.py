"""Where a text file's header is, and what separates its cells."""

import itertools
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ensel.io._csv_syntax import Row, rows_of

_SEPARATORS = "\t;|,"  # A comma comes last, since it may be a decimal mark.
_START = 1 << 16  # The bytes within which a separator must appear.
_SAMPLE_ROWS = 50
_SAMPLE_CELLS = 20_000
_MIN_SAMPLE_ROWS = 8
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(e[+-]?\d+)?", re.IGNORECASE)


class Header(NamedTuple):
    separator: str
    row: Row
    above: list[Row]
    below: list[Row]  # The first few.
    lacks_first_name: bool  # R writes none over its rows' names.

    @property
    def names(self) -> list[str]:
        return [""] * self.lacks_first_name + self.row.cells

    @property
    def n_misfits(self) -> int:
        width = len(self.names)
        return sum(len(row.cells) != width for row in self.below)


def find_header(path: str, data: bytes, expected: Collection[str]) -> Header:
    """Choose the separator that gives the most regular table, with the highest header."""

    def rank(header: Header) -> tuple[bool, bool, int, int]:
        has_words = any(char.isalpha() for cell in header.row.cells for char in cell)
        return not has_words, len(header.names) == 1, header.n_misfits, header.row.number

    # Tabs are tried in any case, so that one column with decimal commas stays whole.
    marks = [
        mark for mark in _SEPARATORS if mark == "\t" or data.find(mark.encode(), 0, _START) >= 0
    ]
    headers = list(filter(None, (_header(data, mark, expected) for mark in marks)))
    if not headers:
        raise ValueError(f"{path} is empty; give a file with one row for each prediction")
    best = min(headers, key=rank)
    if len(best.names) == 1 and (spaced := _header(data, " ", expected)):
        has_numbers = all(any(map(_NUMBER.fullmatch, row.cells)) for row in spaced.below)
        if len(spaced.row.cells) > 1 and has_numbers and not spaced.n_misfits:
            best = spaced
    _check_names(path, best, expected)
    return best


def _header(data: bytes, separator: str, expected: Collection[str]) -> Header | None:
    sample: list[Row] = []
    for row in itertools.islice((r for r in rows_of(data, separator) if r.cells), _SAMPLE_ROWS):
        sample.append(row)
        if len(sample) >= _MIN_SAMPLE_ROWS and len(sample) * row.n_fields > _SAMPLE_CELLS:
            break
    if not sample:
        return None
    width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
    named = (i for i, row in enumerate(sample) if len(row.cells) > 1 and _names(row, expected))
    at = next(itertools.chain(named, (i for i, r in enumerate(sample) if len(r.cells) >= width)))
    if at and len(sample[at - 1].cells) == width - 1 and _is_data(sample[at:], expected):
        at -= 1
    below = sample[at + 1 :]
    return Header(
        separator, sample[at], sample[:at], below, _has_row_names(sample[at], below, separator)
    )


def _has_row_names(header: Row, below: list[Row], separator: str) -> bool:
    """Tell whether each row starts with a name of its own, which has no cell in the header."""
    if {row.n_fields for row in below} != {header.n_fields + 1}:
        return False
    full = [row.cells for row in below if len(row.cells) == row.n_fields]
    # A decimal comma without quotes makes one cell too many as well.
    may_be_split = separator == "," and all(
        last.isdigit() and whole.lstrip("-").isdigit() for *_, whole, last in full
    )
    return bool(full) and not may_be_split and len({row.cells[0] for row in below}) == len(below)


def _names(row: Row, expected: Collection[str]) -> bool:
    return any(cell.casefold() in expected for cell in row.cells)


def _is_data(rows: list[Row], expected: Collection[str]) -> bool:
    """Tell whether the first of these rows has its numbers where the next has, fractions too."""
    cells = rows[0].cells
    if all(map(_NUMBER.fullmatch, cells)):
        return cells != [str(i) for i in range(len(cells))]  # As pandas names an array's.
    if _names(rows[0], expected) or not any(map(_FRACTION.fullmatch, cells)):
        return False
    kinds = {tuple(bool(_NUMBER.fullmatch(cell)) for cell in row.cells[1:]) for row in rows[:2]}
    return len(kinds) == 1


def _check_names(path: str, header: Header, expected: Collection[str]) -> None:
    place = f"{path}, row {header.row.number}"
    if _is_data([header.row, *header.below], expected):
        raise ValueError(
            f"{place}: there are numbers where the header should be; "
            "add a row that names the columns"
        )
    name, count = Counter(filter(None, header.names)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{place}: {count} columns are named {name!r}; rename all but one")
