"""The losses of gradient boosting. Each gives a start, residuals, and a step for a leaf."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.special import expit

from ensel._inputs.arguments import Floats
from ensel.bundling._risk_sets import RiskSets

# The most that one leaf moves a logarithm or log-odds; a pure leaf would ask for infinity.
MAX_LOG_STEP = 4.0
# A prior variance of 0.1 for a leaf's log hazard ratio. Trees cut off rows with few expected
# events, whose unshrunk steps are mostly noise.
PRIOR_EVENTS = 10


class Loss(ABC):
    """A loss of a target and a score."""

    @abstractmethod
    def start(self, y: Floats, weights: Floats) -> float:
        """Return the constant score to start from."""

    @abstractmethod
    def residuals(self, y: Floats, score: Floats, weights: Floats) -> Floats:
        """Begin a round, and return the negative gradient."""

    @abstractmethod
    def step(self, y: Floats, score: Floats, weights: Floats) -> float:
        """Return what to add to the scores of one leaf's rows in this round."""


class SquaredError(Loss):
    def start(self, y: Floats, weights: Floats) -> float:
        return float(weights @ y / weights.sum())

    def residuals(self, y: Floats, score: Floats, weights: Floats) -> Floats:
        return y - score

    def step(self, y: Floats, score: Floats, weights: Floats) -> float:
        return self.start(y - score, weights)


class Huber(Loss):
    """Squared error up to a quantile of the round's errors, and absolute error beyond it."""

    def __init__(self, quantile: float) -> None:
        self._quantile = quantile
        self._bend = 0.0

    def start(self, y: Floats, weights: Floats) -> float:
        return weighted_quantile(y, weights, 0.5)

    def residuals(self, y: Floats, score: Floats, weights: Floats) -> Floats:
        errors = y - score
        # Exact rows are left out, or a target that is mostly one value would put the bend at 0.
        self._bend = weighted_quantile(np.abs(errors), weights * (errors != 0), self._quantile)
        return errors.clip(-self._bend, self._bend)

    def step(self, y: Floats, score: Floats, weights: Floats) -> float:
        median = weighted_quantile(y - score, weights, 0.5)
        rest = (y - score - median).clip(-self._bend, self._bend)
        return median + float(weights @ rest / weights.sum())


class Bernoulli(Loss):
    """The score is the log-odds, and a leaf takes one step of Newton's method."""

    def start(self, y: Floats, weights: Floats) -> float:
        return float(np.log(weights @ y) - np.log(weights @ (1 - y)))

    def residuals(self, y: Floats, score: Floats, weights: Floats) -> Floats:
        residuals: Floats = np.where(y, expit(-score), -expit(score))
        return residuals

    def step(self, y: Floats, score: Floats, weights: Floats) -> float:
        slope = weights @ self.residuals(y, score, weights)
        return _newton_step(slope, weights @ (expit(score) * expit(-score)))


class Poisson(Loss):
    """The score is the logarithm of the mean."""

    def start(self, y: Floats, weights: Floats) -> float:
        if y.min() < 0 or y.max() == 0:
            raise ValueError(
                f"y runs from {y.min():g} to {y.max():g}, but loss='poisson' needs counts or "
                "rates, none negative and not all 0; use another loss"
            )
        return float(np.log(weights @ y / weights.sum()))

    def residuals(self, y: Floats, score: Floats, weights: Floats) -> Floats:
        residuals: Floats = y - np.exp(score)
        return residuals

    def step(self, y: Floats, score: Floats, weights: Floats) -> float:
        if (observed := weights @ y) == 0:
            return -MAX_LOG_STEP
        log_expected = score.max() + np.log(weights @ np.exp(score - score.max()))
        return float(np.clip(np.log(observed) - log_expected, -MAX_LOG_STEP, MAX_LOG_STEP))


class Cox(Loss):
    """The partial likelihood of (event, time). The score is the logarithm of the hazard ratio.

    Given the round's baseline hazard, a row's event is a Poisson count whose mean is its cumulative
    hazard. A leaf takes one step of Newton's method on that, under a ridge.
    """

    def start(self, y: Floats, weights: Floats) -> float:
        return 0.0

    def residuals(self, y: Floats, score: Floats, weights: Floats) -> Floats:
        sets = RiskSets(y, weights)
        self._times, self._log_baseline = sets.event_times, sets.log_baseline(score)
        self._ridge = PRIOR_EVENTS * weights.mean()
        return y[:, 0] - self._expected(y, score)

    def step(self, y: Floats, score: Floats, weights: Floats) -> float:
        expected = weights @ self._expected(y, score)
        return _newton_step(weights @ y[:, 0] - expected, expected + self._ridge)

    def _expected(self, y: Floats, score: Floats) -> Floats:
        log_baseline = self._log_baseline[self._times.searchsorted(y[:, 1], side="right")]
        expected: Floats = np.exp(score + log_baseline)
        return expected


def _newton_step(slope: Any, curvature: Any) -> float:
    return float(slope / max(curvature, abs(slope) / MAX_LOG_STEP)) if slope else 0.0


def weighted_quantile(values: Floats, weights: Floats, share: float) -> float:
    """Return the least value that, with those below it, holds that share of the weight."""
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(share * totals[-1])]])
