"""Bagged selection."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensel
from support.oracle import select
from support.problems import MAIN_CASES, Case, make_problem, weights_for

RMSE = Case("rmse", "regression")


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_bags_of_all_the_models_and_rows_equal_one_selection(case):
    problem = make_problem(case, 120, 20)
    bagged = select(case, problem, bags=3, bag_fraction=1.0, init=2, steps=9)
    assert bagged.order is None
    assert bagged.trajectory is None
    assert_allclose(bagged.weights, select(case, problem, init=2, steps=9).weights)


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_the_weights_depend_on_the_seed_and_not_on_the_threads(case):
    problem = make_problem(case, 700, 60, weights=weights_for(case))
    options = {"bags": 6, "bootstrap": True, "steps": 10}
    weights = select(case, problem, n_jobs=1, **options).weights
    for n_jobs in (2, 16):
        assert_array_equal(select(case, problem, n_jobs=n_jobs, **options).weights, weights)
    assert (select(case, problem, random_state=1, **options).weights != weights).any()


def test_a_bag_does_not_depend_on_how_many_there_are():
    problem = make_problem(RMSE, 100, 30)
    four, five = (n * select(RMSE, problem, bags=n, bootstrap=True).weights for n in (4, 5))
    assert (five - four).min() > -1e-12


def test_bags_draw_the_models_evenly():
    # The best of two models drawn from five is the k-th best with probability (5 - k) / 10.
    models = np.arange(5.0)[None, :]
    weights = ensel.select(models, [0.0], "rmse", bags=4000, bag_fraction=0.4, steps=1).weights
    assert_allclose(weights, [0.4, 0.3, 0.2, 0.1, 0], atol=0.025)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_function_sees_the_same_resamples_as_the_built_in_metric(weighted):
    def mse(y, blended, sample_weight=None):
        assert (sample_weight is not None) == weighted
        return np.average((y - blended) ** 2, weights=sample_weight)

    problem = make_problem(RMSE, 80, 10, weights="fractional" if weighted else None)
    options = {"bags": 4, "bootstrap": True, "steps": 6, "sample_weight": problem.sample_weight}
    metric = ensel.Metric(mse, greater_is_better=False)
    assert_array_equal(
        ensel.select(problem.predictions, problem.y, metric, **options).weights,
        ensel.select(problem.predictions, problem.y, "mse", **options).weights,
    )


def test_resampling_keeps_each_class_at_its_size():
    samples = set()

    def record(y, blended):
        samples.add((int(y.sum()), len(y), len(np.unique(blended))))
        return 0.0

    y = np.arange(50) == 7
    metric = ensel.Metric(record, greater_is_better=True)
    ensel.select([np.linspace(0, 1, 50)], y, metric, bags=20, bootstrap=True, steps=1)
    assert {sample[:2] for sample in samples} == {(1, 50)}
    assert min(sample[2] for sample in samples) < 40


def test_caps_keep_the_heaviest_members_that_fit_and_weigh_them_anew():
    problem = make_problem(RMSE, 200, 40)
    costs = np.arange(40) % 4 + 1
    kept = []
    for model in np.argsort(-select(RMSE, problem, bags=10).weights, kind="stable"):
        if len(kept) < 3 and costs[[*kept, model]].sum() <= 6:
            kept.append(model)
    capped = select(RMSE, problem, bags=10, max_models=3, costs=costs, budget=6)
    models = {model: problem.predictions[:, model] for model in sorted(kept)}
    assert capped.members == ensel.select(models, problem.y, "rmse").members


def test_out_of_time_the_caps_still_hold():
    problem = make_problem(RMSE, 200, 40)
    ensemble = select(RMSE, problem, bags=1000, steps=10**6, time_limit=0.02, max_models=2)
    assert ensemble.stopped_early
    assert 1 <= len(ensemble.members) <= 2
    blend = ensemble.predict(problem.predictions)
    assert ensemble.score == ensel.metrics.rmse(problem.y, blend)
