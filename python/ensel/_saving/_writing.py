"""An ensemble as the plain values of JSON, whose text holds every bit of a float."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._core.calibration import ModelMaps
from ensel._ensemble.ensemble import Ensemble, Part
from ensel._saving._file import CLASS_TYPES
from ensel.calibration._calibrator import Calibrator


def describe_ensemble(ensemble: Ensemble) -> dict[str, Any]:
    """Return the contents of the ensemble's file."""
    layout = ensemble._layout
    return {
        "metric": {"name": ensemble._metric_name, "options": _plain(ensemble._metric_options)},
        "score": _plain(ensemble.score),
        "threshold": _plain(ensemble.threshold),
        "stopped_early": bool(ensemble.stopped_early),
        "settings": _plain(ensemble._settings),
        "classes": _describe_classes(ensemble.classes),
        "layout": {
            "n_models": layout.n_models,
            "row_shape": list(layout.row_shape),
            "model_axis": layout.model_axis,
            "names": _label(layout.names, "model name"),
        },
        "order": _plain(ensemble.order),
        "trajectory": _plain(ensemble.trajectory),
        "parts": [_describe_part(part) for part in ensemble._parts],
        "output": _describe_output(ensemble._output),
    }


def _describe_part(part: Part) -> dict[str, Any]:
    return {
        "counts": part.counts.tolist(),
        "models": None if part.models is None else _describe_maps(part.models.maps),
        "output": _describe_output(part.output),
    }


def _describe_output(output: Calibrator | None) -> dict[str, Any] | None:
    return None if output is None else _describe_maps(output._maps)


def _describe_maps(maps: ModelMaps) -> dict[str, Any]:
    return {"n_classes": maps.n_classes, "maps": _plain(maps.to_dicts())}


def _describe_classes(classes: NDArray[Any] | None) -> dict[str, Any] | None:
    if classes is None:
        return None
    labels = _label(tuple(classes), "class")
    dtype = "str" if classes.dtype.kind == "U" else classes.dtype.name
    return {"dtype": dtype if dtype in CLASS_TYPES else "object", "labels": labels}


def _label(label: Any, what: str) -> Any:
    """Return a value that is read back equal to ``label``, and with the same hash."""
    if isinstance(label, tuple):
        return [_label(item, what) for item in label]
    is_simple = isinstance(label, np.generic) and label.dtype.kind in "biufU"
    value = label.item() if is_simple else label
    if value is None or type(value) in (str, int, bool):
        return value
    if type(value) is float and math.isfinite(value):
        return value
    raise TypeError(
        f"the {what} {label!r} cannot be saved; use text, finite numbers, bools or tuples of "
        "them, or pickle the ensemble"
    )


def _plain(value: Any) -> Any:
    """Replace NumPy's types by Python's, and the numbers that JSON lacks by their names."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
