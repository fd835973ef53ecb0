"""Raw rows as the float32 matrix that a student reads."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.labels import is_missing
from ensel._pickles import stored
from ensel._tables import Columns, read_columns
from ensel.compress._coding import category_columns, levels_of

Matrix = NDArray[np.float32]

_MAX_LEVELS = 128
_MAX_OFFSET = 1000  # In spans of the column.


@stored("ensel.compress.Features")
class Features:
    """The numbers, then a flag for each that can be missing, then a flag for each common level.

    A missing number stands at its column's mean. A missing, rare or new level raises no flag.
    """

    def __init__(
        self, rows: Columns, categorical: Iterable[Hashable] | None, standardise: bool
    ) -> None:
        self._names, self._n_columns = rows.names, rows.n_columns
        categories = category_columns(rows, categorical)
        self._numeric = [column for column in range(rows.n_columns) if column not in categories]
        numbers = np.ma.masked_invalid(rows.numbers(self._numeric))
        gaps = np.ma.getmaskarray(numbers)
        self._gappy = np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0))
        self._means = np.ma.filled(numbers.mean(axis=0), 0.0)
        span = np.ma.filled(numbers.max(axis=0) - numbers.min(axis=0), 0.0)
        # A tree's cuts stay in the user's units, unless an offset would use up float32's digits.
        is_far = (span > 0) & (np.abs(self._means) > _MAX_OFFSET * span)
        self._origins = np.where(is_far, self._means.round(), 0)
        self._scales = None
        if standardise:
            self._origins = self._means
            # Dividing a rare 0/1 flag by its deviation would make it huge.
            spread = np.ma.filled(numbers.std(axis=0), 0.0)
            is_flag = np.array(
                [len(np.unique(cells.compressed())) <= 2 for cells in numbers.T], bool
            )
            self._scales = 1 / np.where(span == 0, np.inf, np.where(is_flag, span, spread))

        self._width = len(self._numeric) + len(self._gappy)
        self._levels: dict[int, dict[Any, int]] = {}
        for column in categories:
            counts = Counter(cell for cell in levels_of(rows, column) if not is_missing(cell))
            common = [level for level, _ in counts.most_common(_MAX_LEVELS)]
            self._levels[column] = {level: self._width + i for i, level in enumerate(common)}
            self._width += len(common)
        if self._width == 0:
            raise ValueError(f"every cell of {rows.argument} is missing")

    def names(self) -> list[str]:
        """Return a name for each feature."""
        columns = self._names or [f"x{column}" for column in range(self._n_columns)]
        numeric = [str(columns[column]) for column in self._numeric]
        flags = [f"{numeric[place]} is missing" for place in self._gappy]
        for place in np.flatnonzero(self._origins) if self._scales is None else ():
            numeric[place] += f" {-self._origins[place]:+.0f}"
        levels = [
            f"{columns[j]} is {level}" for j, found in self._levels.items() for level in found
        ]
        return numeric + flags + levels

    def read(self, argument: str, X: Any) -> Columns:
        """Return rows with the expected columns, which a frame gives by name."""
        return read_columns(argument, X).matching(self._names, self._n_columns)

    def encode(self, rows: Columns) -> Matrix:
        """Return the features of rows from `read`."""
        numbers = rows.numbers(self._numeric)
        missing = np.isnan(numbers)
        if missing.any():
            np.copyto(numbers, self._means, where=missing)
        numbers -= self._origins
        if self._scales is not None:
            numbers *= self._scales
        # Larger values would overflow float32 on their way through a net.
        numbers.clip(-1e30, 1e30, out=numbers)
        if self._width == len(self._numeric):
            return numbers.astype(np.float32)

        matrix = np.zeros((rows.n_rows, self._width), np.float32)
        n_numeric = len(self._numeric)
        matrix[:, :n_numeric] = numbers
        matrix[:, n_numeric : n_numeric + len(self._gappy)] = missing[:, self._gappy]
        for column, levels in self._levels.items():
            flags = np.fromiter(map(levels.get, levels_of(rows, column), repeat(-1)), np.intp)
            known = np.flatnonzero(flags >= 0)
            matrix[known, flags[known]] = 1
        return matrix
