"""A file's cells, and where a user would look for each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel._pickles import stored

Positions = NDArray[np.integer[Any]]


@stored("ensel.io.Places")
@dataclass(frozen=True)
class Places:
    """The number that each of a table's rows has in its file."""

    path: str
    first: int = 1
    positions: Positions | None = None  # In the file, if rows were dropped or moved.

    def take(self, rows: Positions) -> Self:
        return replace(self, positions=rows if self.positions is None else self.positions[rows])

    def number(self, row: int) -> int:
        return self.first + int(row if self.positions is None else self.positions[row])

    def __getitem__(self, row: int) -> str:
        return f"{self.path}, row {self.number(row)}"


@dataclass(frozen=True)
class Table:
    """Named columns. Text stays as typed until a column's part is known."""

    columns: dict[str, pl.Series]
    places: Places
    decimal: str | None = None  # The decimal mark, if the user gave one.
    separator: str | None = None
    model: str = ""  # Of these rows, if they are part of a long table.
    is_array: bool = False  # An array has no header, so no id is expected of it.

    @property
    def path(self) -> str:
        return self.places.path

    @property
    def title(self) -> str:
        return f"{self.path} (model {self.model!r})" if self.model else self.path

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, rows: Positions) -> Self:
        columns = {name: column.gather(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, places=self.places.take(rows))

    def filled(self, name: str, remedy: str = "fill it in, or remove the row") -> pl.Series:
        """Return a column that has no empty cell."""
        column = self.columns[name]
        if column.null_count():
            place = self.places[first_true(column.is_null())]
            raise ValueError(f"{place}: column {name!r} is empty; {remedy}")
        return column

    def text(self, name: str, remedy: str) -> pl.Series:
        return self.filled(name, remedy).cast(pl.String)


def first_true(mask: Any) -> int:
    return int(np.argmax(np.asarray(mask)))


def listing(names: Iterable[Any], limit: int = 8) -> str:
    """Quote the first few names, for a message."""
    listed = list(names)
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(map(repr, listed[:limit])) + more
