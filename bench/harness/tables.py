"""Raw tables split for training and testing, and an estimator's test loss and CPU time on them.

As a script it measures the default estimator of whichever ensel is on the path, and prints JSON.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from threadpoolctl import threadpool_limits

from ensel.sklearn import EnsembleSelectionClassifier, EnsembleSelectionRegressor

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
TEST_ROWS = 8_000


class Task(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series
    has_classes: bool


class Result(NamedTuple):
    loss: float
    seconds: float


def read_task(name: str, n_rows: int) -> Task:
    """Shuffle a table, train on this many rows or half of all, and test on the next ones."""
    X = pd.read_csv(DATA / f"{name}.csv.gz").sample(frac=1, random_state=0)
    y = X.pop("target")
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    cut = min(n_rows, len(y) // 2)
    train, test = slice(cut), slice(cut, cut + TEST_ROWS)
    return Task(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test], y.nunique() <= 30)


def ensemble_for(task: Task, **parameters: Any) -> Any:
    kind = EnsembleSelectionClassifier if task.has_classes else EnsembleSelectionRegressor
    return kind(n_jobs=1, **parameters)


def measure(model: Any, task: Task) -> Result:
    """Fit on one thread, and return the test log loss or RMSE and the fit's CPU time."""
    with threadpool_limits(1):
        start = time.process_time()
        model.fit(task.X, task.y)
        seconds = time.process_time() - start
        if task.has_classes:
            return Result(float(log_loss(task.y_test, model.predict_proba(task.X_test))), seconds)
        return Result(
            float(root_mean_squared_error(task.y_test, model.predict(task.X_test))), seconds
        )


if __name__ == "__main__":
    chosen = read_task(sys.argv[1], int(sys.argv[2]))
    print(json.dumps(measure(ensemble_for(chosen), chosen)))
