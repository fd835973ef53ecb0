"""scikit-learn's value for each metric that it also defines."""

import warnings

import numpy as np
from sklearn import metrics

from support.problems import CASES

COMPARABLE_CASES = [
    case
    for case in CASES
    if case.name
    not in ("lift", "break_even", "calibration_error", "smape", "map_at_k", "pearson", "spearman")
    and not {"eps", "ties"} & case.options.keys()
]


def score_by_scikit_learn(case, problem, model=0):
    p, w = problem.predictions[:, model].astype(np.float64), problem.sample_weight
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _score(case.name, case.task, problem.y, p, {"sample_weight": w}, **case.options)


def _score(name, task, y, p, weighted, threshold=0.5, quantiles=0.5, **options):
    if threshold == "best":
        return max(_score(name, task, y, p, weighted, cut) for cut in [*np.unique(p), np.inf])
    if name == "sar":
        accuracy = _score("accuracy", task, y, p, weighted, threshold)
        area, error = (_score(part, task, y, p, weighted) for part in ("roc_auc", "rmse"))
        return (accuracy + area + 1 - error) / 3

    multiclass = task == "multiclass"
    target = np.eye(p.shape[1])[y] if multiclass else y
    predicted = p.argmax(axis=1) if multiclass else (p >= threshold).astype(int)
    match name:
        case "mse" | "brier" | "rmse":
            by_class = metrics.mean_squared_error(target, p, multioutput="raw_values", **weighted)
            return by_class.sum() ** (0.5 if name == "rmse" else 1)
        case "pinball":
            columns = zip(p.reshape(len(y), -1).T, np.atleast_1d(quantiles), strict=True)
            return np.mean(
                [metrics.mean_pinball_loss(y, c, alpha=q, **weighted) for c, q in columns]
            )
        case "roc_auc":
            return metrics.roc_auc_score(target, p, **weighted, **options)
        case "f1" | "precision" | "recall":
            options = {"average": "macro" if multiclass else "binary"} | options
            scores = metrics.precision_recall_fscore_support(y, predicted, **weighted, **options)
            return scores[["precision", "recall", "f1"].index(name)]
        case "quadratic_kappa":
            return metrics.cohen_kappa_score(y, predicted, weights="quadratic", **weighted)
    function, values = {
        "mae": (metrics.mean_absolute_error, p),
        "mape": (metrics.mean_absolute_percentage_error, p),
        "median_absolute_error": (metrics.median_absolute_error, p),
        "tweedie_deviance": (metrics.mean_tweedie_deviance, p),
        "top_k_accuracy": (metrics.top_k_accuracy_score, p),
        "r2": (metrics.r2_score, p),
        "rmsle": (metrics.root_mean_squared_log_error, p),
        "log_loss": (metrics.log_loss, p),
        "average_precision": (metrics.average_precision_score, p),
        "accuracy": (metrics.accuracy_score, predicted),
        "balanced_accuracy": (metrics.balanced_accuracy_score, predicted),
        "mcc": (metrics.matthews_corrcoef, predicted),
    }[name]
    return function(y, values, **weighted)
