"""Crumpling: the mean of a cross-validation's fold models."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from ensel._inputs.arguments import Floats, as_seed
from ensel._training.data import split_data
from ensel.bundling._base_learner import Bundle, probabilities
from ensel.bundling._classifiers import Classifier
from ensel.bundling._sample import read_new_rows


class _Crumpling(Bundle):
    def __init__(self, estimator: Any = None, *, cv: Any = 5, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.cv = cv
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit one model to each fold's training rows. Rows of one group stay in one fold."""
        if isinstance(self.cv, str):
            raise TypeError(
                f"cv must be a count of folds, a splitter or (train, test) pairs; got {self.cv!r}"
            )
        learner, sample = self._read(X, y, sample_weight)
        # The sample's y holds class indices, not the labels.
        indices = np.arange(len(self.classes_)) if hasattr(self, "classes_") else None
        seed = as_seed(self.random_state)
        data = split_data(sample.X, sample.y, sample.weights, indices, self.cv, groups, seed)
        self.estimators_ = [
            learner.fit_sample(sample.take(train).standard()) for train, _ in data.splits or ()
        ]
        return self


class CrumplingRegressor(RegressorMixin, _Crumpling):
    """The mean of a cross-validation's fold models.

    Parameters
    ----------
    estimator : regressor, optional
        The default is a full tree.
    cv : int, splitter or (train, test) pairs, default 5
        A count gives shuffled folds.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the folds and for the copies of ``estimator``.

    Attributes
    ----------
    estimators_ : list
        Each fold's model.

    Examples
    --------
    >>> CrumplingRegressor().fit([[0], [1]] * 5, [2, 8] * 5).predict([[1]]).tolist()
    [8.0]
    """

    _base_kind = "regressor"

    def predict(self, X: Any) -> Floats:
        """Return each row's mean over the fold models."""
        rows = read_new_rows(self, X)
        total = sum((model.predict(rows) for model in self.estimators_), np.zeros(len(rows)))
        return total / len(self.estimators_)


class CrumplingClassifier(Classifier, _Crumpling):
    """The mean of the fold models' probabilities, or of their votes if they have none.

    Parameters
    ----------
    estimator, cv, random_state
        As for `CrumplingRegressor`, with a classifier. A count gives stratified folds.

    Attributes
    ----------
    estimators_ : list
        Each fold's model, fitted to class indices.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> CrumplingClassifier().fit([[0], [1]] * 5, list("ab") * 5).predict([[1]]).tolist()
    ['b']
    """

    _base_kind = "classifier"

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, in the order of ``classes_``."""
        rows = read_new_rows(self, X)
        total = np.zeros((len(rows), len(self.classes_)))
        for model in self.estimators_:
            total += probabilities(model, rows, len(self.classes_))
        return total / len(self.estimators_)
