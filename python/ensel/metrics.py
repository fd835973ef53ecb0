"""One function for each built-in metric, which scores one model.

Each takes these arguments, and the options that `ensel.Metric` describes.

y : array of shape (samples,)
    Class labels, or numbers.
p : array of shape (samples,) or (samples, classes or quantiles)
    The positive class's probability or score, a value, or one column for each class or quantile.
sample_weight : array of shape (samples,), optional
    Counts: 2 repeats a row, and 0 leaves it out.
classes : sequence, optional
    The labels in the order of the columns; of two, the positive one last. By default, sorted.
"""

from typing import Literal

from numpy.typing import ArrayLike

from ensel._inputs.metric import Metric
from ensel._inputs.scoring import score_one_model

__all__ = [
    "accuracy",
    "average_precision",
    "balanced_accuracy",
    "break_even",
    "brier",
    "calibration_error",
    "f1",
    "lift",
    "log_loss",
    "mae",
    "mcc",
    "mse",
    "pinball",
    "quadratic_kappa",
    "r2",
    "rmse",
    "rmsle",
    "roc_auc",
    "sar",
]


def accuracy(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: float | Literal["best"] | None = None,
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
    threshold: float | Literal["best"] | None = None,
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
    threshold: float | Literal["best"] | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the harmonic mean of precision and recall; of several classes, its macro average.

    Of two classes, rows are positive where ``p >= threshold``: 0.5 by default, or the "best" cut.

    Examples
    --------
    >>> f1([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], threshold="best")
    0.8
    """
    return score_one_model(Metric("f1", threshold=threshold), y, p, sample_weight, classes)


def mcc(
    y: ArrayLike,
    p: ArrayLike,
    *,
    threshold: float | Literal["best"] | None = None,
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
    threshold: float | Literal["best"] | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return Cohen's kappa with squared distances along the class axis, or 0 if undefined.

    Of two classes, rows are positive where ``p >= threshold``: 0.5 by default, or the "best" cut.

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
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the share of positive-negative pairs that are in order, a tie counting a half.

    Of several classes, it is the macro average of each against the rest.

    Examples
    --------
    >>> roc_auc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.75
    """
    return score_one_model(Metric("roc_auc"), y, p, sample_weight, classes)


def average_precision(
    y: ArrayLike,
    p: ArrayLike,
    *,
    ties: Literal["grouped", "expected"] = "grouped",
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> float:
    """Return the mean precision at the positive rows.

    Tied rows are "grouped" as in scikit-learn, or give the value "expected" over all their orders.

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
