"""Data that defeats screening must not make a fast path quadratic."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pytest

import ensel
from ensel import reference
from harness import synthetic
from harness.report import Table, duration, factor, verdict
from harness.synthetic import Floats, Labels
from harness.timing import best_time
from harness.workloads import METRIC_FAMILIES

STEPS = 10
BUDGET_SECONDS = 0.05
LIMIT = 30
TAKE_ANY_SCORES = ("rmse", "mae", "roc_auc", "average_precision", "lift")
UNFRIENDLY = Table(
    "Unfriendly data",
    f"{STEPS} steps; columns are rows by models. Growth is the most that ten times the rows or "
    f"the models cost: linear is {factor(10)}, quadratic {factor(100)}, and the limit "
    f"{factor(LIMIT)}. Metrics of probabilities get the sigmoid of the outliers, which is often "
    "exactly 0 or 1.",
)

Data = Callable[[int, int], tuple[Floats, Labels]]


def friendly(n_rows: int, n_models: int) -> tuple[Floats, Labels]:
    return synthetic.binary(n_rows, n_models)


def identical_models(n_rows: int, n_models: int) -> tuple[Floats, Labels]:
    model, y = synthetic.binary(n_rows, 1)
    return np.repeat(model, n_models, axis=1), y


def tied_scores(n_rows: int, n_models: int) -> tuple[Floats, Labels]:
    """Each model predicts a constant of its own, so dropping duplicates does not help."""
    _, y = synthetic.binary(n_rows, 1)
    return np.tile(np.linspace(0.1, 0.9, n_models, dtype=np.float32), (n_rows, 1)), y


def pure_noise(n_rows: int, n_models: int) -> tuple[Floats, Labels]:
    rng = np.random.default_rng(0)
    return rng.random((n_rows, n_models), dtype=np.float32), rng.integers(2, size=n_rows)


def rare_positives(n_rows: int, n_models: int) -> tuple[Floats, Labels]:
    """One positive in 10,000 rows, and at least one."""
    predictions, y = synthetic.binary(n_rows, n_models)
    y[np.flatnonzero(y)[max(1, n_rows // 10_000) :]] = 0
    return predictions, y


def outliers(n_rows: int, n_models: int) -> tuple[Floats, Labels]:
    """Logits with heavy tails, one in a thousand of them a million times too large."""
    predictions, y = synthetic.binary(n_rows, n_models)
    rng = np.random.default_rng(0)
    p = predictions.clip(1e-6, 1 - 1e-6)
    scores = np.log(p / (1 - p)) + rng.standard_cauchy(p.shape)
    scores[rng.random(p.shape) < 1e-3] *= 1e6
    return scores.astype(np.float32), y


def make(data: Data, metric: str, n_rows: int, n_models: int) -> tuple[Floats, Labels]:
    predictions, y = data(n_rows, n_models)
    if data is outliers and metric not in TAKE_ANY_SCORES:
        return synthetic.sigmoid(predictions), y
    return predictions, y


@pytest.mark.parametrize(
    "data", [friendly, identical_models, tied_scores, pure_noise, rare_positives, outliers]
)
@pytest.mark.parametrize("metric", METRIC_FAMILIES)
def test_unfriendly(metric, data, stopwatch, report):
    def selection(n_rows: int, n_models: int) -> Callable[[], ensel.Ensemble]:
        return partial(ensel.select, *make(data, metric, n_rows, n_models), metric, steps=STEPS)

    short = best_time(selection(1_000, 20), BUDGET_SECONDS)
    base = stopwatch.time(selection(10_000, 20), BUDGET_SECONDS).seconds
    tall = best_time(selection(100_000, 20), BUDGET_SECONDS).seconds
    wide = best_time(selection(10_000, 200), BUDGET_SECONDS).seconds

    expected = reference.select(*make(data, metric, 1_000, 20), metric, steps=STEPS)
    assert list(short.result.order) == list(expected.order)

    growth = max(base / short.seconds, tall / base, wide / base)
    row = {
        "metric": metric,
        "data": data.__name__.replace("_", " "),
        "1,000 by 20": duration(short.seconds),
        "10,000 by 20": duration(base),
        "100,000 by 20": duration(tall),
        "10,000 by 200": duration(wide),
        "growth": factor(growth),
        "met": verdict(growth <= LIMIT),
    }
    report.add(UNFRIENDLY, row)
