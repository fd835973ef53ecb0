"""Isotonic regression and Platt scaling in plain NumPy. Inputs are trusted, not checked."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def pav(y: ArrayLike, sample_weight: ArrayLike | None = None, increasing: bool = True) -> Floats:
    """Return the monotone sequence nearest to ``y``, as `ensel.calibration.pav` does.

    It rises if ``increasing``, and otherwise falls.

    Examples
    --------
    >>> pav([1, 3, 2])
    array([1. , 2.5, 2.5])
    """
    targets = np.asarray(y, dtype=np.float64)
    weights = _weights(sample_weight, len(targets))
    kept = weights > 0
    starts, values = _pool((weights * targets)[kept], weights[kept], increasing)
    fitted = np.repeat(values, np.diff(starts, append=kept.sum()))
    return np.asarray(fitted[np.maximum(np.cumsum(kept) - 1, 0)])


class Isotonic:
    """The best monotone function of the scores, as `ensel.calibration.Isotonic` fits it.

    ``increasing`` and ``interpolation`` are as for that class.

    Examples
    --------
    >>> Isotonic().fit([1, 2, 3], [0, 1, 0]).predict([1, 3])
    array([0. , 0.5])
    """

    def __init__(self, increasing: bool = True, interpolation: str = "linear") -> None:
        self.increasing = increasing
        self.interpolation = interpolation

    def fit(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Pool equal scores, then adjacent violators."""
        is_numeric = classes is None and np.asarray(y).dtype.kind in "biuf"
        targets = np.asarray(y if is_numeric else _is_positive(y, classes), dtype=np.float64)
        x, targets, weights = _weighted_rows(scores, targets, sample_weight)
        x, group = np.unique(x, return_inverse=True)
        sums = np.bincount(group, weights * targets)
        weights = np.bincount(group, weights).astype(np.float64)
        starts, values = _pool(sums, weights, self.increasing)
        if self.interpolation == "centered":
            self.knots_ = np.add.reduceat(weights * x, starts) / np.add.reduceat(weights, starts)
            self.values_ = values
        else:
            self.knots_ = x
            self.values_ = np.repeat(values, np.diff(starts, append=len(x)))
        return self

    def predict(self, scores: ArrayLike) -> Floats:
        """Read the fitted curve, which is constant beyond its ends."""
        x = np.asarray(scores, dtype=np.float64)
        if self.interpolation == "step":
            return self.values_[np.maximum(np.searchsorted(self.knots_, x, side="right") - 1, 0)]
        return np.asarray(np.interp(x, self.knots_, self.values_))


class Platt:
    """The sigmoid ``1 / (1 + exp(A f + B))``, as `ensel.calibration.Platt` fits it.

    With ``logit``, the scores are probabilities, and ``f`` is their log-odds.

    Examples
    --------
    >>> Platt().fit([-1, 1], [0, 1]).predict([0, 1]).round(3)
    array([0.5  , 0.667])
    """

    def __init__(self, logit: bool = False) -> None:
        self.logit = logit

    def fit(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Minimise the cross-entropy to Platt's targets by Newton's method with backtracking."""
        f, positive, weights = _weighted_rows(
            self._transform(scores), _is_positive(y, classes), sample_weight
        )
        n_positive, n_negative = weights[positive].sum(), weights[~positive].sum()
        targets = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
        self._center = np.clip(np.average(f, weights=weights), f.min(), f.max())
        self._scale = np.abs(f - self._center).max() or 1.0
        design = np.column_stack([(f - self._center) / self._scale, np.ones(len(f))])

        def loss(line: Floats) -> float:
            z = design @ line
            return float(weights @ (np.logaddexp(0, z) - (1 - targets) * z))

        line = np.array([0, np.log((n_negative + 1) / (n_positive + 1))])
        for _ in range(100):
            q = _falling_sigmoid(design @ line)
            gradient = design.T @ (weights * (targets - q))
            hessian = design.T * (weights * q * (1 - q)) @ design
            step = -np.linalg.lstsq(hessian, gradient, rcond=None)[0]
            ceiling = loss(line) * (1 + 1e-13)  # Allows for rounding near the minimum.
            while loss(line + step) > ceiling + 1e-4 * (gradient @ step):
                step /= 2
            line = line + step
            if np.abs(step).max() < 1e-9:
                break
        self._line = line
        return self

    def predict(self, scores: ArrayLike) -> Floats:
        """Return the probability of the positive class."""
        f = (self._transform(scores) - self._center) / self._scale
        return _falling_sigmoid(self._line[0] * f + self._line[1])

    def _transform(self, scores: ArrayLike) -> Floats:
        f = np.asarray(scores, dtype=np.float64)
        return np.log(np.maximum(f, 1e-15) / np.maximum(1 - f, 1e-15)) if self.logit else f


def _pool(sums: NDArray[Any], weights: Floats, increasing: bool) -> tuple[NDArray[np.intp], Floats]:
    """Return the first index and the mean of each block. Equal neighbours share a block."""
    sign = 1 if increasing else -1
    blocks: list[tuple[int, float, float]] = []
    for start, (total, weight) in enumerate(zip(sums.tolist(), weights.tolist(), strict=True)):
        while blocks and sign * blocks[-1][1] / blocks[-1][2] >= sign * total / weight:
            start, earlier_total, earlier_weight = blocks.pop()
            total, weight = total + earlier_total, weight + earlier_weight
        blocks.append((start, total, weight))
    starts, totals, block_weights = map(np.array, zip(*blocks, strict=True))
    return starts, totals / block_weights


def _falling_sigmoid(z: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, z)))


def _is_positive(y: ArrayLike, classes: ArrayLike | None) -> NDArray[np.bool_]:
    labels = np.asarray(y)
    order = np.unique(labels) if classes is None else np.asarray(classes)
    return np.asarray(labels == (order[-1] if len(order) > 1 else 1))


def _weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    return np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)


def _weighted_rows(
    scores: ArrayLike, targets: NDArray[Any], sample_weight: ArrayLike | None
) -> tuple[Floats, NDArray[Any], Floats]:
    weights = _weights(sample_weight, len(targets))
    kept = weights > 0
    return np.asarray(scores, dtype=np.float64)[kept], targets[kept], weights[kept]
