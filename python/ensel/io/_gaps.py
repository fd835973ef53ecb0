"""Rows that a model did not predict: empty, or left at the 0 that its array started with."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ensel._output.text import counted
from ensel.io._cells import bad_cell, label_key
from ensel.io._facts import Facts
from ensel.io._ledger import Page, listing
from ensel.io._models import Model
from ensel.io._places import Positions, first_true
from ensel.io._request import Request

Mask = NDArray[np.bool_]

_CHANCE = 1e-4  # That true zeros would fall in one run.
_MIN_SCATTERED, _MIN_SCATTERED_SHARE = 5, 0.01
_MIN_DISTINCT = 10
_FILL = "--on-invalid fill"


def with_zeros_as_gaps(
    models: dict[str, Model], facts: Facts, classes: Sequence[Any], request: Request, page: Page
) -> dict[str, Model]:
    """Turn zeros into gaps where they are evidently no predictions, and warn where they may be."""
    if request.zeros == "real" or not (request.needs_labels or request.zeros):
        return models
    zeros = {name: ~_in_any_column(model.values != 0) for name, model in models.items()}
    zeros = {name: mask for name, mask in zeros.items() if mask.any() and not mask.all()}
    if not zeros:
        return models
    first = models[next(iter(zeros))]
    n_rows = len(first.values)
    blanks = (~_in_any_column(np.nan_to_num(model.values) != 0) for model in models.values())
    common = functools.reduce(np.logical_and, blanks) & np.any(list(zeros.values()), axis=0)
    folds = facts.cells("fold", n_rows)
    codes = None if folds is None else folds.cast(pl.String).fill_null("").rank("dense").to_numpy()
    runs = {name: _unlikely_runs(mask, codes) for name, mask in zeros.items()}
    if request.zeros == "gaps":
        return models | {name: _emptied(models[name], common | run) for name, run in runs.items()}

    is_missed = _are_not_zero(facts.cells("target", n_rows), classes)

    def is_telling(rows: Mask) -> bool:
        """Tell whether these rows' labels are like the others', and not mostly 0."""
        return bool(is_missed[rows].any() and 2 * is_missed[rows].mean() >= is_missed[~rows].mean())

    def place(rows: Mask) -> str:
        return f"{counted(int(rows.sum()), 'row')}, from {first.places[first_true(rows)]}"

    run = common if first.values.ndim == 2 and classes else _unlikely_runs(common, codes)
    if run.any() and (is_telling(run) or (first.values.ndim == 2 and classes)):
        page.note(
            f"every model is exactly 0 in {place(run)}, which are taken for gaps",
            "if those are predictions, say --zeros real",
        )
        models = {name: _emptied(model, run) for name, model in models.items()}
        runs = {name: own & ~run for name, own in runs.items()}
    elif is_missed[run].any() or (
        common.sum() >= max(_MIN_SCATTERED, _MIN_SCATTERED_SHARE * n_rows)
        and is_telling(common)
        and len(np.unique(first.values)) > _MIN_DISTINCT
    ):
        page.note(
            f"every model is exactly 0 in {place(common)}, which may never have been predicted",
            "say --zeros gaps to leave them out, or --zeros real to keep them",
        )
        return models
    if doubted := [name for name, own in runs.items() if own.sum() > 1 and is_telling(own)]:
        first = models[doubted[0]]
        page.note(
            f"{listing(doubted)} may not have predicted a run of rows that are exactly 0 "
            f"({place(runs[doubted[0]])})",
            f"say --zeros gaps {_FILL} to fill them in, or --zeros real to keep them",
        )
    return models


def rows_to_keep(models: dict[str, Model], facts: Facts, request: Request, page: Page) -> Positions:
    """Leave out the rows that no model predicted and, if gaps are allowed, unlabelled ones."""
    first = next(iter(models.values()))
    n_rows = len(first.values)
    gaps = np.isnan(first.values)
    for model in models.values() if gaps.any() else ():
        gaps &= np.isnan(model.values)
    unpredicted = _in_any_column(gaps)
    is_one_slip = len(models) * unpredicted.sum() == 1
    if not request.allows_gaps and (is_one_slip or unpredicted.all() or not request.needs_labels):
        unpredicted[:] = False
    unlabelled = np.zeros(n_rows, np.bool_)
    if request.needs_labels and (request.allows_gaps or first.levels):
        unlabelled = ~facts.are_labelled(n_rows) & ~unpredicted
    for rows, kind in ((unpredicted, "that no model has predicted"), (unlabelled, "with no label")):
        if rows.any():
            row = first_true(rows)
            places = next((m.places for m in models.values() if m.places.has(row)), first.places)
            page.note(
                f"left out: {counted(int(rows.sum()), 'row')} {kind}, from {places[row]}",
                "remove such rows to be rid of this warning",
            )
    if (unpredicted | unlabelled).all():
        raise ValueError("no row has both a prediction and a label; check --prediction and --id")
    return np.flatnonzero(~(unpredicted | unlabelled))


def check_gaps(models: dict[str, Model], request: Request, page: Page) -> None:
    """Refuse any gap that remains, or else say how many there are."""
    gaps = {name: _in_any_column(np.isnan(model.values)) for name, model in models.items()}
    gaps = {name: mask for name, mask in gaps.items() if mask.any()}
    if not gaps:
        return
    name, mask = next(iter(gaps.items()))
    model, row = models[name], first_true(mask)
    if request.allows_gaps:
        counts = [f"{key!r} in {counted(int(own.sum()), 'row')}" for key, own in gaps.items()]
        more = f" and {len(counts) - 4:,} more" if len(counts) > 4 else ""
        page.note(f"models with gaps: {', '.join(counts[:4])}{more}")
        n_predicting = len(models) - np.sum(list(gaps.values()), axis=0)
        if len(models) > 1 and np.mean(n_predicting == 1) > 0.5:
            page.note("most rows have only one model", "check that the files type their ids alike")
        return
    fault = f"{model.places[row]}: model {name!r} lacks a prediction"
    if model.cells is not None and model.places.has(row):
        column = model.columns[
            first_true(np.isnan(model.values[row])) if model.values.ndim > 1 else -1
        ]
        fault = bad_cell(model.cells, column, row)
    extent = f" ({mask.sum():,} of its {len(mask):,} rows have a gap)" if mask.sum() > 1 else ""
    ignore = ", leave the column out with --ignore" if model.is_one_of_many else ""
    rest = "stand the other models in for it" if len(models) > 1 else "leave such rows out"
    raise ValueError(f"{fault}{extent}; fill it in{ignore}, or {rest} with {_FILL}")


def _in_any_column(mask: Mask) -> Mask:
    return mask if mask.ndim == 1 else np.asarray(mask.any(axis=1))


def _emptied(model: Model, rows: Mask) -> Model:
    values = model.values.copy()
    values[rows] = np.nan
    return replace(model, values=values)


def _unlikely_runs(is_zero: Mask, folds: Positions | None) -> Mask:
    """Mark the zeros that fill the first rows, the last, or whole folds, if chance would not."""
    runs = [np.logical_and.accumulate(is_zero), np.logical_and.accumulate(is_zero[::-1])[::-1]]
    if folds is not None:
        runs.append(np.bincount(folds, ~is_zero)[folds] == 0)
    found = np.zeros_like(is_zero)
    for run in runs:
        share_elsewhere = (is_zero[~run].sum() + 1) / ((~run).sum() + 2)
        if not run.all() and float(share_elsewhere) ** int(run.sum()) < _CHANCE:
            found |= run
    return found


def _are_not_zero(labels: pl.Series | None, classes: Sequence[Any]) -> Mask:
    """Mark the rows for which 0 would be a wrong prediction."""
    assert labels is not None
    text, zero = labels.cast(pl.String), label_key(classes[0] if len(classes) == 2 else 0)
    are_right = [cell for cell in text.unique().drop_nulls() if label_key(cell) == zero]
    return ~text.is_in(are_right).fill_null(False).to_numpy()
