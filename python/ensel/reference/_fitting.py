"""`ensel.fit_weights` by plain Newton steps on dense float64 arrays."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats = NDArray[np.float64]
_Loss = Literal["squared", "log", "absolute", "pinball"]

_LEAST_CHANCE = 1e-6


class Fit(NamedTuple):
    """The result of `fit_weights`: the weights, one intercept a column, and the penalised loss.

    Examples
    --------
    >>> fit_weights([[1.0], [2.0]], [3, 5], "squared").intercept.round(6)
    array([1.])
    """

    weights: _Floats
    intercept: _Floats
    loss: float


def fit_weights(
    predictions: ArrayLike,
    y: ArrayLike,
    loss: _Loss,
    *,
    constraint: Literal["positive", "simplex"] | None = None,
    space: Literal["value", "logit", "log", "rank"] = "value",
    penalty: float = 0.0,
    intercept: bool = True,
    quantiles: ArrayLike = 0.5,
    sample_weight: ArrayLike | None = None,
) -> Fit:
    """Minimise a loss as `ensel.fit_weights` does, given the loss, the space and the penalty.

    ``constraint``, ``space``, ``penalty`` and ``intercept`` are as for that call, without "auto".
    ``loss`` names the loss, and ``quantiles`` are the levels of a pinball loss.

    ``predictions`` is (samples, models[, columns]), and under log loss ``y`` holds class indices.
    Constraints are met by a logarithmic barrier, so that no weight is exactly 0.

    Examples
    --------
    >>> fit_weights([[2, 3], [2, 2], [4, 5], [4, 4]], [1, 2, 3, 4], "squared").weights.round(6)
    array([ 2., -1.])
    """
    values = np.asarray(predictions, np.float64)
    values = values.reshape(*values.shape[:2], -1)
    n_rows, n_models, n_columns = values.shape
    counts = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, np.float64)
    targets = np.asarray(y, np.float64).reshape(n_rows, -1)
    if loss == "log" and n_columns > 1:
        targets = (targets == np.arange(n_columns)).astype(np.float64)
    elif loss != "log" and space == "log":
        targets = np.log1p(targets)
    features = _in_space(values, space, counts).swapaxes(1, 2)
    if intercept and constraint != "simplex":
        ones = np.broadcast_to(np.eye(n_columns), (n_rows, n_columns, n_columns))
        features = np.concatenate([features, ones], axis=2)
    is_mixture = (loss, space, constraint) == ("log", "value", "simplex")
    is_weight = np.arange(features.shape[2]) < n_models

    def penalised(x: _Floats, smoothing: float) -> tuple[float, _Floats, _Floats]:
        """The loss, its gradient and its Hessian, with the corner and the barrier this smooth."""
        value, slopes, hessians = _differentiate(
            "mixture" if is_mixture else loss, features @ x, targets, quantiles, smoothing
        )
        total = counts @ value + penalty / 2 * (x[is_weight] ** 2).sum()
        gradient = np.einsum("n,nk,nkd->d", counts, slopes, features) + penalty * x * is_weight
        curved = (counts[:, None, None] * hessians) @ features
        hessian = np.tensordot(features, curved, ((0, 1), (0, 1))) + np.diag(penalty * is_weight)
        if constraint is None or smoothing == 0:
            return total, gradient, hessian
        inverse = np.divide(1, x, out=np.zeros_like(x), where=is_weight)
        barrier = -smoothing * np.log(x[is_weight]).sum()
        return (
            total + barrier,
            gradient - smoothing * inverse,
            hessian + np.diag(smoothing * inverse**2),
        )

    x = is_weight / n_models
    size = np.abs(targets - targets.mean()).mean() or 1.0
    for smoothing in size * 10.0 ** -np.arange(11):
        for _ in range(100):
            value, gradient, hessian = penalised(x, smoothing)
            step = _newton_step(gradient, hessian, keeps_sum=constraint == "simplex")
            if -gradient @ step <= 1e-14 * abs(value):
                break
            while constraint is not None and (x + step)[is_weight].min() <= 0:
                step /= 2
            while penalised(x + step, smoothing)[0] > value:
                step /= 2
            x = x + step
    intercepts = x[n_models:] if len(x) > n_models else np.zeros(n_columns)
    return Fit(x[:n_models], intercepts, float(penalised(x, 0)[0]))


def _in_space(values: _Floats, space: str, counts: _Floats) -> _Floats:
    mapped: _Floats = values
    if space == "log":
        mapped = np.log1p(values)
    elif space == "rank":
        shares = counts / counts.sum()
        mapped = np.array(
            [np.tensordot(shares, np.sign(row - values) + 1, 1) / 2 for row in values]
        )
    elif space == "logit" and values.shape[2] > 1:
        logs = np.log(np.maximum(values, _LEAST_CHANCE))
        mapped = logs - logs.mean(axis=2, keepdims=True)
    elif space == "logit":
        chances = values.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        mapped = np.log(chances / (1 - chances))
    return mapped


def _differentiate(
    loss: str, sums: _Floats, targets: _Floats, quantiles: ArrayLike, smoothing: float
) -> tuple[Any, Any, Any]:
    """Each row's loss, and its gradient and Hessian in the row's sums."""
    identity, errors = np.eye(sums.shape[1]), sums - targets
    if loss == "log" and sums.shape[1] > 1:
        logs = sums - np.logaddexp.reduce(sums, axis=1, keepdims=True)
        p = np.exp(logs)
        return -(targets * logs).sum(axis=1), p - targets, p[:, :, None] * (identity - p[:, None])
    if loss == "squared":
        value, slopes, curvatures = errors**2 / 2, errors, np.ones_like(errors)
    elif loss == "log":
        p = np.exp(-np.logaddexp(0, -sums))
        value, slopes, curvatures = np.logaddexp(0, sums) - targets * sums, p - targets, p * (1 - p)
    elif loss == "mixture":
        signs = 2 * targets - 1 if sums.shape[1] == 1 else targets
        chances = np.maximum(signs * sums + (signs <= 0), 1e-15)
        value, slopes, curvatures = -np.log(chances), -signs / chances, (signs / chances) ** 2
    else:
        factor, tilt = (2, 0) if loss == "absolute" else (1, 0.5 - np.asarray(quantiles))
        size = np.hypot(errors, smoothing) + 1e-100
        value, slopes = factor * (size / 2 + tilt * errors), factor * (errors / size / 2 + tilt)
        curvatures = factor * (smoothing / size) ** 2 / size / 2
    return value.sum(axis=1), slopes, curvatures[:, :, None] * identity


def _newton_step(gradient: _Floats, hessian: _Floats, keeps_sum: bool) -> _Floats:
    scales = 1 / np.sqrt(np.diag(hessian) + 1e-100)
    moves = np.diag(scales)
    if keeps_sum:  # All the right singular vectors but the first are at right angles to the scales.
        moves = moves @ np.linalg.svd(scales[None])[2][1:].T
    inverse = np.linalg.pinv(moves.T @ hessian @ moves, 1e-14, hermitian=True)
    step: _Floats = -moves @ (inverse @ (gradient @ moves))
    return step
