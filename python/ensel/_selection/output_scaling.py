"""The output calibrators of `auto_select`, which change a blend only as far as the rows justify."""

import dataclasses
import math

import numpy as np

from ensel._inputs.arguments import Floats
from ensel._inputs.metric import Metric, as_metric
from ensel._inputs.predictions import Predictions
from ensel._inputs.problem import Problem
from ensel._inputs.scoring import assess
from ensel.calibration import Platt, Temperature
from ensel.calibration._calibrator import Calibrator
from ensel.calibration._fitting import fit_output

_TIMID_SLOPE = 1.2


def shrunk_calibrator(blend: Floats, problem: Problem, n_threads: int) -> Calibrator | None:
    """Fit Platt's sigmoid, or a temperature, and shrink it toward the identity.

    Fitting k parameters to noise gains about k in twice the log-likelihood. As in James and Stein's
    estimator, the share of the fit that is kept is the share of its gain beyond that.
    """
    weights = np.ones(len(blend)) if problem.sample_weight is None else problem.sample_weight
    weights = weights / weights.max()
    n_rows = weights.sum() ** 2 / (weights @ weights)  # As many equal rows would tell as much.
    weights *= n_rows / weights.sum()
    problem = dataclasses.replace(problem, metric=as_metric("log_loss"), sample_weight=weights)
    is_binary = blend.size <= 2 * len(blend)
    fitted = fit_output(
        blend, problem, Platt(logit=True) if is_binary else Temperature(), n_threads
    )

    before = assess(blend, problem, n_threads).score
    after = assess(fitted._apply(blend, n_threads), problem, n_threads).score
    gain, n_parameters = 2 * n_rows * (before - after), 2 if is_binary else 1
    if gain <= n_parameters:
        return None
    share = 1 - n_parameters / gain
    if isinstance(fitted, Platt):
        return Platt._from_line(share * (fitted.a_ + 1) - 1, share * fitted.b_, problem.classes)
    assert isinstance(fitted, Temperature)
    return Temperature._from_temperature(
        1 / (share / fitted.temperature_ + 1 - share), problem.classes
    )


def for_stretching(blend: Floats, problem: Problem) -> Problem | None:
    """Return the regression that selects for a blend once stretched, if it needs to be.

    The mean of models with independent errors is far too timid. Judged as it stands, it favours
    the few boldest models; stretched, it does best with many. The least squared error of
    ``slope * blend + intercept`` to y is that of the blend to ``(y - intercept) / slope``.
    """
    n_rows, weights = len(blend), problem.sample_weight
    n_columns = blend.size // n_rows if blend.size > 2 * n_rows else 1  # Of two, the positive one.
    p = blend.reshape(n_rows, -1)[:, -n_columns:]
    y = problem.y[:, None] == (np.arange(n_columns) if n_columns > 1 else 1)
    mean_p, mean_y = np.average(p, 0, weights), np.average(y, 0, weights)
    variance = np.average((p - mean_p) ** 2, 0, weights).sum()
    covariance = np.average((p - mean_p) * (y - mean_y), 0, weights).sum()
    if not covariance > _TIMID_SLOPE * variance > 0:
        return None
    models = problem.predictions.models
    if n_columns > 1:  # Each class of each row becomes a row.
        models = tuple(np.ascontiguousarray(model, np.float32).ravel() for model in models)
    elif problem.predictions.row_shape:
        models = tuple(model[:, -1] for model in models)
    return dataclasses.replace(
        problem,
        predictions=Predictions(models, problem.predictions.names),
        metric=as_metric("mse"),
        y=(mean_p + (y - mean_y) * (variance / covariance)).ravel(),
        classes=None,
        sample_weight=None if weights is None else np.repeat(weights, n_columns),
    )


def cut_mover(blend: Floats, problem: Problem, n_threads: int) -> Calibrator:
    """Shift calibrated log-odds, so that the metric's own threshold becomes the best cut.

    Each row counts as a positive with its probability and as a negative with the rest, which gives
    a far steadier cut than the labels do.
    """
    p = blend.reshape(len(blend), -1)[:, -1]
    weights = 1 if problem.sample_weight is None else problem.sample_weight
    expected = dataclasses.replace(
        problem,
        metric=Metric(problem.metric.name, threshold="best"),
        y=np.repeat(np.array([0, 1], np.int32), len(p)),
        sample_weight=np.concatenate([weights * (1 - p), weights * p]),
    )
    cut = assess(np.tile(p, 2), expected, n_threads).threshold
    assert cut is not None
    shift = _logit(cut) - _logit(problem.metric._options.get("threshold", 0.5))
    return Platt._from_line(-1.0, shift, problem.classes)


def _logit(p: float) -> float:
    return math.log(max(p, 1e-15) / max(1 - p, 1e-15))
