"""When the greedy loop ends: steps, patience, the time limit, or no models left."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensel
from support.oracle import assert_identical, assert_matches_reference, select
from support.problems import MAIN_CASES, Case, make_problem

CASE = Case("log_loss", "binary")


def test_the_default_is_a_hundred_steps():
    ensemble = select(CASE, make_problem(CASE))
    assert len(ensemble.order) == len(ensemble.trajectory) == 100
    assert ensemble.stopped_early is False


def test_running_out_of_models_is_not_stopping_early():
    ensemble = select(CASE, make_problem(CASE, n_models=7), replace=False)
    assert sorted(ensemble.order) == list(range(7))
    assert ensemble.stopped_early is False


def test_patience_counts_steps_since_the_last_improvement():
    ensemble = ensel.select(np.array([[1.0, -2.0, 5.0]]), [0.0], "mae", patience=3)
    assert_array_equal(ensemble.order, [0, 1, 0, 0, 1, 0])
    assert ensemble.stopped_early is True


def test_a_tie_with_the_best_does_not_renew_patience():
    assert len(select(CASE, make_problem(CASE, style="identical"), patience=4).order) == 5


def test_patience_that_never_runs_out_changes_nothing():
    problem = make_problem(CASE)
    ensemble = select(CASE, problem, steps=20, patience=20)
    assert_identical(ensemble, select(CASE, problem, steps=20))
    assert ensemble.stopped_early is False


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_patience_stops_where_the_reference_does(case):
    assert_matches_reference(case, make_problem(case), patience=3)


@pytest.mark.parametrize("time_limit", [1e-9, 0.02])
@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_out_of_time_gives_the_best_ensemble_so_far(case, time_limit):
    problem = make_problem(case, 2_000, 30)
    ensemble = select(case, problem, steps=1_000_000, time_limit=time_limit)
    assert ensemble.stopped_early is True
    assert 1 <= len(ensemble.order) < 1_000_000
    assert_identical(ensemble, select(case, problem, steps=len(ensemble.order)))


def test_an_ample_time_limit_changes_nothing():
    problem = make_problem(CASE)
    ensemble = select(CASE, problem, time_limit=1e6)
    assert_identical(ensemble, select(CASE, problem))
    assert ensemble.stopped_early is False


def test_a_very_long_run_keeps_finding_the_exact_blend():
    ensemble = ensel.select(np.array([[1.0, -2.0], [2.0, -4.0]]), [0, 0], "rmse", steps=150_000)
    assert_array_equal(ensemble.order, np.tile([0, 1, 0], 50_000))
    assert_allclose(ensemble.weights, [2 / 3, 1 / 3])


def test_a_late_selection_of_many_rows_still_has_its_score_and_threshold():
    rng = np.random.default_rng(0)
    p, y = rng.random((2, 5_000_000), np.float32), rng.random(5_000_000) < 0.5
    ensemble = ensel.select(p, y, "sar", model_axis=0, time_limit=1e-9)
    assert ensemble.stopped_early
    assert ensemble.threshold == 0.5
    assert ensemble.score == ensel.metrics.sar(y, ensemble.predict(p))
