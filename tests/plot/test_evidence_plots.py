"""What the plots of gains, correlations, costs and residuals draw."""

import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import ensel
from ensel import plot

RNG = np.random.default_rng(0)
Y = RNG.normal(size=200)
P = Y[:, None] + RNG.normal(size=(200, 4))


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_a_gain_is_filled_only_if_its_interval_is_clear_of_zero(ax):
    ends = {"$real$": (1, 3), "unsure": (-1, 5), "endless": (-math.inf, math.inf)}
    plot.gains({name: ensel.Gain(2, *own, 0.95) for name, own in ends.items()}, ax=ax)
    bars, points = ax.collections
    assert [tuple(bar[:, 0]) for bar in bars.get_segments()] == [(1, 3), (-1, 5), ax.get_xlim()]
    assert (points.get_facecolors() == 1).all(axis=1).tolist() == [False, True, True]
    assert [label.get_text() for label in ax.get_yticklabels()] == list(ends)


def test_of_many_contributions_the_largest_are_drawn(ax):
    result = ensel.contributions(P, Y, "rmse", cv=2)
    plot.contributions(result, max_models=2, ax=ax)
    expected = [gain.estimate for gain in result.gain.values()][:2]
    assert ax.collections[1].get_offsets()[:, 0].tolist() == expected
    assert ax.get_title() == "2 of 4 models"


def test_the_frontier_is_score_against_cost(ax):
    points = ensel.frontier(P, Y, "rmse", costs=[1, 10, 100, 1000], cv=2)
    plot.frontier(points, ax=ax)
    assert ax.lines[1].get_xydata().tolist() == [[point.cost, point.score] for point in points]
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "cost")


def test_models_that_err_alike_lie_side_by_side(ax):
    p = np.column_stack([P, P[:, 0] + RNG.normal(size=200) / 10])
    plot.error_correlation(p, Y, "rmse", ax=ax)
    order = [int(label.get_text()) for label in ax.get_yticklabels()]
    assert abs(order.index(0) - order.index(4)) == 1
    assert_allclose(ax.images[0].get_array(), np.corrcoef(p[:, order].T - Y))


def test_rows_of_weight_zero_are_not_drawn(ax):
    plot.residuals(Y, P[:, 0], sample_weight=np.arange(200) % 2, ax=ax)
    assert_allclose(ax.lines[0].get_xydata().T, [P[1::2, 0], (Y - P[:, 0])[1::2]])


def test_a_negative_weight_points_left(ax):
    models = {"near": [2, 2, 4, 4], "far": [3, 2, 5, 4]}
    plot.weights(ensel.fit_weights(models, [1, 2, 3, 4], "rmse", penalty=0), ax=ax)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([2, -1], abs=1e-5)
    assert ax.get_xlim()[0] < -1
    assert [text.get_text() for text in ax.texts] == ["+2.000", "-1.000"]
