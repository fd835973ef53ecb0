"""`ensel.select` against `ensel.reference`, AutoGluon, and AutoGluon with TabArena's scorers."""

import pytest

import ensel
from ensel import reference
from harness import libraries, peers
from harness.answers import check_last_score, score_of_weights
from harness.libraries import Library
from harness.ratios import REFERENCE, add_ratio
from harness.workloads import HEADLINE, OTHER_METRICS, OTHER_SHAPES, Workload

# AutoGluon rounds scores to six decimals, at every step.
PEER_ROUNDING = 1e-5
LOSSES = ("rmse", "log_loss")


def time_peers(work: Workload) -> dict[str, peers.PeerRun]:
    makers = {REFERENCE: peers.ensel_reference}
    if not work.reference_only:
        makers["AutoGluon"] = peers.autogluon
        if work.metric in peers.TABARENA_SCORERS:
            makers["TabArena"] = peers.tabarena
    return {
        name: peers.time_peer(
            make(work.library(), work.metric), work.steps, has_set_up=name == REFERENCE
        )
        for name, make in makers.items()
    }


def check_no_worse(
    ensemble: ensel.Ensemble, run: peers.PeerRun, library: Library, metric: str
) -> None:
    theirs = score_of_weights(run.answer.weights, library, metric)
    if metric in LOSSES:
        assert min(ensemble.trajectory[: run.steps]) <= theirs + PEER_ROUNDING
    else:
        # These scores tie often and the peer breaks ties at random, so the paths part early.
        assert max(ensemble.trajectory) >= theirs - PEER_ROUNDING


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
    for name, run in runs.items():
        if name == REFERENCE:
            assert list(ours.result.order[: run.steps]) == run.answer.order
        else:
            check_no_worse(ours.result, run, library, work.metric)

    times = {name: run.time for name, run in runs.items()}
    add_ratio(report, work.label, ours, times, work.target, library.notes, work.cold_target)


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
