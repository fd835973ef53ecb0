"""What sample weights cost."""

from collections.abc import Callable
from functools import partial

import pytest
from sklearn.metrics import roc_auc_score

import ensel
from harness import synthetic
from harness.answers import check_last_score
from harness.report import Table, duration, factor, verdict
from harness.timing import best_time
from harness.workloads import HEADLINE, OTHER_METRICS, OTHER_SHAPES

LIMIT = 3
WEIGHTS = Table(
    "Sample weights",
    f"Weights may cost {factor(LIMIT)}. They are fractional, but whole for calibration_error.",
)


def row(work: str, unweighted: Callable[[], object], weighted_seconds: float) -> dict[str, str]:
    seconds = best_time(unweighted).seconds
    return {
        "work": work,
        "unweighted": duration(seconds),
        "weighted": duration(weighted_seconds),
        "cost": factor(weighted_seconds / seconds),
        "met": verdict(weighted_seconds <= LIMIT * seconds),
    }


@pytest.mark.parametrize("work", HEADLINE + OTHER_METRICS + OTHER_SHAPES, ids=lambda work: work.id)
def test_weighted_select(work, stopwatch, report):
    library = work.library()
    weights = synthetic.sample_weights(len(library.y), whole=work.metric == "calibration_error")
    select = partial(ensel.select, library.predictions, library.y, work.metric, steps=work.steps)
    weighted = stopwatch.time(partial(select, sample_weight=weights))

    check_last_score(weighted.result, library, work.metric, weights)
    report.add(WEIGHTS, row(work.label, select, weighted.seconds), library.notes)


def test_weighted_roc_auc(stopwatch, report):
    scores, y = synthetic.one_model(1_000_000)
    weights = synthetic.sample_weights(len(y))
    roc_auc = partial(ensel.metrics.roc_auc, y, scores)
    weighted = stopwatch.time(partial(roc_auc, sample_weight=weights))

    assert weighted.result == pytest.approx(roc_auc_score(y, scores, sample_weight=weights))
    report.add(WEIGHTS, row("metrics.roc_auc, 1M rows", roc_auc, weighted.seconds))
