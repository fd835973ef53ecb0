"""When rows are matched by id, and the few cases in which their position will do."""

from collections.abc import Sequence

import polars as pl

from ensel._output.warnings import warn
from ensel.io._ledger import listing
from ensel.io._places import Positions
from ensel.io._roles import Roles, Wishes
from ensel.io._row_order import RowOrder
from ensel.io._sheet import Sheet

_MIN_ROWS_TO_SPOT_IDS = 3


class Aligner:
    """Puts every sheet's rows in the order of the first."""

    order: RowOrder

    def __init__(self, *, allows_gaps: bool, may_grow: bool) -> None:
        self.has_started = False
        self._allows_gaps, self._may_grow = allows_gaps, allows_gaps and may_grow
        self._is_chosen = False
        self._with_id: str | None = None  # Describes the first id column that has a name.
        self._without_id: tuple[str, str] | None = None  # A file that lacks one, and its columns.
        self._with_index: str | None = None  # A file whose unnamed index is not its row numbers.
        self._without_index: str | None = None
        self._bare: str | None = None  # A file that is matched by position.
        self._reordered: str | None = None  # A file whose ids are in another order.

    def check_ids(self, sheet: Sheet, roles: Roles, wishes: Wishes) -> None:
        """Refuse to go by position, or by a mere row number, where there may be an id."""
        if sheet.is_array:
            return
        name = roles.first("id")
        if name:
            self._with_id = self._with_id or f"like {name!r} of {sheet.path}"
        elif name is None or not wishes.id:
            self._without_id = self._without_id or (sheet.path, listing(sheet.columns))
        wanted = self._with_id or listing(wishes.id)
        if self._without_id and wanted:
            path, columns = self._without_id
            raise ValueError(
                f"{path} has no id column {wanted}, only {columns}; add one, or give each name "
                "that it has with --id (--id '' for an unnamed first column)"
            )
        if name is None:
            self._without_index = self._without_index or sheet.path
        elif not (name or self._with_index or has_row_numbers(sheet, roles)):
            self._with_index = sheet.path
        if self._with_index and self._without_index:
            warn(
                f"{self._without_index} has no ids, so its rows are matched by position to those "
                f"of {self._with_index}, whose index is not used; if it has some, name them with "
                "--id, and the index with --id ''"
            )

    def start(self, sheet: Sheet, names: Sequence[str], *, is_chosen: bool) -> None:
        """Take this sheet's order. If the user chose it, files without ids are in it too."""
        self.order = RowOrder(sheet, names)
        self.has_started, self._is_chosen = True, is_chosen and bool(names)
        self._bare = None if names else sheet.path

    def rows_of(self, sheet: Sheet, names: Sequence[str]) -> Positions | None:
        """Return the sheet's row for each row of the order so far, or None if they are the same."""
        if self._may_grow:
            self.order = self.order.with_rows_of(sheet, names)
        rows = self.order.rows_of(sheet, names, may_lack=self._allows_gaps)
        if not names:
            self._bare = self._bare or sheet.path
        elif not self.order.names:  # The first ids name the rows that went by position.
            self.order = RowOrder(sheet, names)
        elif rows is not None:
            self._reordered = sheet.path
        if self._bare and self._reordered and not self._is_chosen:
            raise ValueError(
                f"{self._bare} has no ids, and {self.order.sheet.path} and {self._reordered} have "
                "theirs in different orders; give a file with the ids in its order with --labels "
                "(for predict, --ids)"
            )
        return rows


def refuse_unnamed_ids(sheet: Sheet, roles: Roles, wishes: Wishes) -> None:
    """Refuse to take for a model what may be an id under an unusual name."""
    if sheet.is_array or roles.first("id") or wishes.id or len(sheet) < _MIN_ROWS_TO_SPOT_IDS:
        return
    for name in roles.others:
        if name not in wishes.prediction and looks_like_ids(sheet.columns[name]):
            raise ValueError(
                f"{sheet.path}: column {name!r} looks like an id; say so with --id, or name it "
                "with --prediction or --ignore"
            )


def has_row_numbers(sheet: Sheet, roles: Roles) -> bool:
    """Tell whether the ids are only an unnamed index that counts the rows, from 0 or 1."""
    if roles["id"] != ("",):
        return False
    numbers = sheet.columns[""].cast(pl.Int64, strict=False)
    return numbers[0] in (0, 1) and numbers.equals(
        pl.int_range(len(sheet), eager=True) + numbers[0]
    )


def looks_like_ids(column: pl.Series) -> bool:
    """Tell whether a column has no value twice, and no fractions."""
    text = column.head(1000).cast(pl.String)
    has_fractions = text.str.contains(r"^(\W?|[\w.]+\(\[?)\d*[.,]\d|^\W?\d+[eE]-\d").any()
    return not has_fractions and bool(column.is_unique().all())
