"""Every metric, written as its definition reads.

Each function takes the targets ``y``, a ``Blend`` and positive row weights ``w``.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class Blend(NamedTuple):
    """The sum of ``n_picks`` models. Rows are ranked by the sum: dividing can merge values."""

    total: Array
    n_picks: int = 1

    @property
    def mean(self) -> Array:
        return self.total / self.n_picks


def _average(values: Array, w: Array) -> float:
    return float((values * w).sum() / w.sum())


def _ratio(numerator: Array, denominator: Array) -> Array:
    """Divide, giving 0 where the denominator is 0."""
    return np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)


# Metrics that average a loss over the rows.


def mse(y: Array, p: Blend, w: Array) -> float:
    if p.total.ndim == 1:
        return _average((p.mean - y) ** 2, w)
    one_hot = y[:, None] == np.arange(p.total.shape[1])
    return _average(((p.mean - one_hot) ** 2).sum(axis=1), w)


def rmse(y: Array, p: Blend, w: Array) -> float:
    return float(np.sqrt(mse(y, p, w)))


def mae(y: Array, p: Blend, w: Array) -> float:
    return _average(np.abs(p.mean - y), w)


def r2(y: Array, p: Blend, w: Array) -> float:
    error = mse(y, p, w)
    variance = _average((y - _average(y, w)) ** 2, w)
    if variance == 0 or y.min() == y.max():
        return float(error == 0)
    return 1 - error / variance


def rmsle(y: Array, p: Blend, w: Array) -> float:
    return float(np.sqrt(_average((np.log1p(p.mean) - np.log1p(y)) ** 2, w)))


def pinball(y: Array, p: Blend, w: Array, quantiles: ArrayLike = 0.5) -> float:
    levels = np.asarray(quantiles)
    shortfall = y[:, None] - p.mean.reshape(len(y), -1)
    return _average(np.maximum(levels * shortfall, (levels - 1) * shortfall).mean(axis=1), w)


def log_loss(y: Array, p: Blend, w: Array, eps: float = 1e-15) -> float:
    mean = p.mean
    if mean.ndim == 1:
        of_true_class = np.where(y == 1, mean, 1 - mean)
    else:
        of_true_class = mean[np.arange(len(y)), y.astype(int)]
    return _average(-np.log(np.maximum(of_true_class, eps)), w)


# Metrics of the rows' order.


def _tie_groups(y: Array, scores: Array, w: Array) -> tuple[Array, Array, Array]:
    """Return the distinct scores, falling, with the positive and negative weight at each."""
    order = np.argsort(-scores)
    y, scores, w = y[order], scores[order], w[order]
    starts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
    return scores[starts], np.add.reduceat(w * y, starts), np.add.reduceat(w * (1 - y), starts)


def _running(values: Array) -> Array:
    """Return the sums of the first 0, 1, 2, ... values."""
    return np.append(0.0, np.cumsum(values))


def _positives_in_top(k: float, y: Array, p: Blend, w: Array) -> float:
    _, positives, negatives = _tie_groups(y, p.total, w)
    return float(np.interp(k, _running(positives + negatives), _running(positives)))


def _is_whole(w: Array) -> bool:
    return bool((w == np.floor(w)).all())


def _require_whole(w: Array) -> None:
    if not _is_whole(w):
        raise ValueError("sample_weight must hold whole numbers for this metric")


def roc_auc(y: Array, p: Blend, w: Array) -> float:
    if p.total.ndim == 2:
        return float(np.mean([roc_auc(y == c, Blend(p.total[:, int(c)]), w) for c in np.unique(y)]))
    _, positives, negatives = _tie_groups(y, p.total, w)
    pairs_in_order = negatives * (_running(positives)[:-1] + positives / 2)
    return float(pairs_in_order.sum() / positives.sum() / negatives.sum())


def average_precision(y: Array, p: Blend, w: Array, ties: str = "grouped") -> float:
    _, positives, negatives = _tie_groups(y, p.total, w)
    sizes = positives + negatives
    if ties == "grouped":
        return _average(np.cumsum(positives) / np.cumsum(sizes), positives)
    _require_whole(w)
    # For each row: its group has g rows and m positives, and follows a rows with b positives.
    group = np.repeat(np.arange(len(sizes)), sizes.astype(int))
    g, m, a, b = sizes[group], positives[group], _running(sizes)[group], _running(positives)[group]
    j = np.arange(1, len(group) + 1) - a
    precision = (b + 1 + (j - 1) * _ratio(m - 1, g - 1)) / (a + j)
    return float((m / g * precision).sum() / positives.sum())


def break_even(y: Array, p: Blend, w: Array) -> float:
    n_positives = float((w * y).sum())
    return _positives_in_top(n_positives, y, p, w) / n_positives


def lift(y: Array, p: Blend, w: Array, fraction: float = 0.25) -> float:
    k = float(w.sum() * fraction)
    if _is_whole(w):
        k = max(float(np.floor(k * (1 + 2**-51))), 1.0)  # 0.29 * 100 is a little under 29.
    return _positives_in_top(k, y, p, w) / k / _average(y, w)


def calibration_error(y: Array, p: Blend, w: Array, window: int = 100) -> float:
    _require_whole(w)
    totals, positives, negatives = _tie_groups(y, p.total, w)
    sizes = positives + negatives
    gaps = np.repeat(positives / sizes - totals / p.n_picks, sizes.astype(int))
    window = min(window, len(gaps))
    running = _running(gaps)
    return float(np.abs(running[window:] - running[:-window]).mean() / window)


# Metrics of a confusion matrix. They take a stack of them, indexed [cut, true, predicted],
# and keep the best: one matrix for a given threshold, every cut's for threshold="best".


def _confusions(y: Array, p: Blend, w: Array, threshold: float | str) -> Array:
    if isinstance(threshold, str):
        _, positives, negatives = _tie_groups(y, p.total, w)
        tp, fp = _running(positives), _running(negatives)
        return np.column_stack([fp[-1] - fp, fp, tp[-1] - tp, tp]).reshape(-1, 2, 2)
    if p.total.ndim == 1:
        n_classes, predicted = 2, p.mean >= threshold
    else:
        n_classes, predicted = p.total.shape[1], p.mean.argmax(axis=1)
    cells = np.bincount(y.astype(int) * n_classes + predicted, w, n_classes**2)
    return cells.reshape(1, n_classes, n_classes)


def _margins(confusions: Array) -> tuple[Array, Array, Array]:
    """Return each class's correct, actual and predicted weight."""
    return confusions.diagonal(axis1=1, axis2=2), confusions.sum(axis=2), confusions.sum(axis=1)


def accuracy(y: Array, p: Blend, w: Array, threshold: float | str = 0.5) -> float:
    correct = _confusions(y, p, w, threshold).trace(axis1=1, axis2=2)
    return float(correct.max() / w.sum())


def f1(y: Array, p: Blend, w: Array, threshold: float | str = 0.5) -> float:
    correct, actual, predicted = _margins(_confusions(y, p, w, threshold))
    by_class = _ratio(2 * correct, actual + predicted)
    if p.total.ndim == 1:
        return float(by_class[:, 1].max())
    return float(by_class[actual + predicted > 0].mean())


def balanced_accuracy(y: Array, p: Blend, w: Array, threshold: float | str = 0.5) -> float:
    correct, actual, _ = _margins(_confusions(y, p, w, threshold))
    return float((_ratio(correct, actual).sum(axis=1) / (actual > 0).sum(axis=1)).max())


def mcc(y: Array, p: Blend, w: Array, threshold: float | str = 0.5) -> float:
    def spread(margin: Array) -> Array:
        return np.asarray(np.sqrt(margin.sum(axis=1) ** 2 - (margin**2).sum(axis=1)))

    correct, actual, predicted = _margins(_confusions(y, p, w, threshold))
    covariance = correct.sum(axis=1) * actual.sum(axis=1) - (actual * predicted).sum(axis=1)
    return float(_ratio(covariance, spread(actual) * spread(predicted)).max())


def quadratic_kappa(y: Array, p: Blend, w: Array, threshold: float | str = 0.5) -> float:
    confusions = _confusions(y, p, w, threshold)
    _, actual, predicted = _margins(confusions)
    positions = np.arange(confusions.shape[1])
    cost = (positions[:, None] - positions) ** 2
    observed = (cost * confusions).sum(axis=(1, 2)) * actual.sum(axis=1)
    by_chance = (cost * actual[:, :, None] * predicted[:, None, :]).sum(axis=(1, 2))
    return float(_ratio(by_chance - observed, by_chance).max())


def sar(y: Array, p: Blend, w: Array, threshold: float = 0.5) -> float:
    return (accuracy(y, p, w, threshold) + roc_auc(y, p, w) + 1 - rmse(y, p, w)) / 3


LOSSES: dict[str, Callable[..., float]] = {
    "brier": mse,
    "calibration_error": calibration_error,
    "log_loss": log_loss,
    "mae": mae,
    "mse": mse,
    "pinball": pinball,
    "rmse": rmse,
    "rmsle": rmsle,
}
GAINS: dict[str, Callable[..., float]] = {
    "accuracy": accuracy,
    "average_precision": average_precision,
    "balanced_accuracy": balanced_accuracy,
    "break_even": break_even,
    "f1": f1,
    "lift": lift,
    "mcc": mcc,
    "quadratic_kappa": quadratic_kappa,
    "r2": r2,
    "roc_auc": roc_auc,
    "sar": sar,
}
METRICS = LOSSES | GAINS


def prepare(
    y: ArrayLike, predictions: ArrayLike, metric: str, sample_weight: ArrayLike | None
) -> tuple[Array, Array, Array]:
    """Return y, the predictions (models first) and the weights, without rows of zero weight."""
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(sorted(METRICS))}; got {metric!r}")
    targets, library = np.asarray(y, dtype=np.float64), np.asarray(predictions)
    w = np.ones(len(targets)) if sample_weight is None else np.asarray(sample_weight, np.float64)
    if library.ndim == 3 and library.shape[2] == 2 and metric != "pinball":
        library = library[:, :, 1]
    if not w.all():
        targets, library, w = targets[w > 0], library[w > 0], w[w > 0]
    return targets, np.ascontiguousarray(library.swapaxes(0, 1), dtype=np.float64), w


def score(
    y: ArrayLike,
    p: ArrayLike,
    metric: str,
    *,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> float:
    """Score one model.

    Parameters
    ----------
    y : array of shape (samples,)
        Class indices, or numbers.
    p : array of shape (samples,) or (samples, classes or quantiles)
    metric : str
        A metric's full name.
    sample_weight : array of shape (samples,), optional
    **options
        The metric's options: ``threshold``, ``fraction``, ``window``, ``ties``, ``eps`` or
        ``quantiles``.

    Examples
    --------
    >>> score([0, 1, 1], [0.2, 0.2, 0.9], "roc_auc")
    0.75
    """
    targets, (model,), w = prepare(y, np.asarray(p)[:, None], metric, sample_weight)
    return METRICS[metric](targets, Blend(model), w, **options)
