"""One function for each built-in metric, which scores one model.

Each takes these arguments, and the options that `ensel.Metric` describes.

y : array of shape (samples,) or (samples, outputs)
    Class labels, or numbers. Of many outputs, the score is the mean over them.
p : array of shape (samples,) or (samples, classes, quantiles or outputs)
    The positive class's probability or score, a value, or one column for each class, quantile or
    output.
sample_weight : array of shape (samples,), optional
    Counts: 2 repeats a row, and 0 leaves it out.
classes : sequence, optional
    The labels in the order of the columns; of two, the positive one last. By default, sorted.
"""

from typing import Literal

from numpy.typing import ArrayLike

from ensel._inputs.metric import Average, Metric, Threshold
from ensel._inputs.scoring import score_one_model

__all__ = [
    "accuracy",
    "average_precision",
    "balanced_accuracy",
    "break_even",
    "brier",
    "calibration_error",
    "concordance",
    "f1",
    "kl_divergence",
    "lift",
    "log_loss",
    "log_score",
    "mae",
    "map_at_k",
    "mape",
    "mcc",
    "median_absolute_error",
    "mse",
    "ndcg",
    "pearson",
    "pinball",
    "precision",
    "quadratic_kappa",
    "r2",
    "recall",
    "rmse",
    "rmsle",
    "roc_auc",
    "sar",
    "smape",
    "spearman",
    "top_k_accuracy",
    "tweedie_deviance",
]


def accuracy(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: Threshold | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the share of rows whose class is predicted.

    Of two classes, rows are positive where ``p >= threshold``: 0.5 by default, or the "best" cut.

    Examples
    --------
    >>> accuracy([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.5
    """
    return score_one_model(Metric("accuracy", threshold=threshold), y, p, sample_weight, classes)


def balanced_accuracy(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: Threshold | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the mean recall of the classes that occur in ``y``.

    Of two classes, rows are positive where ``p >= threshold``: 0.5 by default, or the "best" cut.

    Examples
    --------
    >>> balanced_accuracy([0, 0, 0, 1], [0.1, 0.2, 0.3, 0.4])
    0.5
    """
    return score_one_model(
        Metric("balanced_accuracy", threshold=threshold), y, p, sample_weight, classes
    )


def f1(
    y: ArrayLike,
    p: ArrayLike,
    *,
    beta: float | None = None,
    average: Average | None = None,
    threshold: Threshold | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the harmonic mean of precision and recall; of several classes, its macro average.

    ``beta``, 1 by default, is how many times as much recall counts as precision.

    Of two classes, rows are positive where ``p >= threshold``: 0.5 by default, or the "best" cut.

    Examples
    --------
    >>> f1([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], threshold="best")
    0.8
    """
    return score_one_model(
        Metric("f1", threshold=threshold, beta=beta, average=average), y, p, sample_weight, classes
    )


def mcc(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: Threshold | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the Matthews correlation, or 0 where it is undefined.

    Of two classes, rows are positive where ``p >= threshold``: 0.5 by default, or the "best" cut.

    Examples
    --------
    >>> mcc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.0
    """
    return score_one_model(Metric("mcc", threshold=threshold), y, p, sample_weight, classes)


def quadratic_kappa(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: Threshold | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return Cohen's kappa with squared distances along the class axis, or 0 if undefined.

    Of two classes, rows are positive where ``p >= threshold``: 0.5 by default, or the "best" cut.
    One column can also predict more classes: it is rounded to the nearest, or cut where "best".

    Examples
    --------
    >>> quadratic_kappa([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.0
    """
    return score_one_model(
        Metric("quadratic_kappa", threshold=threshold), y, p, sample_weight, classes
    )


def roc_auc(
    y: ArrayLike,
    p: ArrayLike,
    *,
    max_fpr: float | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the share of positive-negative pairs that are in order, a tie counting a half.

    Of several classes, it is the macro average of each against the rest. Of two, ``max_fpr`` gives
    the standardised area up to that false positive rate, as in scikit-learn.

    Examples
    --------
    >>> roc_auc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.75
    """
    return score_one_model(Metric("roc_auc", max_fpr=max_fpr), y, p, sample_weight, classes)


def average_precision(
    y: ArrayLike,
    p: ArrayLike,
    *,
    ties: Literal["grouped", "expected"] = "grouped",
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the mean precision at the positive rows.

    ``ties`` is "grouped", as in scikit-learn, or "expected": the mean over all tied rows' orders.

    Examples
    --------
    >>> average_precision([0, 1], [0.9, 0.1])
    0.5
    """
    return score_one_model(Metric("average_precision", ties=ties), y, p, sample_weight, classes)


def break_even(
    y: ArrayLike,
    p: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the precision at the cut where it equals the recall.

    Examples
    --------
    >>> break_even([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.5
    """
    return score_one_model(Metric("break_even"), y, p, sample_weight, classes)


def lift(
    y: ArrayLike,
    p: ArrayLike,
    *,
    fraction: float = 0.25,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the rate of positives in the top ``fraction`` of the rows, over their rate in all.

    Examples
    --------
    >>> lift([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    2.0
    """
    return score_one_model(Metric("lift", fraction=fraction), y, p, sample_weight, classes)


def sar(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: float = 0.5,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return (accuracy + roc_auc + 1 - rmse) / 3.

    Examples
    --------
    >>> sar([0, 1], [0.0, 1.0])
    1.0
    """
    return score_one_model(Metric("sar", threshold=threshold), y, p, sample_weight, classes)


def log_loss(
    y: ArrayLike,
    p: ArrayLike,
    *,
    eps: float = 1e-15,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the mean of -ln(max(probability of the true class, ``eps``)).

    Examples
    --------
    >>> round(log_loss([0, 1], [0.5, 0.5]), 4)
    0.6931
    """
    return score_one_model(Metric("log_loss", eps=eps), y, p, sample_weight, classes)


def calibration_error(
    y: ArrayLike,
    p: ArrayLike,
    *,
    window: int = 100,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the mean gap between label and probability over all runs of ``window`` sorted rows.

    Examples
    --------
    >>> calibration_error([0, 1], [0.25, 0.25])
    0.25
    """
    return score_one_model(Metric("calibration_error", window=window), y, p, sample_weight, classes)


def brier(
    y: ArrayLike,
    p: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the mean squared error of probabilities, summed over three or more classes.

    Examples
    --------
    >>> brier([0, 1], [0.5, 0.5])
    0.25
    """
    return score_one_model(Metric("brier"), y, p, sample_weight, classes)


def mse(
    y: ArrayLike,
    p: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the mean squared error, of values or of class probabilities.

    Examples
    --------
    >>> mse([1, 2], [1, 4])
    2.0
    """
    return score_one_model(Metric("mse"), y, p, sample_weight, classes)


def rmse(
    y: ArrayLike,
    p: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the root of the mean squared error, of values or of class probabilities.

    Examples
    --------
    >>> rmse([1, 2], [4, 5])
    3.0
    """
    return score_one_model(Metric("rmse"), y, p, sample_weight, classes)


def r2(y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the share of the variance of ``y`` that is explained.

    Examples
    --------
    >>> r2([1, 2, 3], [1, 2, 5])
    -1.0
    """
    return score_one_model(Metric("r2"), y, p, sample_weight)


def mae(y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the mean absolute error.

    Examples
    --------
    >>> mae([1, 2], [1, 5])
    1.5
    """
    return score_one_model(Metric("mae"), y, p, sample_weight)


def pinball(
    y: ArrayLike,
    p: ArrayLike,
    *,
    quantiles: ArrayLike = 0.5,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the quantile loss, averaged over ``quantiles``: one level for each column of ``p``.

    Examples
    --------
    >>> pinball([1], [[0, 3]], quantiles=[0.25, 0.75])
    0.375
    """
    return score_one_model(Metric("pinball", quantiles=quantiles), y, p, sample_weight)


def rmsle(y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the rmse between ln(1 + y) and ln(1 + p).

    Examples
    --------
    >>> round(rmsle([0], [1]), 4)
    0.6931
    """
    return score_one_model(Metric("rmsle"), y, p, sample_weight)


def precision(
    y: ArrayLike,
    p: ArrayLike,
    *,
    average: Average | None = None,
    threshold: Threshold | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the share of the rows called positive that are; of several classes, its average.

    Examples
    --------
    >>> precision([0, 1, 1], [0.6, 0.7, 0.2])
    0.5
    """
    return score_one_model(
        Metric("precision", average=average, threshold=threshold), y, p, sample_weight, classes
    )


def recall(
    y: ArrayLike,
    p: ArrayLike,
    *,
    average: Average | None = None,
    threshold: Threshold | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the share of the positive rows that are called so; of several classes, its average.

    Examples
    --------
    >>> recall([0, 1, 1], [0.1, 0.7, 0.2])
    0.5
    """
    return score_one_model(
        Metric("recall", average=average, threshold=threshold), y, p, sample_weight, classes
    )


def top_k_accuracy(
    y: ArrayLike,
    p: ArrayLike,
    *,
    k: int = 2,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the share of rows whose class is among the ``k`` likeliest.

    Examples
    --------
    >>> top_k_accuracy([1, 2], [[0.5, 0.3, 0.2], [0.5, 0.3, 0.2]])
    0.5
    """
    return score_one_model(Metric("top_k_accuracy", k=k), y, p, sample_weight, classes)


def map_at_k(
    y: ArrayLike,
    p: ArrayLike,
    *,
    k: int = 3,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the mean of 1 / the true class's rank, which counts as 0 beyond rank ``k``.

    Examples
    --------
    >>> map_at_k([0, 1], [[0.5, 0.3, 0.2], [0.5, 0.3, 0.2]])
    0.75
    """
    return score_one_model(Metric("map_at_k", k=k), y, p, sample_weight, classes)


def kl_divergence(
    y: ArrayLike, p: ArrayLike, *, eps: float = 1e-15, sample_weight: ArrayLike | None = None
) -> float:
    """Return the mean Kullback-Leibler divergence of ``p`` from the soft labels ``y``.

    Examples
    --------
    >>> round(kl_divergence([[1, 0], [0.5, 0.5]], [[0.5, 0.5], [0.5, 0.5]]), 4)
    0.3466
    """
    return score_one_model(Metric("kl_divergence", eps=eps), y, p, sample_weight)


def mape(y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the mean of the absolute error over the size of ``y``, as a share.

    Examples
    --------
    >>> mape([2, 4], [1, 4])
    0.25
    """
    return score_one_model(Metric("mape"), y, p, sample_weight)


def smape(y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the mean of the absolute error over the mean size of ``y`` and ``p``.

    Examples
    --------
    >>> smape([0, 3], [0, 1])
    0.5
    """
    return score_one_model(Metric("smape"), y, p, sample_weight)


def median_absolute_error(
    y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the median of the absolute errors.

    Examples
    --------
    >>> median_absolute_error([1, 2, 3], [1, 4, 30])
    2.0
    """
    return score_one_model(Metric("median_absolute_error"), y, p, sample_weight)


def tweedie_deviance(
    y: ArrayLike, p: ArrayLike, *, power: float = 0, sample_weight: ArrayLike | None = None
) -> float:
    """Return the mean Tweedie deviance: Poisson's at ``power`` 1, and the gamma's at 2.

    Examples
    --------
    >>> tweedie_deviance([0, 2], [1, 2], power=1)
    1.0
    """
    return score_one_model(Metric("tweedie_deviance", power=power), y, p, sample_weight)


def pearson(y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return Pearson's correlation, or 0 if either side is constant.

    Examples
    --------
    >>> round(pearson([1, 2, 3], [1, 3, 2]), 4)
    0.5
    """
    return score_one_model(Metric("pearson"), y, p, sample_weight)


def spearman(y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return Spearman's rank correlation, or 0 if either side is constant.

    Examples
    --------
    >>> round(spearman([1, 2, 3], [1, 30, 2]), 4)
    0.5
    """
    return score_one_model(Metric("spearman"), y, p, sample_weight)


def ndcg(
    y: ArrayLike,
    p: ArrayLike,
    *,
    k: int = 10,
    groups: ArrayLike,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the mean over ``groups`` of the top ``k`` rows' discounted relevance, over its best.

    Examples
    --------
    >>> ndcg([0, 1, 2, 0], [0.9, 0.1, 0.8, 0.3], groups=["a", "a", "b", "b"], k=1)
    0.5
    """
    return score_one_model(Metric("ndcg", k=k), y, p, sample_weight, groups=groups)


def concordance(y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return Harrell's concordance of the risks ``p`` with a structured array of (event, time).

    Examples
    --------
    >>> import numpy as np
    >>> y = np.array([(True, 1), (True, 2), (False, 2)], [("event", bool), ("time", float)])
    >>> concordance(y, [3, 3, 3])
    0.5
    """
    return score_one_model(Metric("concordance"), y, p, sample_weight)


def log_score(y: None, p: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the mean of the log densities ``p``. ``y`` is None.

    Examples
    --------
    >>> log_score(None, [-1, -2])
    -1.5
    """
    return score_one_model(Metric("log_score"), y, p, sample_weight)
