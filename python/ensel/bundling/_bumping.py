"""Bumping: a search over bootstrap samples for one better model."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.metaestimators import available_if

from ensel._inputs.arguments import Floats
from ensel.bundling._base_learner import Bundle, probabilities
from ensel.bundling._sample import Sample, read_new_rows
from ensel.bundling._settings import check_size


class _Bumping(Bundle):
    # A full tree has no training error, so no other could beat it.
    _default_depth = 3

    def __init__(
        self, estimator: Any = None, *, n_estimators: int = 50, random_state: Any = 0
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the candidates, and keep the first of those with the least error on these rows."""
        n_samples = check_size("n_estimators", self.n_estimators)
        learner, sample = self._read(X, y, sample_weight)
        sample = sample.standard()
        best, best_index = learner.fit_sample(sample), 0
        errors = [self._error(best, sample)]
        for index in range(1, n_samples + 1):
            rows = learner.bootstrap(sample.weights)
            model = learner.fit(sample.X[rows], sample.y[rows])
            errors.append(self._error(model, sample))
            if errors[index] < errors[best_index]:
                best, best_index = model, index
        self.estimator_, self.best_index_, self.errors_ = best, best_index, np.array(errors)
        return self

    def _error(self, model: Any, sample: Sample) -> float:
        gaps = model.predict(sample.X) - sample.y
        return float(sample.mean(gaps != 0 if is_classifier(self) else gaps**2))


class BumpingRegressor(RegressorMixin, _Bumping):
    """The one model, of those fitted to the rows and to bootstrap samples, that fits the rows best.

    Parameters
    ----------
    estimator : regressor, optional
        It should be too small to fit the rows exactly. The default is a tree of depth 3.
    n_estimators : int, default 50
        The number of bootstrap samples.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the draws and for the copies of ``estimator``.

    Attributes
    ----------
    estimator_ : regressor
        The model that is kept.
    errors_ : ndarray
        Each candidate's mean squared error. The first is the one fitted to the rows themselves.
    best_index_ : int
        The place of ``estimator_`` in ``errors_``.

    Examples
    --------
    >>> BumpingRegressor().fit([[0], [1], [2]], [5, 7, 6]).predict([[1]]).tolist()
    [7.0]
    """

    _base_kind = "regressor"

    def predict(self, X: Any) -> Floats:
        """Return the kept model's predictions."""
        rows = read_new_rows(self, X)
        predictions: Floats = self.estimator_.predict(rows)
        return predictions


class BumpingClassifier(ClassifierMixin, _Bumping):
    """Bumping for any number of classes, by the share of rows that a model gets wrong.

    Parameters
    ----------
    estimator, n_estimators, random_state
        As for `BumpingRegressor`, with a classifier.

    Attributes
    ----------
    estimator_, errors_, best_index_
        As for `BumpingRegressor`. The model is fitted to class indices.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> BumpingClassifier().fit([[0], [1], [2]], list("aba")).predict([[1]]).tolist()
    ['b']
    """

    _base_kind = "classifier"

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the kept model's class for each row."""
        rows = read_new_rows(self, X)
        labels: NDArray[Any] = self.classes_[self.estimator_.predict(rows)]
        return labels

    @available_if(lambda self: hasattr(self._base(), "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Return the kept model's probabilities, in the order of ``classes_``."""
        rows = read_new_rows(self, X)
        return probabilities(self.estimator_, rows, len(self.classes_))
