"""Correlations between metrics, and their map."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr, zscore

from ensel.analysis import Table, metric_correlations, metric_map


def table_of(values):
    return Table(values, range(len(values)), list("abcdef")[: len(values[0])])


@pytest.fixture
def scores():
    random = np.random.default_rng(0)
    return table_of((random.random((40, 6)) @ random.random((6, 6)) ** 3).round(1))


def test_correlations_are_those_of_numpy_and_scipy(scores):
    assert_allclose(metric_correlations(scores).values, np.corrcoef(scores.values.T))
    assert_allclose(metric_correlations(scores, "rank").values, spearmanr(scores.values)[0])


def test_distances_follow_their_definitions(scores):
    a, b = scores.values.T[:2]
    for by, expected in {
        "score": np.sqrt(np.mean((a - b) ** 2)),
        "std": np.sqrt(np.mean((zscore(a) - zscore(b)) ** 2)),
        "rank": 1 - spearmanr(a, b)[0],
    }.items():
        assert metric_map(scores, by).distances["a", "b"] == pytest.approx(expected)


@pytest.mark.parametrize("by", ["score", "std", "rank"])
def test_stress_is_that_of_the_coordinates_is_least_nearby_and_never_rises(scores, by):
    found = metric_map(scores, by)
    wanted = squareform(found.distances.values, checks=False)

    def stress(flat):
        return np.linalg.norm(pdist(flat.reshape(-1, 2)) - wanted) / np.linalg.norm(wanted)

    points = found.coordinates.values.ravel()
    assert found.stress[2, "stress"] == pytest.approx(stress(points))
    assert minimize(stress, points).fun == pytest.approx(stress(points), abs=1e-4)
    assert found.stress.rows == (1, 2, 3, 4, 5)
    assert (np.diff(found.stress.values[:, 0]) <= 0).all()


def test_metrics_that_lie_in_a_plane_need_two_dimensions():
    random = np.random.default_rng(1)
    found = metric_map(table_of(random.normal(size=(30, 2)) @ random.normal(size=(2, 5))))
    assert found.stress[1, "stress"] > 0.05
    assert found.stress[2, "stress"] < 1e-6
    widths = found.coordinates.values.std(axis=0)
    assert widths[0] > widths[1]


@pytest.mark.parametrize("by", ["score", "std", "rank"])
def test_metrics_that_agree_share_a_point(by):
    points = metric_map(table_of([[0, 0, 1], [1, 1, 0], [2, 2, 5]]), by).coordinates.values
    assert_allclose(points[0], points[1], atol=1e-6)
    same = metric_map(table_of([[0, 0, 0], [1, 1, 1]]), by)
    assert not same.coordinates.values.any()
    assert not same.stress.values.any()


def test_what_has_no_map_or_correlation_is_refused(scores):
    with pytest.raises(ValueError, match="every model the same b"):
        metric_correlations(table_of([[0, 1], [1, 1]]))
    with pytest.raises(ValueError, match="at least two"):
        metric_map(table_of([[0], [1]]))
    with pytest.raises(ValueError, match="dimensions must be from 1 to 5"):
        metric_map(scores, dimensions=6)
    with pytest.raises(ValueError, match="by must be"):
        metric_map(scores, "pearson")
    with pytest.raises(ValueError, match="method must be"):
        metric_correlations(scores, "kendall")
