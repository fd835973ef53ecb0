import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ensel.calibration import Isotonic, VennAbers


def test_known_intervals():
    model = VennAbers().fit([0.1, 0.4, 0.35, 0.8], [0, 1, 0, 1])
    assert_allclose(model.predict_interval([0.2, 0.5, 0.9]), [[0, 1 / 2, 2 / 3], [1 / 2, 1, 1]])


@pytest.mark.parametrize("seed", range(40))
def test_intervals_are_those_of_refitting_for_each_score(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 60)
    x = rng.integers(0, 25, n)
    y = rng.random(n) < (x / 25 if seed % 4 else 0.5)
    weights = np.ones(n) if seed % 2 else np.append(1, rng.choice([0, 0.3, 1, 7], n - 1))
    queries = np.arange(-1, 26, 0.5)

    def refit(score, label):
        return Isotonic().fit([*x, score], [*y, label], [*weights, 1]).predict([score])[0]

    p0, p1 = (np.array([refit(score, label) for score in queries]) for label in (0, 1))
    model = VennAbers().fit(x, y, weights)
    assert_allclose(model.predict_interval(queries), [p0, p1], atol=1e-12)
    assert_allclose(model.predict(queries), p1 / (1 - p0 + p1), atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_column_has_the_interval_of_its_class_against_the_rest(n_classes):
    rng = np.random.default_rng(0)
    p, y = rng.dirichlet(np.ones(n_classes), 50), rng.integers(0, n_classes, 50)
    intervals = np.array(VennAbers().fit(p, y).predict_interval(p))
    for k, column in enumerate(p.T):
        alone = VennAbers().fit(column, y == k).predict_interval(column)
        assert_allclose(intervals[:, :, k], alone, atol=1e-12)


def test_the_largest_scores_are_accepted():
    x = np.finfo(float).max * np.array([-1, 1])
    assert_array_equal(VennAbers().fit(x, [0, 1]).predict_interval(x), [[0, 0.5], [0.5, 1]])
