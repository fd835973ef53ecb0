"""A regressor's squared error, split into bias and variance by refitting it on resamples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import _safe_indexing, indexable

from ensel._inputs.arguments import Floats, as_finite_vector, check_count, check_same_index
from ensel.bundling._base_learner import BaseLearner
from ensel.bundling._settings import MAX_COUNT


@dataclass(frozen=True)
class BiasVariance:
    """What `bias_variance` finds. Each figure is a mean over the test rows.

    Attributes
    ----------
    error : float
        The refitted models' mean squared error against ``y_test``.
    squared_bias : float
        The squared error of their mean prediction against ``true_values``. Without those it is
        against ``y_test``, so it includes the noise.
    variance : float
        The variance of their predictions.
    noise : float or None
        The squared error of ``true_values`` against ``y_test``, if they were given.

    Examples
    --------
    >>> BiasVariance(error=3.0, squared_bias=2.0, variance=1.0, noise=None).variance
    1.0
    """

    error: float
    squared_bias: float
    variance: float
    noise: float | None


def bias_variance(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    X_test: Any,
    y_test: ArrayLike,
    *,
    true_values: ArrayLike | None = None,
    n_resamples: int = 50,
    random_state: Any = 0,
) -> BiasVariance:
    """Split a regressor's squared error into bias and variance, by refitting on bootstrap samples.

    Parameters
    ----------
    estimator : regressor
        Any regressor or pipeline. It is copied, and each copy gets a new seed.
    X, y
        The rows to resample, in any form that ``estimator`` takes.
    X_test, y_test
        Other rows, on which the error is measured.
    true_values : array-like, optional
        The noiseless targets of the test rows, which separate the noise from the bias.
    n_resamples : int, default 50
        The number of fits. The squared bias is too high by about ``variance / n_resamples``.
    random_state : int, Generator, RandomState or None, default 0
        The seed. With the same one, every estimator sees the same resamples.

    Returns
    -------
    BiasVariance
        Without ``true_values``, ``error`` is exactly ``squared_bias + variance``. With them, it is
        ``squared_bias + variance + noise`` on average over test sets.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = [[0], [1]] * 10, [0, 1] * 10
    >>> found = bias_variance(LinearRegression(), X, y, [[3]], [9])
    >>> round(found.squared_bias, 6), round(found.variance, 6)
    (36.0, 0.0)
    """
    learner = BaseLearner(estimator, "regressor", random_state)
    n_resamples = check_count("n_resamples", n_resamples, 2, MAX_COUNT)
    targets, observed = _targets("y", y, "X", X), _targets("y_test", y_test, "X_test", X_test)
    truth = observed
    if true_values is not None:
        truth = _targets("true_values", true_values, "X_test", X_test)
    (X,) = indexable(X)

    # A stream of its own, since estimators differ in how many seeds they draw.
    (rng,) = learner.rng.spawn(1)
    mean, squares = np.zeros((2, len(observed)))
    for count in range(1, n_resamples + 1):
        rows = rng.integers(len(targets), size=len(targets))
        model = learner.fit(_safe_indexing(X, rows), targets[rows])
        predictions = as_finite_vector("estimator's prediction", model.predict(X_test))
        gaps = predictions - mean
        mean += gaps / count
        squares += gaps * (predictions - mean)
    variance = float(squares.mean()) / n_resamples
    return BiasVariance(
        error=float(np.mean((mean - observed) ** 2)) + variance,
        squared_bias=float(np.mean((mean - truth) ** 2)),
        variance=variance,
        noise=None if true_values is None else float(np.mean((observed - truth) ** 2)),
    )


def _targets(name: str, values: ArrayLike, rows_name: str, rows: Any) -> Floats:
    check_same_index(**{rows_name: rows, name: values})
    targets = as_finite_vector(name, values)
    n_rows = rows.shape[0] if hasattr(rows, "shape") else len(rows)
    if n_rows != len(targets):
        raise ValueError(f"{name} has {len(targets)} rows, but {rows_name} has {n_rows}")
    return targets
