"""The rows that an estimator is given, checked and put in a standard order."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ensel._inputs.arguments import Floats, as_finite_vector, as_weights, check_same_index
from ensel._inputs.splits import Rows
from ensel._inputs.targets import read_survival
from ensel.bundling._survival import SurvivalModel

MAX_MEAN_REPEATS = 4


@dataclass(frozen=True, eq=False)
class Sample:
    """Training rows. For a classifier, ``y`` holds class indices; for survival, (event, time)."""

    X: Floats
    y: NDArray[Any]
    weights: Floats

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Rows) -> "Sample":
        """Return these rows."""
        return Sample(self.X[rows], self.y[rows], self.weights[rows])

    def mean(self, values: NDArray[Any]) -> Any:
        """Return the weighted mean over the rows, which are the first axis."""
        return self.weights @ values / self.weights.sum()

    def standard(self) -> "Sample":
        """Return the rows that have weight, in an order that depends on their contents alone.

        Small whole-number weights become repeated rows. A fit then depends neither on the order
        of the rows nor on which way they were repeated, even where it draws rows or breaks ties.
        """
        rows = np.flatnonzero(self.weights)
        table = np.ascontiguousarray(np.column_stack([self.X, self.y, self.weights])[rows])
        rows = rows[table.view(f"V{table[0].nbytes}").ravel().argsort()]
        weights = self.weights[rows]
        if weights.mean() > MAX_MEAN_REPEATS or (weights % 1).any():
            return self.take(rows)
        rows = rows.repeat(weights.astype(np.intp))
        return Sample(self.X[rows], self.y[rows], np.ones(len(rows)))

    def standardised(self) -> tuple[Floats, Floats, Floats]:
        """Return ``X`` at mean 0 and variance 1, with each column's centre and scale."""
        return standardise(self.X, self.weights)


def standardise(values: Floats, weights: Floats) -> tuple[Floats, Any, Any]:
    """Return the values at mean 0 and variance 1, their centre and their scale.

    A constant column becomes exactly 0, with a scale of 1.
    """
    shares, spread = weights / weights.sum(), np.ptp(values, axis=0)
    centre = values[0] + shares @ (values - values[0])
    unit = np.where(spread > 0, spread, 1)  # Squares of the raw values could overflow.
    scale = unit * np.sqrt(shares @ ((values - centre) / unit) ** 2)
    scale = np.where(scale > 0, scale, 1)
    return (values - centre) / scale, centre, scale


def read_sample(owner: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> Sample:
    """Check the arguments of ``fit``, and record the features and classes on the owner."""
    check_same_index(X=X, y=y, sample_weight=sample_weight)
    is_survival = isinstance(owner, SurvivalModel)
    if is_survival:
        y = np.column_stack(read_survival(y))
    features, targets = validate_data(
        owner, X, y, ensure_min_samples=2, multi_output=is_survival, **_form_of_x(owner)
    )
    weights = as_weights(sample_weight, len(targets))
    if weights is None:
        weights = np.ones(len(targets))
    if is_survival:
        if weights @ targets[:, 0] == 0:
            raise ValueError("y has no event with any weight; censored rows alone show no risk")
        return Sample(features, targets, weights)
    if not is_classifier(owner):
        return Sample(features, as_finite_vector("y", targets), weights)

    check_classification_targets(targets)
    classes, indices = np.unique(targets, return_inverse=True)
    if len(classes) > 2 and not get_tags(owner).classifier_tags.multi_class:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} classes; wrap "
            f"{type(owner).__name__} in sklearn.multiclass.OneVsRestClassifier"
        )
    if len(weighed := classes[np.unique(indices[weights > 0])].tolist()) < 2:
        raise ValueError(f"y has only one class with any weight, {weighed[0]!r}; two are needed")
    owner.classes_ = classes
    return Sample(features, indices, weights)


def read_new_rows(owner: Any, X: Any) -> Floats:
    """Check rows to predict against those that the owner was fitted on."""
    check_is_fitted(owner)
    rows: Floats = validate_data(owner, X, reset=False, **_form_of_x(owner))
    return rows


def _form_of_x(owner: Any) -> dict[str, Any]:
    finite = "allow-nan" if get_tags(owner).input_tags.allow_nan else True
    return {"dtype": np.float64, "ensure_all_finite": finite}
