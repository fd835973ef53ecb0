"""Two kinds of AdaBoost, which fit a classifier to reweighted rows."""

from typing import Any

import numpy as np
from scipy.special import log_expit, logit

from ensel._inputs.arguments import Floats
from ensel.bundling._base_learner import BaseLearner
from ensel.bundling._sample import Sample
from ensel.bundling._settings import check_share
from ensel.bundling._stagewise import LogisticBoosting, reweighted

# A pure leaf, or a round without errors, would otherwise have an infinite say.
MIN_PROBABILITY = float(np.finfo(np.float64).eps)


class _AdaBoost(LogisticBoosting):
    _base_kind = "classifier"
    _default_depth = 1

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _start(self, sample: Sample) -> float:
        check_share("learning_rate", self.learning_rate, allow=1)
        return 0.0


class RealAdaBoostClassifier(_AdaBoost):
    """Real AdaBoost for two classes: each round adds half the logit of a model's probability.

    Parameters
    ----------
    estimator : classifier, optional
        It needs ``predict_proba`` and ``sample_weight``. The default is a stump.
    n_estimators : int, default 50
        The number of rounds.
    learning_rate : float, default 1
        The share of each round's output that is added.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the copies of ``estimator``.

    Attributes
    ----------
    estimators_ : list
        Each round's model, fitted to class indices.
    estimator_weights_ : ndarray
        The factor by which each one's logit adds to the log-odds.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> model = RealAdaBoostClassifier().fit([[0], [1], [2], [3]], list("abba"))
    >>> model.predict([[0], [1.5], [3]]).tolist()
    ['a', 'b', 'a']
    """

    def _start(self, sample: Sample) -> float:
        if not hasattr(self._base(), "predict_proba"):
            raise TypeError(
                f"estimator needs predict_proba, which {self.estimator!r} lacks; "
                "LogLossBoostClassifier needs only predict"
            )
        return super()._start(sample)

    def _fit_round(self, learner: BaseLearner, sample: Sample, score: Floats) -> tuple[Any, float]:
        weights = reweighted(sample, -(2 * sample.y - 1) * score / 2)
        return learner.fit(sample.X, sample.y, weights), self.learning_rate

    def _output(self, model: Any, X: Floats) -> Floats:
        logs = np.log(np.maximum(model.predict_proba(X), MIN_PROBABILITY, dtype=np.float64))
        log_odds: Floats = logs[:, 1] - logs[:, 0]
        return log_odds


class LogLossBoostClassifier(_AdaBoost):
    """AdaBoost for two classes, with each row weighted by the probability of the wrong class.

    That weight is bounded, so mislabelled rows gain less sway than under AdaBoost.

    Parameters
    ----------
    estimator : classifier, optional
        It needs ``sample_weight``. The default is a stump.
    n_estimators : int, default 50
        The most rounds. Boosting ends at a model that is no better than chance.
    learning_rate : float, default 1
        The share of each round's vote that is added.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the copies of ``estimator``.

    Attributes
    ----------
    estimators_ : list
        Each round's model, fitted to class indices.
    estimator_weights_ : ndarray
        What each one's vote adds to the log-odds, or takes from them.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> model = LogLossBoostClassifier().fit([[0], [1], [2], [3]], list("abba"))
    >>> model.predict([[0], [1.5], [3]]).tolist()
    ['a', 'b', 'a']
    """

    def _fit_round(self, learner: BaseLearner, sample: Sample, score: Floats) -> tuple[Any, float]:
        weights = reweighted(sample, log_expit(-(2 * sample.y - 1) * score))
        model = learner.fit(sample.X, sample.y, weights)
        error = np.average(model.predict(sample.X) != sample.y, weights=weights)
        return model, self.learning_rate * abs(logit(np.clip(error, MIN_PROBABILITY, 0.5))) / 2

    def _output(self, model: Any, X: Floats) -> Floats:
        return 2.0 * super()._output(model, X) - 1
