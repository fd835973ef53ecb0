"""The few lines of scikit-learn that people use in place of selection."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegressionCV, RidgeCV

Predict = Callable[[NDArray[Any]], NDArray[Any]]


def ridge(predictions: NDArray[Any], y: NDArray[Any]) -> Predict:
    """`RidgeCV` with 15 penalties, spread around the predictions' own scale."""
    return RidgeCV(np.logspace(-3, 4, 15) * float(np.var(y))).fit(predictions, y).predict


def logistic(predictions: NDArray[Any], y: NDArray[Any]) -> Predict:
    """`LogisticRegressionCV` with 6 penalties and 3 folds, on logits or all the centred logs."""
    is_binary = predictions.ndim == 2
    solver = "newton-cholesky" if is_binary else "lbfgs"
    model = LogisticRegressionCV(
        Cs=np.logspace(-4, 1, 6), cv=3, scoring="neg_log_loss", solver=solver
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.fit(_links(predictions), y)
    return lambda new: model.predict_proba(_links(new))[:, 1 if is_binary else slice(None)]


def _links(predictions: NDArray[Any]) -> NDArray[Any]:
    chances = predictions.clip(1e-4, 1 - 1e-4)
    if predictions.ndim == 2:
        return np.log(chances / (1 - chances))
    logs = np.log(chances)
    return (logs - logs.mean(axis=2, keepdims=True)).reshape(len(logs), -1)
