"""How the time of a selection grows with the rows, the models and the steps."""

from collections.abc import Callable
from functools import partial

import pytest

import ensel
from harness import synthetic
from harness.report import Table, duration, factor, verdict
from harness.timing import best_time
from harness.workloads import METRIC_FAMILIES

BASE = {"rows": 10_000, "models": 50, "steps": 20}
LIMIT = 12
GROWTH = Table(
    "Growth",
    "From {rows:,} rows, {models} synthetic models and {steps} steps, ".format(**BASE)
    + f"ten times one of them may cost {factor(LIMIT)}.",
)


def selection(metric: str, rows: int, models: int, steps: int) -> Callable[[], ensel.Ensemble]:
    return partial(ensel.select, *synthetic.binary(rows, models), metric, steps=steps)


@pytest.mark.parametrize("metric", METRIC_FAMILIES)
def test_growth(metric, stopwatch, report):
    base = stopwatch.time(selection(metric, **BASE)).seconds
    growth = {
        f"{factor(10)} {axis}": best_time(selection(metric, **BASE | {axis: 10 * size})).seconds
        / base
        for axis, size in BASE.items()
    }
    row = {
        "metric": metric,
        "base": duration(base),
        **{axis: factor(ratio) for axis, ratio in growth.items()},
        "met": verdict(max(growth.values()) <= LIMIT),
    }
    report.add(GROWTH, row)
