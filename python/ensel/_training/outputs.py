"""One fitted model's output, on the class axis that all the models share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats

_ROUNDING = 1e-6


def gives_margins(model: Any) -> bool:
    """Whether a fitted classifier is read by ``decision_function``, for want of probabilities."""
    return not hasattr(model, "predict_proba")


def read_output(model: Any, X: Any, classes: NDArray[Any] | None, margins: bool) -> Floats:
    """Return values, or one column for each of ``classes``.

    A class that the model never saw gets probability 0, or a margin of minus infinity. If it saw
    only one, that class's margin is infinity.
    """
    if classes is None:
        values = np.asarray(model.predict(X), np.float64)
        return values[:, 0] if values.shape[1:] == (1,) else values

    seen = np.searchsorted(classes, model.classes_)
    if not margins:
        own = np.array(model.predict_proba(X), np.float64)
        own[(own > 1) & (own < 1 + _ROUNDING)] = 1
        own[(own < 0) & (own > -_ROUNDING)] = 0
    elif len(seen) == 1:
        own = np.full((len(model.predict(X)), 1), np.inf)
    elif not hasattr(model, "decision_function"):
        raise TypeError(f"{model!r} needs predict_proba or decision_function, but has neither")
    else:
        own = np.asarray(model.decision_function(X), np.float64)
        if own.shape[1:] in ((), (1,)):
            own = np.column_stack([-own, own])
    if own.shape[1:] != seen.shape:
        raise ValueError(
            f"{type(model).__name__} gives shape {own.shape} for {len(seen)} classes; "
            "it must give one column a class"
        )
    output = np.full((len(own), len(classes)), -np.inf if margins else 0.0)
    output[:, seen] = own
    return output


def finite_range(outputs: Sequence[Floats]) -> tuple[float, float]:
    """Return the lowest and highest finite margin, taking in 0."""
    finite = np.concatenate([output[np.isfinite(output)] for output in outputs])
    return float(finite.min(initial=0)), float(finite.max(initial=0))


def made_finite(output: Floats, limits: tuple[float, float] | None) -> Floats:
    """Put the limits, if there are any, in place of infinite margins."""
    if limits is None:
        return output
    return np.nan_to_num(output, nan=np.nan, neginf=limits[0], posinf=limits[1])
