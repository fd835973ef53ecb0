"""Which of several equally good models, and equally good prefixes, wins."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ensel


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "f1", "average_precision", "lift"])
def test_the_lower_squared_error_wins_then_the_lower_index(metric):
    predictions = [[0.4, 0.1, 0.1], [0.6, 0.9, 0.9]]
    assert_array_equal(ensel.select(np.array(predictions), [0, 1], metric, steps=3).order, [1] * 3)


def test_the_squared_error_that_breaks_a_tie_is_weighted():
    predictions = np.array([[0.1, 0.3], [0.6, 0.9]])
    assert ensel.select(predictions, [0, 1], "roc_auc", steps=1).order[0] == 1
    assert ensel.select(predictions, [0, 1], "roc_auc", steps=1, sample_weight=[9, 1]).order[0] == 0


@pytest.mark.parametrize("metric", ["rmse", "mse", "mae"])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
@pytest.mark.parametrize(("gap", "winner"), [(1e-13, 0), (1e-11, 1)])
def test_the_tolerance_is_relative(metric, unit, gap, winner):
    predictions = np.array([[1 + gap, 1]]) * unit
    assert ensel.select(predictions, [0.0], metric, steps=1).order[0] == winner


def test_scores_near_zero_tie_on_the_scale_of_the_best_single_model():
    predictions = np.array([[1, -1 - 2e-13, -1 - 1e-13]])
    assert_array_equal(ensel.select(predictions, [0.0], "rmse", steps=2).order, [0, 1])


def test_ranking_uses_the_sum_where_dividing_would_merge_two_rows():
    low = 1.5 + 2**-52
    high = np.nextafter(low, 2)
    assert low / 3 == high / 3
    selector = ensel.Selector(np.array([[0, low], [0, high]]), [0, 1], "roc_auc")
    selector.add(0)
    selector.add(0)
    assert selector.scores()[1] == 1


def test_weights_come_from_the_best_prefix_not_the_last_step():
    ensemble = ensel.select(np.array([[1, -1], [1, -1]]), [0, 0], "rmse", steps=3)
    assert_array_equal(ensemble.order, [0, 1, 0])
    assert_array_equal(ensemble.weights, [0.5, 0.5])
    assert ensemble.score == 0


def test_weights_come_from_the_shortest_of_tied_prefixes():
    predictions = np.array([[0.1, 0.2], [0.9, 0.8]])
    ensemble = ensel.select(predictions, [0, 1], "accuracy", replace=False)
    assert_array_equal(ensemble.order, [0, 1])
    assert_array_equal(ensemble.weights, [1, 0])
