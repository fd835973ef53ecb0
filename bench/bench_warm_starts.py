"""Adding a model to a `Selector` and going on, against selecting afresh."""

import statistics
import time

import numpy as np
import pytest

import ensel
from harness import libraries
from harness.report import Table, duration, verdict
from harness.timing import best_time

WARM_STARTS = Table(
    "Inside a search loop",
    "A selector has taken 100 steps among all but 15 of adult_wide's models. Each of those then "
    "joins in turn, followed by ten more steps, and the median of these rounds is set against the "
    "best fresh selection of 100 steps among all the models.",
)
STEPS, MORE_STEPS, ROUNDS = 100, 10, 15
TARGET = 0.2


def take_steps(selector: ensel.Selector, n_steps: int) -> None:
    for _ in range(n_steps):
        selector.add(selector.best()[0])


@pytest.mark.parametrize("metric", ["rmse", "log_loss", "roc_auc", "accuracy"])
def test_extend(metric, report):
    library = libraries.adult_wide()
    predictions, y = library.predictions, library.y
    fresh = best_time(lambda: ensel.select(predictions, y, metric, steps=STEPS), budget=1.0)

    selector = ensel.Selector(predictions[:, :-ROUNDS], y, metric)
    take_steps(selector, STEPS)
    times = []
    for model in np.ascontiguousarray(predictions[:, -ROUNDS:].T):
        before = selector.ensemble()
        start = time.perf_counter()
        selector.extend([model])
        take_steps(selector, MORE_STEPS)
        times.append(time.perf_counter() - start)

    expected = ensel.select(predictions, y, metric, steps=MORE_STEPS, start=before)
    np.testing.assert_array_equal(selector.ensemble().order, expected.order)
    share = statistics.median(times) / fresh.seconds
    row = {
        "metric": metric,
        "one model and ten steps": duration(statistics.median(times)),
        "fresh selection": duration(fresh.seconds),
        "share": f"{share:.2f}",
        "target": f"{TARGET:.2f}",
        "met": verdict(share < TARGET),
    }
    report.add(WARM_STARTS, row, library.notes)
