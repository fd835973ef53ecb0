"""The loop that every kind of boosting shares.

A running score starts at a constant. Each round fits a model to what the score still gets wrong,
and adds that model's weighted output to it.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._inputs.arguments import Floats
from ensel.bundling._base_learner import BaseLearner, Bundle
from ensel.bundling._classifiers import Classifier, TwoClassClassifier, two_columns
from ensel.bundling._sample import Sample, read_new_rows
from ensel.bundling._settings import check_size
from ensel.calibration import logistic_correction


class Stagewise(Bundle, ABC):
    """A weighted sum of models, fitted one after another."""

    @abstractmethod
    def _start(self, sample: Sample) -> float | Floats:
        """Check the settings, and return every row's score before the first round."""

    @abstractmethod
    def _fit_round(self, learner: BaseLearner, sample: Sample, score: Floats) -> tuple[Any, float]:
        """Return the next model and its weight. A weight of 0 ends the boosting."""

    def _output(self, model: Any, X: Floats) -> Floats:
        """Return what a model of weight 1 adds to the score."""
        output: Floats = model.predict(X)
        return output

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rounds to the rows of ``X``, their targets and their optional weights."""
        n_rounds = check_size("n_estimators", self.n_estimators)
        learner, sample = self._read(X, y, sample_weight)
        sample = sample.standard()
        start = self._start(sample)
        score = np.full((len(sample), *np.shape(start)), start)
        models: list[Any] = []
        weights = []
        for _ in range(n_rounds):
            model, weight = self._fit_round(learner, sample, score)
            if weight == 0 and models:
                break
            models.append(model)
            weights.append(weight)
            score += weight * self._output(model, sample.X)
        self._start_score = start
        self.estimators_, self.estimator_weights_ = models, np.array(weights)
        return self

    def _staged_scores(self, X: Any) -> Iterator[Floats]:
        rows = read_new_rows(self, X)
        score: Any = self._start_score
        for model, weight in zip(self.estimators_, self.estimator_weights_, strict=True):
            score = score + weight * self._output(model, rows)
            yield score

    def _final_score(self, X: Any) -> Floats:
        return deque(self._staged_scores(X), maxlen=1).pop()


class StagewiseClassifier(Classifier, Stagewise):
    """Boosting for classes."""

    @abstractmethod
    def _probabilities(self, score: Floats) -> Floats:
        """Return one column a class."""

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, in the order of ``classes_``."""
        return self._probabilities(self._final_score(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield `predict_proba` after each round."""
        return map(self._probabilities, self._staged_scores(X))

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """Yield `predict` after each round."""
        return map(self._labels, self.staged_predict_proba(X))


class LogisticBoosting(TwoClassClassifier, StagewiseClassifier):
    """Boosting for two classes, whose score is the log-odds of the positive one."""

    def _probabilities(self, score: Floats) -> Floats:
        return two_columns(logistic_correction(score / 2))

    def decision_function(self, X: Any) -> Floats:
        """Return each row's margin: half the log-odds of the positive class."""
        return self._final_score(X) / 2

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """Yield `decision_function` after each round."""
        return (score / 2 for score in self._staged_scores(X))


def reweighted(sample: Sample, log_factors: Floats) -> Floats:
    """Return the sample's weights times the factors, rescaled to the same total.

    The total matters to a base learner with a penalty.
    """
    logs = np.log(sample.weights) + log_factors
    weights = np.exp(np.maximum(logs - logs.max(), -100))
    rescaled: Floats = weights * (sample.weights.sum() / weights.sum())
    return rescaled
