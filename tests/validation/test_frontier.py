"""Score against cost."""

import pickle

import numpy as np
import pytest

import ensel

RNG = np.random.default_rng(0)
Y = RNG.normal(size=400)
P = Y[:, None] + RNG.normal(size=(400, 8))
COSTS = np.array([0, 1, 2, 4, 8, 16, 32, 64])


@pytest.mark.parametrize("method", [ensel.blend, ensel.select])
def test_each_point_is_the_method_under_a_cap(method):
    points = ensel.frontier(P, Y, "rmse", method=method, cv=2)
    assert [point.cost for point in points] == [1, 2, 3, 5, 8]
    for point, cap in zip(points, [1, 2, 3, 5, None], strict=True):
        assert point.ensemble.members == method(P, Y, "rmse", max_models=cap).members
        expected = ensel.cross_validate(P, Y, "rmse", method=method, max_models=cap, cv=2)
        assert point.score == expected.pooled
    assert points[-1].validation.gain(points[0].validation).low > 0
    assert repr(pickle.loads(pickle.dumps(points))) == repr(points)


def test_costs_run_from_the_cheapest_model_to_the_whole_blend():
    points = ensel.frontier(P, Y, "rmse", costs=COSTS, cv=2)
    costs = [point.cost for point in points]
    assert costs == [COSTS[list(point.ensemble.members)].sum() for point in points]
    assert costs == sorted(set(costs))
    assert (costs[0], costs[-1]) == (0, 127)
    assert len(points) > 4


def test_the_callers_own_caps_hold_for_every_point():
    points = ensel.frontier(P, Y, "rmse", costs=COSTS, budget=20, max_models=3, cv=2)
    assert all(point.cost <= 20 and len(point.ensemble.members) <= 3 for point in points)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": ensel.fit_weights}, "must take max_models="),
        ({"costs": [1, 2]}, "costs has 2 entries"),
        ({"costs": -COSTS}, "for model 1"),
        ({"budget": 3}, "costs and budget go together"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ensel.frontier(P, Y, "rmse", **options)
