"""Outcomes that come alone, joined to the open rows that an ensemble holds."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ensel._core import forecasts as native
from ensel._forecasts import frames
from ensel._forecasts.metadata import ForecastMetadata
from ensel._forecasts.rows import ForecastRows, read_rows, with_columns
from ensel._forecasts.series import Series
from ensel._inputs.predictions import Predictions
from ensel._output.diagnostics import Argument, InputError


def holds_outcomes_alone(frame: Any, known: ForecastMetadata, given: Mapping[str, Any]) -> bool:
    """Tell whether a frame has outcomes and due dates, and neither issue dates nor any model."""
    roles = frames.find_roles(frame, given, known.roles)
    if not roles.keys() >= {"y", "due"} or "issued" in roles or given["issued"] is not None:
        return False
    columns: dict[Hashable, Any] = dict.fromkeys(frames.names_in(frame) or ())
    return frames.by_level(columns).keys().isdisjoint(known.keys)


def open_rows_with_outcomes(
    fitted: native.ForecastEnsemble, frame: Any, known: ForecastMetadata, given: Mapping[str, Any]
) -> tuple[ForecastRows, ForecastMetadata]:
    """Return the open rows whose series and due date the frame has an outcome for."""
    names, held = fitted.open_rows()
    names = ["", *names]  # Series 0 is that of rows without one.
    new, known = _read_outcomes(frame, known, given)
    assert new.y is not None

    # A complex number sorts as the pair that it is: here a series and a due date.
    codes = np.zeros(len(new.y))
    if new.series is not None:
        numbers = {name: number for number, name in enumerate(names)}
        codes = np.array([numbers.get(name, -1) for name in new.series.names])[new.series.codes]
    wanted, keys = held["series"] + 1j * held["due"], codes + 1j * np.asarray(new.due)
    is_wanted = np.isin(keys, wanted) & ~np.isnan(new.y)
    y = new.y[is_wanted]
    keys, firsts, places = np.unique(keys[is_wanted], return_index=True, return_inverse=True)
    if not len(keys):
        raise InputError(
            Argument("y"),
            " has no outcome for an open row; first give update the forecasts, with their issue "
            "date, and write their series and due dates alike in both",
        )
    rows = np.flatnonzero(np.isin(wanted, keys))
    cells = held.pop("predictions").reshape(len(wanted), len(known.keys), *(known.row_shape or ()))
    held = {name: column[rows] for name, column in held.items()}
    slots = np.column_stack([held["series"], held["issued"], held["due"]])
    if (y != y[firsts][places]).any() or len(np.unique(slots, axis=0)) < len(slots):
        raise InputError(
            "several rows have the same series and dates; give the forecasts beside their outcomes"
        )

    own = np.flatnonzero(is_wanted)[firsts][np.searchsorted(keys, wanted[rows])]
    return ForecastRows(
        Predictions(cells[rows].swapaxes(0, 1), known.keys if known.is_named else None),
        fitted.model_names,
        held["issued"],
        held["due"],
        None if new.series is None else Series(held["series"] - 1, names[1:]),
        new.y[own],
        held["weights"] if new.weights is None else new.weights[own],
        None if new.scales is None else new.scales[own],
    ), known


def _read_outcomes(
    frame: Any, known: ForecastMetadata, given: Mapping[str, Any]
) -> tuple[ForecastRows, ForecastMetadata]:
    """Read the outcomes, due dates and series as those of rows that no model answered."""
    given = with_columns(given, frame, frames.find_roles(frame, given, known.roles))
    unanswered = [np.broadcast_to(np.nan, (len(given["y"]), *(known.row_shape or ())))]
    rows, read = read_rows(unanswered, None, known, **given | {"issued": given["due"]})
    return rows, replace(known, classes=read.classes, scales=read.scales)
