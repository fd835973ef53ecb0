"""Scores on one scale for every metric: 0 for the baseline, and 1 for the best observed."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensel import Metric, score_models
from ensel._inputs.arguments import Floats
from ensel._inputs.metric import as_metric
from ensel._inputs.problem import Problem, read_problem
from ensel._inputs.scoring import holds_logits
from ensel._output.warnings import warn, warns_once
from ensel.analysis._table import Table, as_names, as_sequence

METRICS = (
    "accuracy",
    "f1",
    "lift",
    "roc_auc",
    "average_precision",
    "break_even",
    "rmse",
    "log_loss",
    "calibration_error",
    "sar",
)

# Scores this close, relative to their size, differ only by rounding.
_TIE = 1e-12


@warns_once
def normalized_scores(
    predictions: Any,
    y: ArrayLike,
    metrics: Sequence[str | Metric] = METRICS,
    *,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    names: Iterable[Hashable] | None = None,
    model_axis: int = 1,
    n_jobs: int | None = None,
) -> Table:
    """Score each model by each metric, as (value - baseline) / (best observed - baseline).

    The baseline predicts the base rate, or the mean of ``y``, for every row. It is perfect by
    calibration_error, which therefore runs from the worst observed to the best.

    Parameters
    ----------
    predictions, y, sample_weight, classes, names, model_axis, n_jobs
        As for `ensel.select`. To put ensembles on the same scale, include them as models.
    metrics : sequence of str or Metric
        By default `METRICS`, the ten of the study, which are for two classes.

    Returns
    -------
    Table
        Models by metrics. Greater is better in every column.

    Warns
    -----
    UserWarning
        If no model beats the baseline by some metric. The worst model then scores -1.

    Examples
    --------
    >>> models = {"sure": [0, 1], "fair": [0.25, 0.75], "wrong": [0.75, 0.25]}
    >>> normalized_scores(models, [0, 1], ["accuracy", "rmse"])
           accuracy    rmse
    sure      1.000   1.000
    fair      1.000   0.500
    wrong    -1.000  -0.500
    """
    chosen = [as_metric(metric) for metric in as_sequence("metrics", metrics)]
    if not chosen:
        raise ValueError("metrics is empty; give at least one")
    titles = as_names("metrics", map(_title, chosen))
    names = None if names is None else as_sequence("names", names)

    # rmse takes numbers literally, so it must be told the classes that other metrics find in y.
    deciding = next((metric for metric in chosen if not metric._takes_values), chosen[0])
    problem = read_problem(predictions, y, deciding, sample_weight, classes, names, model_axis)
    baseline = _baseline(problem)

    columns = []
    for metric, title in zip(chosen, titles, strict=True):
        if holds_logits(replace(problem, metric=metric)):  # Only some metrics would map them.
            raise ValueError(
                f"{title} needs probabilities from 0 to 1; convert the scores, as with "
                "ensel.calibration.calibrate_models"
            )
        shared: dict[str, Any] = {"sample_weight": sample_weight, "n_jobs": n_jobs}
        shared["classes"] = problem.classes if metric._takes_labels else classes
        sign = 1 if metric.greater_is_better else -1
        gains = sign * score_models(
            predictions, y, metric, names=names, model_axis=model_axis, **shared
        )
        if metric.name == "calibration_error" and not metric._is_function:
            span = np.ptp(gains)
            columns.append((gains - gains.min()) / span if span > 0 else np.ones_like(gains))
        else:
            zero = sign * score_models({"baseline": baseline}, y, metric, **shared)[0]
            columns.append(_from_baseline(gains, zero, title))
    return Table(np.column_stack(columns), problem.predictions.layout.keys, titles)


def _title(metric: Metric) -> str:
    if metric._is_function or not metric._options:
        return metric.name
    options = ", ".join(f"{name}={value}" for name, value in metric._options.items())
    return f"{metric.name}({options})"


def _baseline(problem: Problem) -> Floats:
    row_shape, weights = problem.predictions.row_shape, problem.sample_weight
    if problem.classes is None or row_shape in ((), (1,)):
        row = np.average(problem.y, weights=weights)
    else:
        counts = np.bincount(problem.y, weights, minlength=row_shape[0])
        row = counts / counts.sum()
    return np.full((len(problem.y), *row_shape), row)


def _from_baseline(gains: Floats, zero: float, title: Hashable) -> Floats:
    leads = np.where(np.isclose(gains, zero, rtol=_TIE, atol=0), 0.0, gains - zero)
    unit = leads.max()
    if unit <= 0:
        warn(
            f"no model beats the baseline by {title}, so its normalized scores run from -1 to 0",
            code="no_skill",
        )
        unit = -leads.min() or 1.0
    scores: Floats = leads / unit
    return scores
