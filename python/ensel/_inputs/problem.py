"""The one place where what the user gave becomes checked arrays that fit each other."""

import contextlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._core import metric as native
from ensel._core.predictions import Predictions as NativePredictions
from ensel._inputs.arguments import (
    Floats,
    as_array,
    as_finite_vector,
    as_vector,
    as_weights,
    check_same_index,
)
from ensel._inputs.labels import as_labels, encode_labels
from ensel._inputs.metric import Metric, as_metric
from ensel._inputs.predictions import Predictions, check_class_columns, read_predictions


@dataclass(slots=True)
class Problem:
    """Predictions, what they predict and how they are judged. Every array has one entry a row."""

    predictions: Predictions
    metric: Metric
    y: NDArray[Any]  # int32 class indices if there are classes, otherwise float64 values.
    classes: NDArray[Any] | None
    sample_weight: Floats | None
    y_as_given: NDArray[Any] | None  # Only for a user's function that names no task.

    def take(self, rows: NDArray[np.intp]) -> "Problem":
        """Return a copy of these rows, with the same classes even if some no longer occur."""
        return Problem(
            self.predictions.take(rows),
            self.metric,
            self.y[rows],
            self.classes,
            None if self.sample_weight is None else self.sample_weight[rows],
            None if self.y_as_given is None else self.y_as_given[rows],
        )

    def native(self) -> tuple[NativePredictions, native.Targets, native.Metric]:
        """Return the first three arguments of a native call."""
        labels, values = (None, self.y) if self.classes is None else (self.y, None)
        y = self.y if self.y_as_given is None else self.y_as_given
        return (
            self.predictions.native(),
            native.Targets(labels, values, self.sample_weight),
            self.metric._native(y, self.sample_weight is not None),
        )


def read_problem(
    predictions: Any,
    y: ArrayLike,
    metric: str | Metric,
    sample_weight: ArrayLike | None,
    classes: ArrayLike | None,
    names: Iterable[Hashable] | None,
    model_axis: int,
) -> Problem:
    """Check the arguments that every function of many models' predictions takes."""
    metric = as_metric(metric)
    library = read_predictions(predictions, names, model_axis)
    problem = make_problem(library, y, metric, sample_weight, classes)
    if len(problem.y) != library.n_rows:
        raise ValueError(_describe_mismatch(predictions, library, len(problem.y)))
    check_class_columns(predictions, problem.classes)
    check_same_index(predictions=library.indexed, y=y, sample_weight=sample_weight)
    return problem


def make_problem(
    predictions: Predictions,
    y: ArrayLike,
    metric: Metric,
    sample_weight: ArrayLike | None,
    classes: ArrayLike | None,
) -> Problem:
    """Read ``y`` as labels or as values, whichever the metric and the predictions call for."""
    row_shape = predictions.row_shape
    n_columns = row_shape[0] if row_shape else 1
    y_as_given = None
    targets: tuple[NDArray[Any], NDArray[Any] | None]
    if not metric._takes_labels:
        if classes is not None:
            raise ValueError(f"classes does not apply to {metric.name}, which takes numbers in y")
        targets = as_finite_vector("y", y), None
    elif not metric._takes_values:
        targets = encode_labels(y, max(n_columns, 2), classes)
    elif metric._is_function:
        y_as_given = as_vector("y", as_array("y", y))
        targets = _guess_targets(y, max(n_columns, 2), classes)
    elif n_columns > 1 or classes is not None or _is_text(y):
        targets = encode_labels(y, max(n_columns, 2), classes)
    else:
        targets = as_finite_vector("y", y), None
    encoded, order = targets
    weights = as_weights(sample_weight, len(encoded))
    return Problem(predictions, metric, encoded, order, weights, y_as_given)


def _is_text(y: ArrayLike) -> bool:
    array = as_array("y", y.head(1) if hasattr(y, "head") else y)
    if array.dtype.kind == "O" and array.size > 0:
        return isinstance(array.flat[0], str | bytes)
    return array.dtype.kind in "SUT"


def _guess_targets(
    y: ArrayLike, n_classes: int, classes: ArrayLike | None
) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Take text as labels, and whole numbers too if they fit the class axis."""
    labels = as_labels("y", y)
    if classes is not None or labels.dtype.kind not in "biuf":
        return encode_labels(labels, n_classes, classes)
    if labels.dtype.kind != "f" or (labels == np.floor(labels)).all():
        with contextlib.suppress(ValueError):
            return encode_labels(labels, n_classes)
    return as_finite_vector("y", labels), None


def _describe_mismatch(given: Any, predictions: Predictions, n_targets: int) -> str:
    n_models, n_rows = len(predictions.models), predictions.n_rows
    if isinstance(predictions.models, tuple) or hasattr(given, "columns"):
        found = f"predictions has {n_models} models of {n_rows} rows each"
        turn = "give one entry or column a model, or else an array and its model_axis"
    else:
        axis = predictions.model_axis
        shape = predictions.models.swapaxes(0, axis).shape
        found = f"predictions has shape {shape}, which with model_axis={axis} is {n_rows} rows"
        turn = f"if the models are on axis {1 - axis}, pass model_axis={1 - axis}"
    remedy = turn if n_models == n_targets else "they must hold the same rows"
    return f"{found}, but y has shape ({n_targets},); {remedy}"
