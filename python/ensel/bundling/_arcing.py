"""Arc-x4: boosting by resampling, with a plain vote."""

from typing import Any

import numpy as np

from ensel._inputs.arguments import Floats
from ensel.bundling._base_learner import BaseLearner, votes
from ensel.bundling._sample import Sample
from ensel.bundling._stagewise import StagewiseClassifier


class ArcX4Classifier(StagewiseClassifier):
    """Arc-x4: each round draws rows in proportion to ``1 + m**4``, for ``m`` errors so far.

    It takes any number of classes. A class's probability is its share of the votes.

    Parameters
    ----------
    estimator : classifier, optional
        It needs neither weights nor probabilities. The default is a full tree.
    n_estimators : int, default 50
        The number of rounds.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the draws and for the copies of ``estimator``.

    Attributes
    ----------
    estimators_ : list
        Each round's model, fitted to class indices.
    estimator_weights_ : ndarray
        All 1.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> model = ArcX4Classifier().fit([[0], [1], [4], [5], [8], [9]], list("aabbcc"))
    >>> model.predict([[0], [4.5], [9]]).tolist()
    ['a', 'b', 'c']
    """

    _base_kind = "classifier"

    def __init__(
        self, estimator: Any = None, *, n_estimators: int = 50, random_state: Any = 0
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _start(self, sample: Sample) -> Floats:
        return np.zeros(len(self.classes_))

    def _fit_round(self, learner: BaseLearner, sample: Sample, score: Floats) -> tuple[Any, float]:
        errors = score.sum(axis=1) - score[np.arange(len(sample)), sample.y]
        rows = learner.bootstrap(sample.weights * (1 + errors**4))
        return learner.fit(sample.X[rows], sample.y[rows]), 1.0

    def _output(self, model: Any, X: Floats) -> Floats:
        return votes(model, X, len(self.classes_))

    def _probabilities(self, score: Floats) -> Floats:
        shares: Floats = score / score.sum(axis=1, keepdims=True)
        return shares
