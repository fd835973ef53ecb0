"""Quantile forecasts as hubs publish them: a row for each level, and a file for each week."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from ensel._inputs.arguments import Floats
from ensel._output.text import counted
from ensel.io._cells import holds_numbers
from ensel.io._ledger import listing
from ensel.io._names import File, Name, stem_of
from ensel.io._request import Request
from ensel.io._roles import OBSERVED, Roles, Wishes
from ensel.io._sheet import Sheet

LEVEL_PLACES = 6  # So that a level saved as float32 is still the same.
_DATED = re.compile(r"\d{4}-\d\d-\d\d-(.+)")
_KIND, _WHAT, _WHEN = "output_type", "target", "target_end_date"


def levels_of(sheet: Sheet, roles: Roles) -> Floats:
    """Return each row's quantile level, or NaN if it has none."""
    cells = sheet.columns[roles["level"][0]]
    if not cells.dtype.is_numeric():
        cells = cells.cast(pl.String).str.replace(",", ".", literal=True)
    levels: Floats = cells.cast(pl.Float64, strict=False).round(LEVEL_PLACES).to_numpy()
    return levels


def quantile_rows(sheet: Sheet, roles: Roles, request: Request) -> Sheet:
    """Keep the rows that give one of the wanted quantiles."""
    levels, name = levels_of(sheet, roles), roles["level"][0]
    is_kept = (levels > 0) & (levels < 1)
    if _KIND in sheet.columns:
        is_kept &= sheet.columns[_KIND].eq_missing("quantile").to_numpy()
        sheet.page.use([_KIND], "kinds of forecast")
    if not is_kept.any():
        raise ValueError(
            f"{sheet.path}: no row is a quantile, with a level between 0 and 1 in {name!r}; leave "
            f"the file out, check --level, or read point forecasts with --ignore {name}"
        )
    if not is_kept.all():
        sheet.page.note("left out: the rows that are no quantiles")
    if request.quantiles:
        is_wanted = np.isin(levels, np.round(request.quantiles, LEVEL_PLACES))
        if (is_kept & ~is_wanted).any():
            sheet.page.note("left out: the rows of other quantile levels")
        if not (is_kept & is_wanted).any():
            raise ValueError(
                f"{sheet.path} has none of the levels {listing(request.quantiles)}, only "
                f"{listing(np.unique(levels[is_kept]).tolist())}; check --quantile"
            )
        is_kept &= is_wanted
    return sheet if is_kept.all() else sheet.take(np.flatnonzero(is_kept))


def joined_weeks(files: list[File]) -> list[File]:
    """Make one of the files that are named as ``2025-01-04-team-model.csv`` for each model."""
    joined: dict[str | int, File] = {}
    for i, file in enumerate(files):
        dated = None if file.is_named else _DATED.fullmatch(stem_of(file.path))
        if dated is None:
            joined[i] = file
        elif (first := joined.get(dated[1])) is None:
            joined[dated[1]] = file._replace(name=Name(dated[1], dated[1]))
        else:
            joined[dated[1]] = first._replace(sequels=(*first.sequels, file.path))
    return list(joined.values())


def as_observations(
    sheet: Sheet, forecast_ids: tuple[str, ...], wishes: Wishes
) -> tuple[Sheet, Roles]:
    """Find a labels' file's roles: its ids are those of the forecasts that it has."""
    if _KIND in sheet.columns and (is_kept := sheet.columns[_KIND].eq_missing("quantile")).any():
        sheet = sheet.take(np.flatnonzero(is_kept.to_numpy()))
        if n_others := len(is_kept) - len(sheet):
            sheet.page.note(f"left out, as for no quantiles: {counted(n_others, 'row')}")
    if _WHEN in forecast_ids and _WHEN not in sheet.columns and "date" in sheet.columns:
        renamed = {_WHEN if name == "date" else name: c for name, c in sheet.columns.items()}
        sheet = replace(sheet, columns=renamed)
        sheet.page.note(f"column 'date' is taken for {_WHEN!r}")
    numeric = {name.casefold() for name, column in sheet.columns.items() if holds_numbers(column)}
    usual = [name for name in (*OBSERVED, "value") if name in numeric][:1]
    own = replace(wishes, id=wishes.id or forecast_ids, target=wishes.target or usual)
    return sheet, own.roles_in(sheet, may_be_long=False)


def check_one_quantity(forecasts: Sheet, labels: Sheet) -> None:
    """Refuse to score forecasts of several things against the observations of one."""
    if _WHAT in forecasts.columns and _WHAT not in labels.columns:
        kinds = forecasts.columns[_WHAT].drop_nulls().unique(maintain_order=True)
        if len(kinds) > 1:
            raise ValueError(
                f"the forecasts are of {listing(kinds)}, but {labels.path} does not say which it "
                f"observes; add a column {_WHAT!r} to it"
            )
