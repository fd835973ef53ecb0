"""Stochastic gradient boosting, with subsampling and weight trimming."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.tree import DecisionTreeRegressor

from ensel._inputs.arguments import Floats, check_choice
from ensel._inputs.splits import Rows
from ensel.bundling import _losses
from ensel.bundling._base_learner import BaseLearner
from ensel.bundling._sample import Sample
from ensel.bundling._settings import check_share
from ensel.bundling._stagewise import LogisticBoosting, Stagewise
from ensel.bundling._survival import SurvivalModel


class _GradientBoosting(Stagewise):
    _base_kind = "regressor"
    _default_depth = 3

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        subsample: float = 0.5,
        trim: float = 0.0,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.trim = trim
        self.random_state = random_state

    @abstractmethod
    def _loss(self) -> _losses.Loss: ...

    def _start(self, sample: Sample) -> float:
        tree = self._base()
        if not isinstance(tree, DecisionTreeRegressor) or tree.monotonic_cst is not None:
            raise TypeError(
                "estimator must be a DecisionTreeRegressor or an ExtraTreeRegressor without "
                f"monotonic_cst, since each leaf is refitted to the loss; got {tree!r}"
            )
        check_share("learning_rate", self.learning_rate, allow=1)
        check_share("subsample", self.subsample, allow=1)
        check_share("trim", self.trim, allow=0)
        return self._loss().start(sample.y, sample.weights)

    def _fit_round(self, learner: BaseLearner, sample: Sample, score: Floats) -> tuple[Any, float]:
        if self.subsample < 1:
            size = max(int(self.subsample * len(sample)), 1)
            drawn = learner.rng.choice(len(sample), size, replace=False)
            sample, score = sample.take(drawn), score[drawn]
        loss, y, weights = self._loss(), sample.y, sample.weights
        residuals = loss.residuals(y, score, weights)
        kept = _heavy_rows(weights * np.abs(residuals), self.trim) if self.trim else slice(None)
        # A tree takes a variance below 1e-16 for none, so the residuals' unit must not matter.
        unit = np.abs(residuals).max() or 1
        tree = learner.fit(sample.X[kept], residuals[kept] / unit, weights[kept])

        # Trimmed rows count here: without those that fit well, a leaf would overshoot.
        leaves = tree.apply(sample.X)
        order = leaves.argsort(kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(leaves[order])) + 1):
            tree.tree_.value[leaves[rows[0]]] = loss.step(y[rows], score[rows], weights[rows])
        return tree, self.learning_rate


def _heavy_rows(weights: Floats, trim: float) -> Rows:
    """Leave out the lightest rows, which hold less than ``trim`` of the weight; ties stay."""
    return np.flatnonzero(weights >= _losses.weighted_quantile(weights, weights, trim))


class StochasticGradientBoostingClassifier(LogisticBoosting, _GradientBoosting):
    """Stochastic gradient boosting for two classes, with the Bernoulli loss.

    Parameters
    ----------
    estimator, n_estimators, learning_rate, subsample, trim, random_state
        As for `StochasticGradientBoostingRegressor`.

    Attributes
    ----------
    estimators_ : list
        Each round's regression tree.
    estimator_weights_ : ndarray
        The factor by which each one adds to the log-odds.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> model = StochasticGradientBoostingClassifier(trim=0.1)
    >>> model.fit([[0], [1], [2], [3]] * 5, list("abba") * 5).predict([[0], [1], [3]]).tolist()
    ['a', 'b', 'a']
    """

    def _loss(self) -> _losses.Loss:
        return _losses.Bernoulli()


class StochasticGradientBoostingRegressor(RegressorMixin, _GradientBoosting):
    """Stochastic gradient boosting with squared, Huber or Poisson loss.

    Parameters
    ----------
    estimator : DecisionTreeRegressor or ExtraTreeRegressor, optional
        The default has depth 3.
    loss : {"squared_error", "huber", "poisson"}, default "squared_error"
        "huber" resists outliers in ``y``. "poisson" is for counts, and predicts their mean.
    huber_quantile : float, optional
        The quantile of each round's absolute errors at which "huber" turns linear; 0.9 if unset.
    n_estimators : int, default 100
        The number of rounds.
    learning_rate : float, default 0.1
        The share of each round's output that is added.
    subsample : float, default 0.5
        The share of the rows that each round draws, without replacement.
    trim : float, default 0
        Each tree is grown without the lightest rows that together hold this share of the weight.
        A row weighs its sample weight times the size of its gradient.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the draws and the trees.

    Attributes
    ----------
    estimators_ : list
        Each round's tree.
    estimator_weights_ : ndarray
        The factor by which each one adds to the prediction, or for "poisson" to its logarithm.

    Examples
    --------
    >>> model = StochasticGradientBoostingRegressor(loss="poisson")
    >>> model.fit([[0], [1]] * 10, [2, 8] * 10).predict([[0], [1]]).round(2).tolist()
    [2.0, 8.0]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        loss: str = "squared_error",
        huber_quantile: float | None = None,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        subsample: float = 0.5,
        trim: float = 0.0,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            estimator,
            n_estimators=n_estimators,
            learning_rate=learning_rate,
            subsample=subsample,
            trim=trim,
            random_state=random_state,
        )
        self.loss = loss
        self.huber_quantile = huber_quantile

    def _loss(self) -> _losses.Loss:
        name = check_choice("loss", self.loss, ("squared_error", "huber", "poisson"))
        if name == "huber":
            quantile = 0.9 if self.huber_quantile is None else self.huber_quantile
            return _losses.Huber(check_share("huber_quantile", quantile))
        if self.huber_quantile is not None:
            raise ValueError(f"huber_quantile does not apply to loss={name!r}; leave it out")
        return _losses.Poisson() if name == "poisson" else _losses.SquaredError()

    def _start(self, sample: Sample) -> float:
        start = super()._start(sample)
        self._has_log_link = self.loss == "poisson"
        return start

    def _mean(self, score: Floats) -> Floats:
        return np.exp(score) if self._has_log_link else score.copy()

    def predict(self, X: Any) -> Floats:
        """Return each row's prediction."""
        return self._mean(self._final_score(X))

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """Yield `predict` after each round."""
        return map(self._mean, self._staged_scores(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == "poisson"
        return tags


class StochasticGradientBoostingSurvival(SurvivalModel, _GradientBoosting):
    """Cox boosting: stochastic gradient boosting on the partial likelihood, with Breslow's ties.

    ``y`` is a structured array of (event, time), as in scikit-survival.

    Parameters
    ----------
    estimator, n_estimators, learning_rate, subsample, trim, random_state
        As for `StochasticGradientBoostingRegressor`.

    Attributes
    ----------
    estimators_ : list
        Each round's regression tree.
    estimator_weights_ : ndarray
        The factor by which each one adds to the risk.

    Examples
    --------
    >>> y = np.array([(True, 2), (True, 5), (False, 9)] * 5, [("event", bool), ("time", float)])
    >>> model = StochasticGradientBoostingSurvival().fit([[0], [1], [2]] * 5, y)
    >>> model.predict([[0], [1], [2]]).argsort().tolist()
    [2, 1, 0]
    """

    def _loss(self) -> _losses.Loss:
        return _losses.Cox()

    def predict(self, X: Any) -> Floats:
        """Return each row's risk: the logarithm of its hazard, up to a constant."""
        return self._final_score(X)

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """Yield `predict` after each round."""
        return map(np.copy, self._staged_scores(X))
