"""Where a user would look for a row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ensel._pickles import stored

Positions = NDArray[np.integer[Any]]
ABSENT = -1  # The position of a row that a file lacks.


@stored("ensel.io.Places")
@dataclass(frozen=True)
class Places:
    """The number that each of a sheet's rows has in its file."""

    path: str
    first: int = 1
    positions: Positions | None = None  # In the file, if rows were dropped or moved.
    paths: NDArray[np.object_] | None = None  # Each row's own, if they are from several files.

    @classmethod
    def joined(cls, runs: Sequence[tuple["Places", int]]) -> Self:
        """Return the places of several runs of rows, each with its length, end to end."""
        numbers = [
            p.first + (np.arange(n) if p.positions is None else p.positions) for p, n in runs
        ]
        paths = [np.full(n, p.path, object) if p.paths is None else p.paths for p, n in runs]
        return cls(runs[0][0].path, 0, np.concatenate(numbers), np.concatenate(paths))

    def take(self, rows: Positions) -> Self:
        if self.positions is None:
            return replace(self, positions=rows)
        positions = np.where(rows == ABSENT, ABSENT, self.positions[rows])
        paths = None if self.paths is None else self.paths[rows]
        return replace(self, positions=positions, paths=paths)

    def has(self, row: int) -> bool:
        return self.positions is None or bool(self.positions[row] != ABSENT)

    def number(self, row: int) -> int:
        return self.first + int(row if self.positions is None else self.positions[row])

    def __getitem__(self, row: int) -> str:
        if not self.has(row):
            return self.path
        return f"{self.path if self.paths is None else self.paths[row]}, row {self.number(row)}"


def padded(rows: Positions, n_before: int) -> Positions:
    """Return these rows of something that ended before the later ones were known."""
    return np.where(rows < n_before, rows, ABSENT)


def first_true(mask: Any) -> int:
    return int(np.argmax(np.asarray(mask)))
