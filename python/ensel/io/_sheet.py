"""A file's cells, in named columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from ensel.io._ledger import Page
from ensel.io._places import ABSENT, Places, Positions, first_true


@dataclass(frozen=True)
class Sheet:
    """Named columns. Text stays as typed until a column's part is known."""

    columns: dict[str, pl.Series]
    places: Places
    page: Page  # Where whatever becomes of these columns and rows is entered.
    decimal: str | None = None  # The decimal mark, if the user gave one.
    separator: str | None = None
    model: str = ""  # Of these rows, if they are part of a long table.
    is_array: bool = False  # An array has no header, so no id is expected of it.
    unreadable: Mapping[str, str] = field(default_factory=dict)  # The types of emptied columns.

    @property
    def path(self) -> str:
        return self.places.path

    @property
    def title(self) -> str:
        return f"{self.path} (model {self.model!r})" if self.model else self.path

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def only(self, names: Iterable[str]) -> Self:
        return replace(self, columns={name: self.columns[name] for name in names})

    def take(self, rows: Positions | None) -> Self:
        """Return these rows, or all of them for None. An absent row has empty cells."""
        if rows is None:
            return self
        index = pl.Series(rows)
        if len(rows) and rows.min() == ABSENT:
            index = index.set(index == ABSENT, None)
        columns = {name: column.gather(index) for name, column in self.columns.items()}
        return replace(self, columns=columns, places=self.places.take(rows))

    def readable(self, name: str) -> pl.Series:
        """Return a column, unless its type was one that ensel does not read."""
        if name in self.unreadable:
            raise ValueError(
                f"{self.path}: column {name!r} is of the type {self.unreadable[name]}, which "
                "cannot be read; save it as text, in pandas with .astype(str)"
            )
        return self.columns[name]

    def filled(self, name: str, remedy: str = "fill it in, or remove the row") -> pl.Series:
        """Return a column that has no empty cell."""
        column = self.readable(name)
        if column.null_count():
            place = self.places[first_true(column.is_null())]
            raise ValueError(f"{place}: column {name!r} is empty; {remedy}")
        return column

    def text(self, name: str, remedy: str) -> pl.Series:
        return self.filled(name, remedy).cast(pl.String)


def stacked(sheets: Sequence[Sheet]) -> Sheet:
    """Return sheets that have the same columns, one under another."""
    columns = {}
    for name in sheets[0].columns:
        runs = [sheet.columns[name] for sheet in sheets]
        is_mixed = len({run.dtype for run in runs}) > 1
        columns[name] = pl.concat([run.cast(pl.String) if is_mixed else run for run in runs])
    places = Places.joined([(sheet.places, len(sheet)) for sheet in sheets])
    return replace(sheets[0], columns=columns, places=places)
