"""Ids as they are typed, and as they are compared."""

import re
from collections.abc import Sequence

import polars as pl

from ensel.io._sheet import Sheet

_NO_ID = "fill it in, or name another id column with --id"
_BETWEEN_COLUMNS = "\x1f"
_DATE = r"\d{4}-\d\d-\d\d"


def typed_ids(sheet: Sheet, names: Sequence[str]) -> list[pl.Series]:
    """Return the id columns as text. One of several may have gaps, which R writes as NA."""
    if len(names) == 1:
        return [sheet.text(names[0], _NO_ID)]
    return [sheet.readable(name).cast(pl.String).fill_null("NA") for name in names]


def keys_of(sheet: Sheet, names: Sequence[str]) -> pl.Series:
    """Return one text for each row, which is the same in any file that has the row."""
    key, *rest = map(_one_spelling, typed_ids(sheet, names))
    for column in rest:
        key = key + _BETWEEN_COLUMNS + column
    return key


def shown_id(sheet: Sheet, names: Sequence[str], row: int) -> str:
    cells = tuple(str(sheet.columns[name][row : row + 1].cast(pl.String)[0]) for name in names)
    return repr(cells[0] if len(cells) == 1 else cells)


def paired(ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the columns by which two sheets are matched: by name, or else in order."""
    named = {name.casefold(): name for name in theirs}
    shared = [name for name in ours if name.casefold() in named]
    if len(shared) == len(ours) or (shared and len(ours) != len(theirs)):
        return shared, [named[name.casefold()] for name in shared]
    if len(ours) != len(theirs):
        return [ours[0]], [theirs[0]]
    spare = (name for name in theirs if name.casefold() not in map(str.casefold, shared))
    return list(ours), [named.get(name.casefold()) or next(spare) for name in ours]


def _one_spelling(ids: pl.Series) -> pl.Series:
    """Write a moment alike whatever its time unit or zone, and a midnight as its date."""
    if not re.match(_DATE, ids[0]) or (ids.str.len_bytes() <= len("2000-01-01")).all():
        return ids
    ids = ids.str.replace(f"^({_DATE})T", "$1 ")
    zoned = ids.str.to_datetime("%F %T%.f%#z", strict=False, time_unit="ns", time_zone="UTC")
    ids = zoned.dt.to_string("%F %T%.9fZ").zip_with(zoned.is_not_null(), ids)
    ids = ids.str.replace(rf"^({_DATE} \d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)$", "$1$2")
    return ids.str.replace(rf"^({_DATE})(?: 00:00(?::00)?|( \d\d:\d\d):00)$", "$1$2")
