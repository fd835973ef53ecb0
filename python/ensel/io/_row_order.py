"""One order of rows, and where each is in another table."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel.io._table import Positions, Table, first_true

_NO_ID = "fill it in, or name another id column with --id"


class RowOrder:
    """The rows of one table, which every other must have too."""

    def __init__(self, table: Table, id_name: str | None) -> None:
        self.id_name = id_name
        self.ids = None if id_name is None else table.text(id_name, _NO_ID)
        self.places, self.title = table.places, table.title
        self.n_rows = len(table)
        if self.ids is not None:
            self._hashes = self.ids.hash().to_numpy()
            self._by_hash, self._has_ties = _in_hash_order(self._hashes)
            if self._has_ties and self.ids.n_unique() < self.n_rows:
                raise _repeated(table, self.ids)

    def rows_of(
        self, table: Table, id_name: str | None, *, may_have_more: bool = False
    ) -> Positions | None:
        """Return the table's row for each of these rows, or None if they are in order."""
        if self.ids is None or id_name is None:
            if len(table) != self.n_rows:
                raise ValueError(
                    f"{table.title} has {len(table):,} rows, but {self.title} has "
                    f"{self.n_rows:,}; without ids (--id), files must hold the same rows in order"
                )
            return None
        ids = table.text(id_name, _NO_ID)
        if ids.head(100).equals(self.ids.head(100)) and ids.equals(self.ids):
            return None
        order = np.full(self.n_rows, -1, np.int32)
        if len(ids) == self.n_rows and not self._has_ties:
            # Equal sets of ids sort alike by hash, which is far quicker than looking each one up.
            # A wrong id would pass only by sharing all 64 bits with the one that it replaces.
            hashes = ids.hash().to_numpy()
            order[self._by_hash] = _in_hash_order(hashes)[0]
            if np.array_equal(hashes.take(order), self._hashes):
                return order
            order.fill(-1)
        found = ids.cast(pl.Enum(self.ids), strict=False).to_physical()
        rows = np.arange(len(ids), dtype=np.int32)
        if found.null_count():
            if not may_have_more:
                row = first_true(found.is_null())
                raise ValueError(
                    f"{table.places[row]}: id {ids[row]!r} is not in {self.title}, whose "
                    f"first id is {self.ids[0]!r}; ids must be typed alike in every file, and "
                    "--id names their column"
                )
            rows, found = rows[found.is_not_null().to_numpy()], found.drop_nulls()
        order[found.to_numpy()] = rows
        n_found = np.count_nonzero(order >= 0)
        if n_found < len(rows):
            raise _repeated(table, ids)
        if n_found < self.n_rows:
            row = first_true(order < 0)
            raise ValueError(
                f"{table.title} lacks id {self.ids[row]!r}, which is in {self.places[row]} "
                f"({self.n_rows - n_found:,} missing in all); every model must predict every "
                "row, and --id names the id column"
            )
        return order


def _in_hash_order(hashes: NDArray[np.uint64]) -> tuple[Positions, bool]:
    """Return the rows sorted by their ids' hashes, and whether any two hashes are equal."""
    # The row's number rides in the low bits, since sorting values is quicker than argsort.
    low_bits = np.uint64(2 ** len(hashes).bit_length() - 1)
    keys = (hashes & ~low_bits) | np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    rows = (keys & low_bits).astype(np.int32)
    ties = np.flatnonzero((keys[1:] ^ keys[:-1]) <= low_bits)
    tied = np.union1d(ties, ties + 1)
    rows[tied] = rows[tied][np.argsort(hashes[rows[tied]])]
    return rows, len(np.unique(hashes[rows[tied]])) < len(tied)


def _repeated(table: Table, ids: pl.Series) -> ValueError:
    row = first_true(~ids.is_first_distinct())
    first = table.places.number(first_true(ids == ids[row]))
    return ValueError(
        f"{table.places[row]}: id {ids[row]!r} is also in row {first}; remove one, name another "
        "id column with --id, or, in a table of several models, name their column with --model"
    )
