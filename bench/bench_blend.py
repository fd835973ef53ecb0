"""`fit_weights`, `auto_select` and `blend` against the stackers that people use, on many rows."""

from functools import cache

import pytest

import ensel
from harness import libraries, peers, stackers
from harness.ratios import PeerTime, add_ratio
from harness.timing import best_time

PEERS = {"RidgeCV": stackers.ridge, "LogisticRegressionCV": stackers.logistic}


@cache
def run_peer(name):
    """The peer's time, and its predictions for the rows that it was fitted to."""
    library = libraries.many_rows()
    timing = best_time(lambda: PEERS[name](library.predictions, library.y), min_rounds=1)
    return PeerTime(timing.seconds), timing.result(library.predictions)


@pytest.mark.parametrize(
    ("method", "metric", "target"),
    [
        (ensel.fit_weights, "log_loss", 25),
        (ensel.fit_weights, "rmse", 30),
        (ensel.blend, "log_loss", 50),
        (ensel.blend, "roc_auc", 10),
        *((ensel.auto_select, metric, 10) for metric in ("log_loss", "roc_auc")),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_many_rows(method, metric, target, stopwatch, report):
    library = libraries.many_rows()
    ours = stopwatch.time_for_ratio(lambda: method(library.predictions, library.y, metric))
    name = "RidgeCV" if metric == "rmse" else "LogisticRegressionCV"
    time, theirs = run_peer(name)
    if method is ensel.auto_select:  # No mean can keep up with a stacker here.
        theirs = ensel.select(library.predictions, library.y, "log_loss", steps=25)
        theirs = theirs.predict(library.predictions)
    score = getattr(ensel.metrics, metric)(library.y, theirs)
    assert (score - ours.result.score) / score * (1 if metric == "roc_auc" else -1) < 0.003
    add_ratio(
        report,
        f"{library.label}, {method.__name__}, {metric}",
        ours,
        {name: time},
        target,
        library.notes,
    )


@pytest.mark.parametrize("metric", ["log_loss", "roc_auc"])
def test_many_models(metric, stopwatch, report):
    library = libraries.adult_wide()
    ours = stopwatch.time_for_ratio(lambda: ensel.blend(library.predictions, library.y, metric))
    blend = ours.result.predict(library.predictions)
    assert ours.result.score == pytest.approx(ensel.reference.score(library.y, blend, metric))
    theirs = peers.time_peer(peers.autogluon(library, metric), 25).time
    label = f"{library.label}, blend against 25 steps, {metric}"
    add_ratio(report, label, ours, {"AutoGluon": theirs}, 1, library.notes)
