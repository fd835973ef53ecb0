"""Regressions on subsets of the variables, linear, logistic and Cox, with their BIC.

The variables are standardised. Every model but Cox's has an intercept, which comes first among its
coefficients. BIC is relative to no variables, and infinite for a subset that cannot be fitted: one
whose variables are collinear, or that is larger than ``max_size``.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf
from scipy.special import expit, log_expit

from ensel._inputs.arguments import Floats
from ensel.bundling._risk_sets import RiskSets

Masks = NDArray[np.bool_]

# A variable of which the others leave less than this share of the variance is collinear.
MIN_PIVOT = 1e-10
# Exact fits tie here instead of differing by rounding, so the smallest of them wins.
MIN_UNEXPLAINED = 1e-12
# Keeps coefficients finite when a subset separates the classes, or puts the events in order.
RIDGE = 1e-6
BATCH = 4096


def masks_of(codes: NDArray[np.intp], n_variables: int) -> Masks:
    """Return one row a subset; bit ``j`` of its code stands for variable ``j``."""
    bits = np.unpackbits(codes.astype("<u4")[:, None].view(np.uint8), axis=1, bitorder="little")
    return bits[:, :n_variables].astype(np.bool_)


class LinearSubsets:
    """Least squares, from the correlations of the variables and the target, which comes last."""

    def __init__(self, correlations: Floats, n_rows: float, max_size: int) -> None:
        self.correlations, self.n_rows, self.max_size = correlations, n_rows, max_size
        self.n_variables = len(correlations) - 1

    def bic(self, mask: Masks) -> float:
        """Return one subset's BIC."""
        factor = self.factor(mask)
        if factor is None:
            return math.inf
        size, cross = len(factor), self.correlations[-1, :-1][mask]
        explained = np.sum(np.linalg.solve(factor, cross) ** 2)
        return float(self._bic(self.correlations[-1, -1] - explained, size))

    def factor(self, mask: Masks) -> Floats | None:
        """Return the Cholesky factor of the subset's correlations, if it can be fitted."""
        chosen = np.flatnonzero(mask)
        if len(chosen) > self.max_size:
            return None
        if len(chosen) == 0:
            return np.empty((0, 0))
        factor, failed = dpotrf(self.correlations[chosen[:, None], chosen], lower=True)
        return None if failed or factor.diagonal().min() ** 2 <= MIN_PIVOT else np.asarray(factor)

    def every_bic(self) -> Floats:
        """Return every subset's BIC, in the order of their codes.

        Each subset of the first variables holds what it leaves unexplained of the covariances of
        the rest. The next variable doubles the subsets: leaving it out drops a row and a column,
        and taking it in is one step of Gaussian elimination. The matrices shrink as they multiply,
        so a subset costs a few operations in all.
        """
        left, sizes = self.correlations[..., None], np.zeros(1)
        for _ in range(self.n_variables):
            pivots, cross, rest = left[0, 0], left[0, 1:], left[1:, 1:]
            is_new = pivots > MIN_PIVOT
            ratios = cross / np.where(is_new, pivots, np.inf)
            left = np.concatenate([rest, rest - ratios[:, None] * cross], axis=2)
            sizes = np.concatenate([sizes, np.where(is_new, sizes + 1, np.inf)])
        return np.where(sizes > self.max_size, np.inf, self._bic(left[0, 0], sizes))

    def _bic(self, unexplained: Floats, sizes: Floats | int) -> Floats:
        misfit = np.log(np.maximum(unexplained, MIN_UNEXPLAINED))
        bic: Floats = self.n_rows * misfit + sizes * math.log(self.n_rows)
        return bic

    def coefficients(self, masks: Masks) -> tuple[Floats, Floats]:
        """Return each subset's slopes, and the variance that it leaves unexplained."""
        slopes, cross = np.zeros(masks.shape), self.correlations[-1, :-1]
        for models, chosen in _batches_of_one_size(masks):
            blocks = self.correlations[chosen[..., None], chosen[:, None]]
            slopes[models[:, None], chosen] = np.linalg.solve(blocks, cross[chosen, None])[..., 0]
        return slopes, np.maximum(self.correlations[-1, -1] - slopes @ cross, 0)


def _batches_of_one_size(masks: Masks) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Yield some models' places, and one row of variables for each."""
    sizes = masks.sum(axis=1)
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        for models in np.split(alike, range(BATCH, len(alike), BATCH)):
            yield models, masks[models].nonzero()[1].reshape(-1, size)


class LikelihoodSubsets(ABC):
    """Maximum likelihood, by Newton's method. ``linear`` judges which subsets can be fitted.

    A subset's design has one row a coefficient, and its product with them gives the rows' scores.
    """

    def __init__(self, weights: Floats, linear: LinearSubsets, n_observed: float) -> None:
        self.n_variables = linear.n_variables
        self._weights, self._linear, self._penalty = weights, linear, math.log(n_observed)
        design, coefs = self._start(np.zeros(self.n_variables, np.bool_))
        self._null_deviance = self._deviance(coefs @ design)

    @abstractmethod
    def _start(self, mask: Masks) -> tuple[Floats, Floats]:
        """Return the subset's design, and the coefficients that fit as no variables do."""

    @abstractmethod
    def _deviance(self, scores: Floats) -> float: ...

    @abstractmethod
    def _derivatives(self, design: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Return the log likelihood's gradient in the coefficients, and their information."""

    def bic(self, mask: Masks) -> float:
        """Return one subset's BIC."""
        if self._linear.factor(mask) is None:
            return math.inf
        return self.fit(mask)[2] - self._null_deviance + int(mask.sum()) * self._penalty

    def every_bic(self) -> Floats:
        """Return every subset's BIC, in the order of their codes."""
        masks = masks_of(np.arange(2**self.n_variables), self.n_variables)
        return np.array([self.bic(mask) for mask in masks])

    def fit(self, mask: Masks) -> tuple[Floats, Floats, float]:
        """Return the subset's coefficients, their information matrix, and the deviance."""
        design, coefs = self._start(mask)
        ridge = RIDGE * self._weights.mean() * np.eye(len(coefs))
        if len(coefs) == 0:
            return coefs, ridge, self._null_deviance
        scores, loss = coefs @ design, self._null_deviance + coefs @ ridge @ coefs
        for _ in range(100):
            slope, information = self._derivatives(design, scores)
            slope, information = slope - ridge @ coefs, information + ridge
            step = np.linalg.solve(information, slope)
            if step @ slope < 1e-11 * self._weights.sum():
                coefs = coefs + step
                break
            for share in 0.5 ** np.arange(40):
                tried = coefs + share * step
                scores = tried @ design
                if (new_loss := self._deviance(scores) + tried @ ridge @ tried) <= loss:
                    break
            coefs, loss = tried, new_loss
        return coefs, information, self._deviance(coefs @ design)


class LogisticSubsets(LikelihoodSubsets):
    """With each row times its label's sign, the likelihood is the product of expit(score)."""

    def __init__(self, X: Floats, y: Floats, weights: Floats, linear: LinearSubsets) -> None:
        self._signed = np.vstack([np.ones(len(y)), X.T]) * (2 * y - 1)
        self._base_log_odds = np.log(weights @ y) - np.log(weights @ (1 - y))
        super().__init__(weights, linear, linear.n_rows)

    def _start(self, mask: Masks) -> tuple[Floats, Floats]:
        coefs = np.append(self._base_log_odds, np.zeros(mask.sum()))
        return self._signed[np.append(True, mask)], coefs

    def _deviance(self, scores: Floats) -> float:
        return float(-2 * (self._weights @ log_expit(scores)))

    def _derivatives(self, design: Floats, scores: Floats) -> tuple[Floats, Floats]:
        wrong = expit(-scores)
        information = (design * (self._weights * wrong * (1 - wrong))) @ design.T
        return design @ (self._weights * wrong), information


class CoxSubsets(LikelihoodSubsets):
    """The partial likelihood of (event, time). BIC counts the events, not the rows."""

    def __init__(self, X: Floats, y: Floats, weights: Floats, linear: LinearSubsets) -> None:
        self._columns, self._sets = np.ascontiguousarray(X.T), RiskSets(y, weights)
        super().__init__(weights, linear, float(weights @ y[:, 0]))

    def _start(self, mask: Masks) -> tuple[Floats, Floats]:
        return self._columns[mask], np.zeros(mask.sum())

    def _deviance(self, scores: Floats) -> float:
        return -2 * self._sets.log_likelihood(scores)

    def _derivatives(self, design: Floats, scores: Floats) -> tuple[Floats, Floats]:
        return self._sets.derivatives(design.T, scores)
