"""The one place where the arguments of a call become rows for C++."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ensel._core import forecasts as native
from ensel._core.metric import Metric as NativeMetric
from ensel._forecasts import frames
from ensel._forecasts.metadata import ForecastMetadata
from ensel._forecasts.series import Series, name_of, read_series
from ensel._inputs.arguments import (
    Floats,
    as_array,
    as_real_array,
    as_vector,
    as_weights,
    check_same_index,
    check_size,
)
from ensel._inputs.audit import find_leaks
from ensel._inputs.dates import read_times
from ensel._inputs.labels import encode_labels, find_missing
from ensel._inputs.metric import Metric
from ensel._inputs.predictions import Predictions, check_class_columns, read_predictions
from ensel._output.diagnostics import Argument, Column, InputError, Remedy

_NEEDED = {
    "y": "the outcomes (NaN if not yet known)",
    "issued": "when each forecast was made",
    "due": "when each outcome is known",
}


@dataclass(frozen=True)
class ForecastRows:
    """Every array has one entry a row. All but the models are copies."""

    models: Predictions
    model_names: list[str]  # None at all, if the models go by position.
    issued: Floats | None
    due: Floats | None
    series: Series | None
    y: Floats | None = None  # Values or class indices, and NaN where unknown.
    weights: Floats | None = None
    scales: Floats | None = None

    def native(self) -> native.Rows:
        codes, names = self.series or (None, [])
        return native.Rows(
            self.issued, self.due, self.y, codes, self.weights, self.scales, names, self.model_names
        )


def native_metric(metric: Metric) -> NativeMetric:
    """Return the native metric. C++ refuses a function, and so it is bound to no rows."""
    return metric._native(np.zeros(1), None, None, False, None)


def read_rows(
    predictions: Any, names: Iterable[Hashable] | None, known: ForecastMetadata, **given: Any
) -> tuple[ForecastRows, ForecastMetadata]:
    """Read the rows for an ensemble that is `known` so far, and return what is known after them.

    ``given`` has issued, due and series, and to learn from, y, scale and sample_weight too.
    """
    roles = frames.find_roles(predictions, given, known.roles)
    given = with_columns(given, predictions, roles)
    known = replace(known, roles=known.roles | roles)
    models, known = _read_models(predictions, names, roles, known)
    check_same_index(predictions=predictions, **given)

    n_rows, times = models.n_rows, {}
    for role in ("issued", "due"):
        if given[role] is not None:
            times[role], kind = read_times(role, given[role], n_rows)
            if known.time_kind not in (None, kind):
                raise InputError(
                    Argument(role),
                    f" holds {kind}, which cannot be compared with the other times, which are "
                    f"{known.time_kind}; give them all as one kind",
                )
            known = replace(known, time_kind=kind)
    series = None if given["series"] is None else read_series(given["series"], n_rows)
    model_names = list(map(name_of, models.names or ()))
    rows = ForecastRows(models, model_names, times.get("issued"), times.get("due"), series)
    return _read_outcomes(rows, given, known, predictions) if "y" in given else (rows, known)


def with_columns(given: Mapping[str, Any], frame: Any, roles: frames.Roles) -> dict[str, Any]:
    """Return the arguments, with the frame's columns for those that name them or were left out."""
    return {
        role: frames.role_values(frame, roles[role])
        if role in roles and (value is None or _names(value, roles[role]))
        else value
        for role, value in given.items()
    }


def _names(value: Any, columns: tuple[str, ...]) -> bool:
    return isinstance(value, str | list | tuple) and columns in ((value,), tuple(value))


def _read_models(
    given: Any, names: Iterable[Hashable] | None, roles: frames.Roles, known: ForecastMetadata
) -> tuple[Predictions, ForecastMetadata]:
    if roles or frames.has_model_names(given):
        by_level = frames.by_level(frames.model_columns(given, roles))
        levels = frames.levels_in(by_level)
        if known.levels and not known.keys and not known.metric._options and levels != [0.5]:
            known = replace(known, metric=Metric("pinball", quantiles=levels))
        given = frames.at_levels(by_level, known.levels)
    is_frame = frames.names_in(given) is not None
    models = read_predictions(given, names, 1 if is_frame else known.model_axis)
    check_size("predictions", models.models[0])
    if known.keys and not known.is_named and not set(models.names or ()) & set(known.keys):
        models = replace(models, names=None)
    if known.row_shape is None:
        known = replace(known, row_shape=models.row_shape)
    seen = set(map(name_of, known.keys))
    keys = models.names or range(len(known.keys), len(models.models))
    return models, replace(known, keys=(*known.keys, *(k for k in keys if name_of(k) not in seen)))


def _read_outcomes(
    rows: ForecastRows, given: Mapping[str, Any], known: ForecastMetadata, predictions: Any
) -> tuple[ForecastRows, ForecastMetadata]:
    for role, meaning in _NEEDED.items():
        if given[role] is None:
            column = (" as ", Column(known.roles[role][0])) if role in known.roles else ()
            raise InputError(Argument(role), " is needed, for each row; give ", meaning, *column)
    scale = known.scales if given["scale"] is None and known.scales else given["scale"]
    for role, had, value in (
        ("series", known.has_series, rows.series),
        ("scale", known.has_scale, scale),
    ):
        if had not in (None, value is not None):
            remedy = ("; give it again, as ", Remedy(role)) if had else ("; leave it out",)
            fitted = f"the ensemble was fitted {'with' if had else 'without'} "
            raise InputError(fitted, Argument(role), *remedy)
    known = replace(known, has_series=rows.series is not None, has_scale=scale is not None)

    n_columns = max((*rows.models.row_shape, 1))
    if n_classes := native.count_classes(native_metric(known.metric), n_columns):
        y, classes = _read_labels(given["y"], n_classes, known.classes)
        known = replace(known, classes=classes)
        check_class_columns(predictions, classes)
    elif known.classes is not None:
        raise InputError(Argument("classes"), f" does not apply to {known.metric.name} of values")
    else:
        y = _as_floats("y", given["y"])
        if "y" in known.roles and len(y) == rows.models.n_rows:
            _refuse_leaks(rows.models, y)
    if isinstance(scale, Mapping) or _is_by_series(scale, rows):
        scales = known.scales | {name_of(key): float(value) for key, value in scale.items()}
        scale, known = _look_up(scales, rows.series), replace(known, scales=scales)
    weights = as_weights(given["sample_weight"], len(y))
    if scale is not None and np.ndim(scale) == 0 and not isinstance(scale, str):
        scale = np.full(len(y), scale)
    scale = None if scale is None else _as_floats("scale", scale)
    return replace(
        rows, y=y, weights=None if weights is None else weights.copy(), scales=scale
    ), known


def _refuse_leaks(models: Predictions, y: Floats) -> None:
    """Refuse a column that became a model only by being in the frame, and was made from ``y``."""
    for leak in find_leaks(list(models.models), y):
        if leak.kind != "class_copy":
            name = Column(models.layout.keys[leak.model])
            raise InputError(
                name,
                " was made from ",
                Argument("y"),
                ", and is no forecast; drop it",
                code="label_copy",
            )


def _as_floats(name: str, values: Any) -> Floats:
    return as_vector(name, as_real_array(name, values)).astype(np.float64)


def _read_labels(given: Any, n_classes: int, classes: Any) -> tuple[Floats, Any]:
    # NumPy would turn a NaN in a list of text into "nan".
    labels = np.array(given, object) if isinstance(given, list | tuple) else as_array("y", given)
    labels = as_vector("y", labels)
    is_known = ~find_missing(given, labels)
    y = np.full(len(labels), np.nan)
    if not is_known.any():
        return y, classes
    found = labels[is_known]
    if found.dtype.kind == "O" and not isinstance(found[0], str | tuple):
        found = np.array(found.tolist())
    y[is_known], classes = encode_labels(found, n_classes, classes)
    return y, classes


def _is_by_series(scale: Any, rows: ForecastRows) -> bool:
    """Whether it is a pandas Series with an entry a series, as `groupby` gives."""
    return hasattr(scale, "iloc") and scale.ndim == 1 and len(scale) != rows.models.n_rows


def _look_up(scales: Mapping[str, float], series: Series | None) -> Floats:
    if series is None:
        raise InputError(Argument("scale"), " goes by series, so give ", Remedy("series"), " too")
    if lacking := [name for name in series.names if name not in scales]:
        raise InputError(Argument("scale"), f" lacks the series {lacking[0]!r}; give each its own")
    return np.array([scales[name] for name in series.names])[series.codes]
