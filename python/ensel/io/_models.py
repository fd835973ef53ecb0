"""One model's predictions, in the common order of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensel._inputs.arguments import Floats
from ensel.io._ledger import Page
from ensel.io._names import Name
from ensel.io._places import ABSENT, Places, Positions, padded
from ensel.io._sheet import Sheet


@dataclass(frozen=True, kw_only=True)
class Model:
    name: Name
    values: Floats  # NaN where it has no prediction.
    places: Places
    page: Page
    columns: Sequence[str]
    is_one_of_many: bool  # Whether it was taken just for being a column of a wide table.
    levels: Sequence[float] = ()  # Of its columns, if it came from a row for each quantile.
    cells: Sheet | None = None  # Kept only if it has gaps, to quote them.

    def take(self, rows: Positions | None) -> Self:
        """Return these rows. Those that the model lacks, or that came after it, are gaps."""
        if rows is None:
            return self
        rows = padded(rows, len(self.values)) if rows.max() >= len(self.values) else rows
        values = self.values[rows]
        if rows.min() == ABSENT:
            values[rows == ABSENT] = np.nan
        cells = None if self.cells is None else self.cells.take(rows)
        return replace(self, values=values, places=self.places.take(rows), cells=cells)

    def at_levels(self, levels: Sequence[float]) -> Self:
        """Return a column for each of these levels, or a vector for one."""
        if not self.levels:
            return self
        values = np.full((len(self.values), len(levels)), np.nan)
        values[:, [levels.index(level) for level in self.levels]] = self.values
        return replace(self, values=values[:, 0] if len(levels) == 1 else values, levels=levels)
