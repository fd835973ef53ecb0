"""Several rows for one id made into one: a model's repeats averaged, and its quantiles spread."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ensel._inputs.arguments import Floats
from ensel.io._cells import holds_fractions
from ensel.io._hubs import levels_of
from ensel.io._ids import keys_of
from ensel.io._places import Positions
from ensel.io._roles import Roles
from ensel.io._row_order import repeated_id
from ensel.io._sheet import Sheet


class Merger(NamedTuple):
    """The cell that each of a sheet's rows goes to, in a table of ids by levels."""

    sheet: Sheet  # Each id's first row.
    roles: Roles
    cells: Positions
    levels: list[float]

    def merge(self, values: Floats) -> Floats:
        """Return the mean of the values in each cell, and NaN where there is none."""
        if values.ndim > 1:
            return np.column_stack([self.merge(column) for column in values.T])
        size, has = len(self.sheet) * max(len(self.levels), 1), ~np.isnan(values)
        sums = np.bincount(self.cells[has], values[has], size)
        counts = np.bincount(self.cells[has], minlength=size)
        if counts[self.cells[~has]].any():
            self.sheet.page.note(
                "some repeats have gaps, so the others are averaged", "fill them in"
            )
        means: Floats = np.divide(sums, counts, out=np.full(size, np.nan), where=counts > 0)
        return means.reshape(len(self.sheet), -1) if self.levels else means


def merger_for(sheet: Sheet, roles: Roles, predictions: Sequence[str]) -> Merger | None:
    """Return None if each id has one row. Rows that are not evidently repeats are refused."""
    if not roles["id"]:
        if roles["level"]:
            raise ValueError(
                f"{sheet.path} has no ids to group its quantiles by; add a column of them"
            )
        return None
    keys = keys_of(sheet, roles["id"])
    if not roles["level"] and keys.hash().n_unique() == len(keys):
        return None
    firsts = keys.arg_unique().to_numpy().astype(np.intp)
    ids = keys.cast(pl.Enum(keys.gather(firsts))).to_physical().to_numpy().astype(np.intp)
    levels, cells = np.empty(0), ids
    if roles["level"]:
        levels, level = np.unique(levels_of(sheet, roles), return_inverse=True)
        cells = ids * len(levels) + level

    labels = [sheet.columns[name] for name in (*roles["target"], *roles["event"])]
    do_labels_agree = all(column.gather(firsts[ids]).equals(column) for column in labels)
    counts = np.bincount(cells)
    if not do_labels_agree or (
        counts.max() > 1 and not _are_repeats(sheet, roles, cells, predictions)
    ):
        raise repeated_id(sheet, roles["id"] + (roles["level"] if do_labels_agree else ()))
    if counts.max() > 1:
        low, high = counts[counts > 0].min(), counts.max()
        times = f"{low}" if low == high else f"{low} to {high}"
        folds = ", and their folds are not used" if roles["fold"] else ""
        sheet.page.note(
            f"each id is predicted {times} times; these repeats are averaged{folds}",
            "if they are different models or samples, name their column with --model or --id",
        )
        sheet.page.use(set(roles["fold"]) - set(roles["id"]), "repeats")
        roles = roles.having("fold", ())
    return Merger(sheet.take(firsts), roles, cells, levels.tolist())


def _are_repeats(sheet: Sheet, roles: Roles, cells: Positions, predictions: Sequence[str]) -> bool:
    """Tell whether a repeat or a fold tells the rows apart, or else nothing could."""
    marks = {f"by {name}": sheet.columns[name] for name in (*roles["repeat"], *roles["fold"])}
    if not pl.DataFrame({"cell": cells, **marks}).is_duplicated().any():
        return True
    counts = np.bincount(cells)
    is_even = counts[counts > 0].min() == counts.max()
    has_nothing_else = all(
        name in predictions and holds_fractions(sheet.columns[name]) for name in roles.others
    )
    return bool(is_even and has_nothing_else and roles["target"] and not roles["repeat"])
