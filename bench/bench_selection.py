"""`ensel.select` against AutoGluon, TabArena's scorers, a NumPy loop and one read of the matrix."""

import numpy as np
import pytest

import ensel
from ensel import reference
from harness import libraries, peers
from harness.answers import check_last_score, score_of_weights
from harness.libraries import Library
from harness.ratios import NUMPY, add_ratio
from harness.report import Table, duration, verdict
from harness.timing import best_time
from harness.workloads import HEADLINE, OTHER_METRICS, OTHER_SHAPES, Workload

# AutoGluon rounds scores to six decimals, at every step.
PEER_ROUNDING = 1e-5
LUCK_OF_TIES = 1e-3
SMOOTH_LOSSES = ("rmse", "log_loss", "mae")
ORACLE_STEPS = 2

READS = Table(
    "select, in reads of the matrix",
    "25 steps among 50 models of a million rows, in float32 matrix-vector products.",
)


def time_peers(work: Workload) -> dict[str, peers.PeerRun]:
    makers = {NUMPY: peers.numpy}
    if not work.numpy_only:
        makers["AutoGluon"] = peers.autogluon
        if work.metric in peers.TABARENA_SCORERS:
            makers["TabArena"] = peers.tabarena
    return {
        name: peers.time_peer(make(work.library(), work.metric), work.steps)
        for name, make in makers.items()
    }


def check_no_worse(
    ensemble: ensel.Ensemble, run: peers.PeerRun, library: Library, metric: str
) -> None:
    theirs = score_of_weights(run.answer.weights, library, metric)
    if metric in SMOOTH_LOSSES:
        assert min(ensemble.trajectory[: run.steps]) <= theirs + PEER_ROUNDING
    elif metric == "calibration_error":
        assert min(ensemble.trajectory) <= theirs + PEER_ROUNDING
    else:
        # These scores tie often and the peer breaks ties at random, so the paths part early.
        assert max(ensemble.trajectory) >= theirs - LUCK_OF_TIES


@pytest.mark.parametrize(
    "work",
    [pytest.param(work, marks=pytest.mark.headline) for work in HEADLINE]
    + OTHER_METRICS
    + OTHER_SHAPES,
    ids=lambda work: work.id,
)
def test_select(work, stopwatch, report):
    library = work.library()
    ours = stopwatch.time_for_ratio(
        lambda: ensel.select(library.predictions, library.y, work.metric, steps=work.steps)
    )
    runs = time_peers(work)

    check_last_score(ours.result, library, work.metric)
    oracle = reference.select(library.predictions, library.y, work.metric, steps=ORACLE_STEPS)
    assert list(ours.result.order[:ORACLE_STEPS]) == list(oracle.order)
    for run in runs.values():
        check_no_worse(ours.result, run, library, work.metric)

    times = {name: run.time for name, run in runs.items()}
    add_ratio(report, work.label, ours, times, work.target, library.notes, work.cold_target)


@pytest.mark.parametrize(("metric", "target"), [("rmse", 5), ("log_loss", 15), ("roc_auc", 50)])
def test_reads(metric, target, stopwatch, report):
    library = libraries.million_rows()
    ours = stopwatch.time(
        lambda: ensel.select(library.predictions, library.y, metric, steps=25), budget=1.5
    )
    weights = np.ones(library.predictions.shape[1], np.float32)
    read = best_time(lambda: library.predictions @ weights).seconds
    check_last_score(ours.result, library, metric)
    row = {"metric": metric, "ensel": duration(ours.seconds), "one read": duration(read)}
    reads = ours.seconds / read
    report.add(
        READS,
        row | {"reads": f"{reads:.1f}", "target": str(target), "met": verdict(reads <= target)},
    )


@pytest.mark.parametrize("metric", ["rmse", "log_loss", "roc_auc", "accuracy"])
def test_auto_select(metric, stopwatch, report):
    library = libraries.adult_wide()
    ours = stopwatch.time_for_ratio(
        lambda: ensel.auto_select(library.predictions, library.y, metric)
    )
    blend = ours.result.predict(library.predictions)
    assert ours.result.score == pytest.approx(reference.score(library.y, blend, metric))
    runs = time_peers(Workload(libraries.adult_wide, 25, metric, 1))
    times = {name: run.time for name, run in runs.items()}
    label = f"{library.label}, auto_select against 25 steps, {metric}"
    add_ratio(report, label, ours, times, 1, library.notes)
