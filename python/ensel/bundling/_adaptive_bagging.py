"""Adaptive bagging: each stage bags what the stages before it get wrong out of bag."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin

from ensel._inputs.arguments import Floats
from ensel.bundling._base_learner import BaseLearner, Bundle
from ensel.bundling._classifiers import TwoClassClassifier, two_columns
from ensel.bundling._sample import Sample, read_new_rows
from ensel.bundling._settings import check_size

STOPPING_RATIO = 1.1


class _AdaptiveBagging(Bundle):
    _base_kind = "regressor"

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        max_stages: int = 10,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_stages = max_stages
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the stages. Rows are drawn in proportion to their optional weights."""
        n_models = check_size("n_estimators", self.n_estimators)
        max_stages = check_size("max_stages", self.max_stages)
        learner, sample = self._read(X, y, sample_weight)
        sample = sample.standard()
        residuals = sample.y.astype(np.float64)
        stages, errors = [], []
        for _ in range(max_stages):
            models, out_of_bag = _bag(learner, sample, residuals, n_models)
            residuals = residuals - out_of_bag
            stages.append(models)
            errors.append(sample.mean(residuals**2))
            if errors[-1] == 0 or errors[-1] > STOPPING_RATIO * min(errors):
                break
        self.n_stages_ = int(np.argmin(errors)) + 1
        self.estimators_, self.oob_errors_ = stages[: self.n_stages_], np.array(errors)
        return self

    def _staged_sums(self, X: Any) -> Iterator[Floats]:
        rows = read_new_rows(self, X)
        total = np.zeros(len(rows))
        for models in self.estimators_:
            total += sum(model.predict(rows) for model in models) / len(models)
            yield total.copy()


def _bag(
    learner: BaseLearner, sample: Sample, targets: Floats, n_models: int
) -> tuple[list[Any], Floats]:
    """Return the models, and each row's mean over those that did not see it, or else over all."""
    models = []
    total, unseen_total, n_unseen = np.zeros((3, len(sample)))
    for _ in range(n_models):
        rows = learner.bootstrap(sample.weights)
        models.append(learner.fit(sample.X[rows], targets[rows]))
        predictions = models[-1].predict(sample.X)
        is_unseen = np.bincount(rows, minlength=len(sample)) == 0
        total += predictions
        unseen_total += predictions * is_unseen
        n_unseen += is_unseen
    return models, np.divide(unseen_total, n_unseen, out=total / n_models, where=n_unseen > 0)


class AdaptiveBaggingRegressor(RegressorMixin, _AdaptiveBagging):
    """Bagging, repeated on its own out-of-bag residuals, which lowers bias as well as variance.

    It stops when the residuals' mean square passes 1.1 times its minimum, and keeps the stages up
    to that minimum.

    Parameters
    ----------
    estimator : regressor, optional
        The default is a full tree.
    n_estimators : int, default 50
        The models in each stage.
    max_stages : int, default 10
        The most stages to try; 1 gives plain bagging.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the draws and for the copies of ``estimator``.

    Attributes
    ----------
    estimators_ : list of lists
        The models of each stage that is kept.
    n_stages_ : int
        The number of those stages.
    oob_errors_ : ndarray
        The residuals' mean square after each stage that was tried.

    Examples
    --------
    >>> model = AdaptiveBaggingRegressor().fit([[0], [1]] * 10, [2, 8] * 10)
    >>> model.predict([[0], [1]]).tolist()
    [2.0, 8.0]
    """

    def predict(self, X: Any) -> Floats:
        """Return each row's sum over the stages."""
        return deque(self._staged_sums(X), maxlen=1).pop()

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """Yield `predict` after each stage; the first is plain bagging."""
        return self._staged_sums(X)


class AdaptiveBaggingClassifier(TwoClassClassifier, _AdaptiveBagging):
    """Adaptive bagging for two classes: regression on 0 and 1, clipped to a probability.

    Parameters
    ----------
    estimator, n_estimators, max_stages, random_state
        As for `AdaptiveBaggingRegressor`; ``estimator`` is a regressor here too.

    Attributes
    ----------
    estimators_, n_stages_, oob_errors_
        As for `AdaptiveBaggingRegressor`.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> model = AdaptiveBaggingClassifier().fit([[0], [1]] * 10, list("ab") * 10)
    >>> model.predict_proba([[1]]).tolist()
    [[0.0, 1.0]]
    """

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, in the order of ``classes_``."""
        return deque(self.staged_predict_proba(X), maxlen=1).pop()

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield `predict_proba` after each stage; the first is plain bagging."""
        return (two_columns(total.clip(0, 1)) for total in self._staged_sums(X))

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """Yield `predict` after each stage."""
        return map(self._labels, self.staged_predict_proba(X))
