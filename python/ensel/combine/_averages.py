"""Baselines that are weighted means of the models."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ensel import Metric
from ensel._inputs.arguments import Floats, as_finite_vector, check_number
from ensel._output.warnings import warns_once
from ensel._pickles import stored
from ensel.combine._combination import Combination
from ensel.combine._training import Inputs, Training

_LOWEST_PROBABILITY = 1e-15


@stored("ensel.combine.WeightedMean")
@dataclass(frozen=True)
class WeightedMean:
    weights: Floats

    def __call__(self, values: Floats) -> Floats:
        mean = np.einsum("rm...,m->r...", values, self.weights)
        # Rounding must not carry a mean of probabilities past 1.
        clipped: Floats = np.clip(mean, values.min(axis=1), values.max(axis=1))
        return clipped


@warns_once
def best(
    predictions: Any, y: ArrayLike, metric: str | Metric, **inputs: Unpack[Inputs]
) -> Combination:
    """Take the single model with the best score. The arguments are those of `ensel.combine`.

    Examples
    --------
    >>> best({"good": [0.1, 0.8], "bad": [0.6, 0.3]}, [0, 1], "roc_auc").members
    ('good',)
    """
    training = Training("best", predictions, y, metric, inputs)
    return _mean_by(np.arange(len(training.models)) == training.best, training)


@warns_once
def average(
    predictions: Any, y: ArrayLike, metric: str | Metric, **inputs: Unpack[Inputs]
) -> Combination:
    """Take the plain mean of all the models. The arguments are those of `ensel.combine`.

    Examples
    --------
    >>> average([[0, 1], [2, 3]], [1, 2], "rmse").predict([[4], [6]])
    array([5.])
    """
    training = Training("average", predictions, y, metric, inputs)
    return _mean_by(np.ones(len(training.models)), training)


@warns_once
def bayesian_average(
    predictions: Any,
    y: ArrayLike,
    metric: str | Metric,
    *,
    prior: ArrayLike | None = None,
    window: float | None = None,
    **inputs: Unpack[Inputs],
) -> Combination:
    """Weigh each model by its prior times the likelihood of ``y``.

    For regression the likelihood is Gaussian, with the model's mean squared error as variance.

    Parameters
    ----------
    predictions, y, metric, **inputs
        As for every baseline of `ensel.combine`.
    prior : array of shape (models,), optional
        Weights that need not sum to 1. By default, equal.
    window : float, optional
        Occam's window: keep only the models within this factor of the heaviest, such as 20.

    Examples
    --------
    >>> bayesian_average([[0.5, 0.75], [0.5, 0.25]], [0, 1], "log_loss").weights
    array([0.75, 0.25])
    """
    if window is not None and check_number("window", window) < 1:
        raise ValueError(f"window must be a factor of at least 1, such as 20; got {window}")
    training = Training("bayesian_average", predictions, y, metric, inputs)
    log_posterior = _log_likelihoods(training)
    if prior is not None:
        log_posterior += _log_prior(prior, training)
    odds = np.exp(log_posterior - log_posterior.max())
    return _mean_by(odds if window is None else np.where(odds >= 1 / window, odds, 0), training)


def _log_likelihoods(training: Training) -> Floats:
    training.require_means()
    values, labels, counts = training.values, training.labels, training.counts
    if labels is None:
        variance = np.average((values - training.y[:, None]) ** 2, axis=0, weights=counts)
        gaussian: Floats = -counts.sum() / 2 * np.log(np.maximum(variance, np.finfo(float).tiny))
        return gaussian
    training.require_probabilities()
    if values.ndim == 2:
        of_truth = np.where(labels[:, None] == 1, values, 1 - values)
    else:
        of_truth = values[np.arange(len(labels)), :, labels]
    categorical: Floats = counts @ np.log(np.maximum(of_truth, _LOWEST_PROBABILITY))
    return categorical


def _log_prior(prior: ArrayLike, training: Training) -> Floats:
    weights, n_models = as_finite_vector("prior", prior), training.layout.n_models
    if len(weights) != n_models:
        raise ValueError(f"prior has {len(weights)} entries, but predictions has {n_models} models")
    if weights.min() < 0 or not weights[training.models].any():
        raise ValueError("prior must hold no negative weight, and favour at least one usable model")
    with np.errstate(divide="ignore"):
        return np.log(weights[training.models])


def _mean_by(sizes: Any, training: Training) -> Combination:
    weights = sizes / sizes.sum()
    used = np.flatnonzero(weights)
    return training.finish(WeightedMean(weights[used]), used=used, weights=weights[used])
