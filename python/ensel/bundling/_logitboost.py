"""LogitBoost: Newton's method on the log loss, with a regressor for each step."""

from typing import Any

import numpy as np
from scipy.special import log_expit

from ensel._inputs.arguments import Floats
from ensel.bundling._base_learner import BaseLearner
from ensel.bundling._sample import Sample
from ensel.bundling._settings import check_positive, check_share
from ensel.bundling._stagewise import LogisticBoosting, reweighted

MIN_LOG_WEIGHT = np.log(1e-15)


class LogitBoostClassifier(LogisticBoosting):
    """LogitBoost for two classes.

    Each round fits ``(y - p) / w`` by least squares, with weights ``w = p (1 - p)``.

    Parameters
    ----------
    estimator : regressor, optional
        It needs ``sample_weight``. The default is a stump.
    n_estimators : int, default 50
        The number of rounds.
    learning_rate : float, default 1
        The share of each round's output that is added.
    max_response : float, default 4
        The cap on the size of ``(y - p) / w``, which grows without bound for a confident error.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the copies of ``estimator``.

    Attributes
    ----------
    estimators_ : list
        Each round's regressor.
    estimator_weights_ : ndarray
        The factor by which each one adds to the log-odds.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> model = LogitBoostClassifier().fit([[0], [1], [2], [3]], list("abba"))
    >>> model.predict([[0], [1.5], [3]]).tolist()
    ['a', 'b', 'a']
    """

    _base_kind = "regressor"
    _default_depth = 1

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        max_response: float = 4.0,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_response = max_response
        self.random_state = random_state

    def _start(self, sample: Sample) -> float:
        check_share("learning_rate", self.learning_rate, allow=1)
        check_positive("max_response", self.max_response)
        return 0.0

    def _fit_round(self, learner: BaseLearner, sample: Sample, score: Floats) -> tuple[Any, float]:
        signs = 2 * sample.y - 1
        log_right, log_wrong = log_expit(signs * score), log_expit(-signs * score)
        # The response's size is 1 over the probability of the right class.
        response = signs * np.exp(np.minimum(-log_right, np.log(self.max_response)))
        weights = reweighted(sample, np.maximum(log_right + log_wrong, MIN_LOG_WEIGHT))
        return learner.fit(sample.X, response, weights), self.learning_rate
