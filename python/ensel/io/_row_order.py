"""One order of rows, and where each is in another sheet."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel.io._ids import keys_of, paired, shown_id
from ensel.io._ledger import listing
from ensel.io._places import ABSENT, Positions, first_true
from ensel.io._sheet import Sheet, stacked

_GAPS = "or, if some models lack some rows, use --on-invalid fill"


class RowOrder:
    """The rows of one sheet, which the others are to have too."""

    def __init__(self, sheet: Sheet, names: Sequence[str]) -> None:
        self.names, self.n_rows = names, len(sheet)
        self.sheet = sheet.only(names)
        self._keys = keys_of(sheet, names) if names else None
        if self._keys is not None:
            self._hashes = self._keys.hash().to_numpy()
            self._by_hash, self._has_ties = _in_hash_order(self._hashes)
            if self._has_ties and self._keys.n_unique() < self.n_rows:
                raise repeated_id(sheet, names)

    def rows_of(
        self, sheet: Sheet, names: Sequence[str], *, is_lookup: bool = False, may_lack: bool = False
    ) -> Positions | None:
        """Return the sheet's row for each of these rows, or None if they are in order.

        A sheet in which they are only looked up may have more rows, and fewer id columns.
        """
        if self._keys is None or not names:
            if len(sheet) != self.n_rows:
                raise ValueError(
                    f"{sheet.title} has {len(sheet):,} rows, but {self.sheet.title} has "
                    f"{self.n_rows:,}; without ids (--id), files must hold the same rows in order"
                )
            return None
        ours, theirs = self._keys_beside(sheet, names, is_lookup)
        if theirs.head(100).equals(ours.head(100)) and theirs.equals(ours):
            return None
        if ours is self._keys and len(theirs) == self.n_rows and not self._has_ties:
            # Equal sets of ids sort alike by hash, which is far quicker than looking each one up.
            # A wrong id would pass only by sharing all 64 bits with the one that it replaces.
            hashes, order = theirs.hash().to_numpy(), np.empty(self.n_rows, np.int32)
            order[self._by_hash] = _in_hash_order(hashes)[0]
            if np.array_equal(hashes.take(order), self._hashes):
                return order

        is_known = theirs.is_in(ours.implode())
        if not is_known.any() or not (is_lookup or is_known.all()):
            raise self._unknown(sheet, names, ~is_known)
        known, positions = theirs.filter(is_known), is_known.arg_true().to_numpy().astype(np.int32)
        if known.n_unique() < len(known):
            raise repeated_id(sheet.take(positions), paired(self.names, names)[1])
        found = ours.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int32)
        if found.null_count() and not may_lack:
            row = first_true(found.is_null())
            raise ValueError(
                f"{sheet.title} lacks id {shown_id(self.sheet, self.names, row)}, which is in "
                f"{self.sheet.places[row]} ({found.null_count():,} of {self.n_rows:,} are "
                f"missing); check that --id names the id column, {_GAPS}"
            )
        return np.append(positions, ABSENT).take(found.fill_null(ABSENT).to_numpy())

    def with_rows_of(self, sheet: Sheet, names: Sequence[str]) -> "RowOrder":
        """Return this order, followed by any rows that only the sheet has."""
        if self._keys is None or len(names) < len(self.names):
            return self
        ours, theirs = self._keys_beside(sheet, names, False)
        is_new = ~theirs.is_in(ours.implode())
        if not is_new.any() or ours is not self._keys:
            return self
        new = sheet.only(paired(self.names, names)[1]).take(np.flatnonzero(is_new.to_numpy()))
        new = replace(new, columns=dict(zip(self.names, new.columns.values(), strict=True)))
        return RowOrder(stacked([self.sheet, new]), self.names)

    def _keys_beside(
        self, sheet: Sheet, names: Sequence[str], may_repeat: bool
    ) -> tuple[pl.Series, pl.Series]:
        """Return our keys and the sheet's, made of the id columns that both have."""
        assert self._keys is not None
        ours, theirs = paired(self.names, names)
        keys = self._keys if len(ours) == len(self.names) else keys_of(self.sheet, ours)
        if keys is not self._keys and not may_repeat and keys.n_unique() < self.n_rows:
            lacking = listing(name for name in self.names if name not in ours)
            raise ValueError(
                f"{sheet.title} has no id column {lacking}, as {self.sheet.title} has; add it, or "
                "name the id columns with --id"
            )
        return keys, keys_of(sheet, theirs)

    def _unknown(self, sheet: Sheet, names: Sequence[str], is_unknown: pl.Series) -> ValueError:
        row = first_true(is_unknown)
        others = f"nor are {is_unknown.sum() - 1:,} more of its {len(sheet):,}"
        return ValueError(
            f"{sheet.places[row]}: id {shown_id(sheet, names, row)} is not in {self.sheet.title}, "
            f"whose first id is {shown_id(self.sheet, self.names, 0)}"
            f"{f' ({others})' if is_unknown.sum() > 1 else ''}; ids must be typed alike in every "
            f"file, and --id names their column{'' if is_unknown.all() else f'; {_GAPS}'}"
        )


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


def repeated_id(sheet: Sheet, names: Sequence[str]) -> ValueError:
    """Name the first id that comes twice, and the columns in which its two rows differ."""
    keys = keys_of(sheet, names)
    is_repeat = ~keys.is_first_distinct()
    row = first_true(is_repeat)
    first = first_true(keys == keys[row])
    differing = [name for name, column in sheet.columns.items() if column[row] != column[first]]
    return ValueError(
        f"{sheet.places[row]}: id {shown_id(sheet, names, row)} is also in row "
        f"{sheet.places.number(first)}{f', with another {listing(differing)}' if differing else ''}"
        f" ({is_repeat.sum():,} of {len(sheet):,} rows repeat an id); remove the spare rows, or "
        "name the column that tells them apart: with another --id if it is part of the id, with "
        "--model if it names models, or with --repeat if they are repeats to average"
    )
