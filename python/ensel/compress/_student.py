"""The small model that `distill` returns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel.compress._features import Features
from ensel.compress._net import Net
from ensel.compress._report import Report
from ensel.compress._teacher import Teacher

_BLOCK_ROWS = 8_192
_CACHED_ROWS = 512  # A net's hidden layers for this many rows stay in the processor's cache.


class Student:
    """A net or a tree that takes the same raw rows as its teacher. It comes from `distill`.

    It is not built directly. It pickles, and holds neither the teacher nor any row.

    Attributes
    ----------
    classes_ : ndarray or None
        The labels, in the order of `predict_proba`; None for regression.
    report : Report
        Its size, speed and score beside the teacher's.
    """

    report: Report
    _state_version = 2

    def __init__(self, features: Features, model: Any, teacher: Teacher) -> None:
        self._features, self._model, self.classes_ = features, model, teacher.classes
        self._threshold, self._class_weights = teacher.threshold, teacher.class_weights

    @property
    def tree(self) -> Any:
        """A born-again tree's ``DecisionTreeRegressor``, to print or plot; None for a net."""
        return None if isinstance(self._model, Net) else self._model

    @property
    def feature_names(self) -> list[str]:
        """The names of the inputs of `tree`, such as "age" and "colour is red"."""
        return self._features.names()

    def predict_proba(self, X: Any) -> Floats:
        """Return one column of probabilities for each of ``classes_``."""
        if self.classes_ is None:
            raise TypeError("this student predicts values, not classes; call predict")
        outputs = self._outputs(X)
        return outputs if outputs.ndim == 2 else np.column_stack([1 - outputs, outputs])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return values, or classes: the likeliest, or as a teacher's ensemble would decide."""
        outputs = self._outputs(X)
        if self.classes_ is None:
            return outputs
        if outputs.ndim == 2:
            weights = 1 if self._class_weights is None else self._class_weights
            return np.asarray(self.classes_[(outputs * weights).argmax(axis=1)])
        is_positive = outputs > 0.5 if self._threshold is None else outputs >= self._threshold
        return self.classes_[is_positive.astype(np.intp)]

    def __repr__(self) -> str:
        if self.tree is not None:
            return f"<Student: a tree of {self.tree.get_n_leaves():,} leaves>"
        widths = [len(self._model.weights[0]), *map(len, self._model.biases)]
        return f"<Student: a {'-'.join(map(str, widths))} net>"

    def _outputs(self, X: Any) -> Floats:
        rows = self._features.read("X", X)
        step = _CACHED_ROWS if self.tree is None else _BLOCK_ROWS
        outputs = []
        for block in rows.blocks(_BLOCK_ROWS):
            matrix = self._features.encode(block)
            outputs += [
                self._model.predict(matrix[i : i + step]) for i in range(0, len(matrix), step)
            ]
        return np.concatenate(outputs)
