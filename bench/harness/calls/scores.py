"""The metrics and the calibrators, on one model."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from sklearn import metrics as theirs
from sklearn.isotonic import IsotonicRegression, isotonic_regression
from sklearn.linear_model import LogisticRegression

from ensel import calibration, metrics

from .call import Call, Yardstick
from .inputs import Inputs, one_read


def of_metrics(data: Inputs) -> Iterator[Call]:
    y, p = data.y, data.p[:, 0].astype(float).clip(1e-9, 1 - 1e-9)
    truth, values = data.truth, data.values[:, 0].astype(float)
    sizes, guesses = np.exp(truth / 4), np.exp(values / 4)
    labels, chances = data.labels, data.classes[:, 0].astype(float)
    soft = data.classes[:, 1].astype(float)
    decided, grades = (p >= 0.5).astype(int), np.digitize(truth, [-3, -1, 1])
    survival = np.rec.fromarrays([y == 1, sizes], names="event,time")
    queries = np.arange(len(y)) // 10
    cases: list[tuple[Any, ...]] = [
        (metrics.accuracy, y, p, partial(theirs.accuracy_score, y, decided)),
        (metrics.average_precision, y, p, partial(theirs.average_precision_score, y, p)),
        (metrics.balanced_accuracy, y, p, partial(theirs.balanced_accuracy_score, y, decided)),
        (metrics.brier, y, p, partial(theirs.brier_score_loss, y, p)),
        (metrics.f1, y, p, partial(theirs.f1_score, y, decided)),
        (metrics.log_loss, y, p, partial(theirs.log_loss, y, p)),
        (metrics.mcc, y, p, partial(theirs.matthews_corrcoef, y, decided)),
        (metrics.precision, y, p, partial(theirs.precision_score, y, decided)),
        (metrics.recall, y, p, partial(theirs.recall_score, y, decided)),
        (metrics.roc_auc, y, p, partial(theirs.roc_auc_score, y, p)),
        (metrics.mae, truth, values, partial(theirs.mean_absolute_error, truth, values)),
        (metrics.mse, truth, values, partial(theirs.mean_squared_error, truth, values)),
        (metrics.r2, truth, values, partial(theirs.r2_score, truth, values)),
        (metrics.rmse, truth, values, partial(theirs.root_mean_squared_error, truth, values)),
        (metrics.pinball, truth, values, partial(theirs.mean_pinball_loss, truth, values)),
        (metrics.pearson, truth, values, lambda: stats.pearsonr(truth, values)[0]),
        (metrics.spearman, truth, values, lambda: stats.spearmanr(truth, values)[0]),
        (
            metrics.median_absolute_error,
            truth,
            values,
            partial(theirs.median_absolute_error, truth, values),
        ),
        (
            metrics.mape,
            sizes,
            guesses,
            partial(theirs.mean_absolute_percentage_error, sizes, guesses),
        ),
        (
            metrics.rmsle,
            sizes,
            guesses,
            partial(theirs.root_mean_squared_log_error, sizes, guesses),
        ),
        (
            metrics.tweedie_deviance,
            sizes,
            guesses,
            partial(theirs.mean_tweedie_deviance, sizes, guesses),
        ),
        (
            metrics.top_k_accuracy,
            labels,
            chances,
            partial(theirs.top_k_accuracy_score, labels, chances),
        ),
        (
            metrics.quadratic_kappa,
            labels,
            chances,
            lambda: theirs.cohen_kappa_score(labels, chances.argmax(axis=1), weights="quadratic"),
        ),
    ]
    for metric, target, given, peer in cases:
        yardstick = Yardstick("scikit-learn or SciPy", peer)
        is_same = partial(np.isclose, peer())
        yield Call(
            f"metrics.{metric.__name__}", "", partial(metric, target, given), yardstick, is_same
        )
    without_peer: list[tuple[Any, ...]] = [
        *((metric, y, p) for metric in (metrics.break_even, metrics.calibration_error)),
        *((metric, y, p) for metric in (metrics.lift, metrics.sar)),
        (metrics.concordance, survival, values),
        (metrics.kl_divergence, soft, chances),
        (metrics.log_score, None, values),
        (metrics.map_at_k, labels, chances),
        (metrics.smape, sizes, guesses),
    ]
    for metric, target, given in without_peer:
        yield Call(
            f"metrics.{metric.__name__}", "", partial(metric, target, given), one_read(given)
        )
    yield Call(
        "metrics.ndcg", "", partial(metrics.ndcg, grades, values, groups=queries), one_read(values)
    )


def of_calibrators(data: Inputs) -> Iterator[Call]:
    y, p = data.y, data.p[:, 0].astype(float)
    logs = np.log(data.classes[:, 0].clip(1e-9).astype(float))

    def by_peer(make: Any, scores: Any, target: Any) -> Yardstick:
        return Yardstick("scikit-learn", lambda: make().fit(scores, target).predict(scores))

    isotonic = by_peer(IsotonicRegression, p, y)
    logistic = by_peer(LogisticRegression, data.values[:, :1].astype(float), y)
    multinomial = by_peer(LogisticRegression, logs, data.labels)
    cases: list[tuple[Any, ...]] = [
        (calibration.Isotonic, p, y, isotonic),
        (calibration.VennAbers, p, y, isotonic),
        (calibration.Platt, p, y, logistic),
        (calibration.Beta, p, y, logistic),
        (calibration.Temperature, data.classes[:, 0], data.labels, multinomial),
        (calibration.MatrixScaling, data.classes[:, 0], data.labels, multinomial),
    ]
    for kind, scores, target, peer in cases:

        def fit_and_predict(kind: Any = kind, scores: Any = scores, target: Any = target) -> Any:
            return kind().fit(scores, target).predict(scores)

        def does_no_harm(mapped: Any, scores: Any = scores, target: Any = target) -> bool:
            return metrics.log_loss(target, mapped) < 1.05 * metrics.log_loss(target, scores)

        yield Call(f"calibration.{kind.__name__}", "", fit_and_predict, peer, does_no_harm)
    rising = y[np.argsort(p)].astype(float)
    pooled = Yardstick("scikit-learn", partial(isotonic_regression, rising))
    yield Call(
        "calibration.pav",
        "",
        partial(calibration.pav, rising),
        pooled,
        partial(np.allclose, pooled.run()),
    )
    yield Call("calibration.reliability", "", partial(calibration.reliability, y, p), isotonic)
    run = partial(calibration.logistic_correction, p)
    yield Call("calibration.logistic_correction", "", run, one_read(p))
    for method in ("platt", "isotonic"):
        run = partial(calibration.calibrate_models, data.p, y, method)
        yield Call("calibration.calibrate_models", method, run, data.read)
