"""Any fitted model or function, as checked predictions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.pipeline import Pipeline

from ensel._inputs.arguments import Floats, as_real_array
from ensel._inputs.labels import as_labels, encode_labels
from ensel._tables import Columns

_SLACK = 1e-3  # For the rounding in low-precision probabilities.


class Teacher:
    """Gives one value, P(positive) or row of class probabilities for each row."""

    def __init__(self, model: Any, classes: ArrayLike | None, rows: Columns) -> None:
        self.model = model
        self._has_probabilities = hasattr(model, "predict_proba")
        self.call = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
        if not callable(self.call) or isinstance(model, type):
            raise TypeError(
                "teacher must be a fitted model with predict_proba or predict, or a function of "
                f"the rows; got {model!r}"
            )
        self.is_function = self.call is model
        own = getattr(model, "classes_", None)
        if own is not None and classes is not None:
            raise ValueError("classes does not apply to a teacher with classes_; leave it out")
        self._gives_labels = own is not None and not self._has_probabilities
        self.classes: NDArray[Any] | None = None
        if own is not None or classes is not None:
            self.classes = as_labels("classes", classes if own is None else own).copy()
            if len(set(self.classes.tolist())) < max(len(self.classes), 2):
                raise ValueError(f"classes must be two or more distinct labels; got {self.classes}")
        else:
            shape = np.shape(self.call(rows.part(0, 2).data))
            n_columns = shape[1] if len(shape) == 2 else 1
            if n_columns > 1 or self._has_probabilities:
                self.classes = np.arange(max(n_columns, 2))
        ensemble = _ensemble_of(model)
        self.threshold = getattr(ensemble, "threshold", None)
        self.class_weights = getattr(ensemble, "class_weights", None)

    def label(self, rows: Columns) -> Floats:
        """Return the predictions for these rows."""
        given = self.call(rows.data)
        if self._gives_labels and self.classes is not None:
            n_classes = len(self.classes)
            given = np.eye(n_classes)[encode_labels(given, n_classes, self.classes)[0]]
        outputs = as_real_array("the teacher's predictions", given).astype(np.float64)
        if outputs.shape == (rows.n_rows, 1):
            outputs = outputs[:, 0]
        shapes: list[tuple[int, ...]] = []
        if self.classes is None or len(self.classes) == 2:
            shapes.append((rows.n_rows,))
        if self.classes is not None:
            shapes.append((rows.n_rows, len(self.classes)))
        if outputs.shape not in shapes:
            raise ValueError(
                f"the teacher's predictions for {rows.argument} must have shape "
                f"{' or '.join(map(str, shapes))}; got {outputs.shape}"
            )
        if not np.isfinite(outputs).all():
            raise ValueError(
                f"the teacher predicts NaN or inf for some of {rows.argument}; if it takes only "
                "certain numbers in a column, name that column in categorical="
            )
        return outputs if self.classes is None else _as_probabilities(outputs)


def _ensemble_of(model: Any) -> Any:
    """Return any ensemble that decides, even at the end of a pipeline or inside a search."""
    if hasattr(model, "best_estimator_"):
        return _ensemble_of(model.best_estimator_)
    if isinstance(model, Pipeline):
        return _ensemble_of(model[-1])
    return getattr(model, "ensemble_", None)


def _as_probabilities(outputs: Floats) -> Floats:
    sums = outputs.sum(axis=1) if outputs.ndim == 2 else 1.0
    if outputs.min() < -_SLACK or outputs.max() > 1 + _SLACK or np.abs(sums - 1).max() > _SLACK:
        raise ValueError(
            "the teacher's class probabilities must be from 0 to 1, and sum to 1 in each row; "
            "pass a function that converts its scores, or that returns one value a row"
        )
    return (outputs[:, 1] if outputs.shape[1:] == (2,) else outputs).clip(0, 1)
