import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.isotonic import isotonic_regression

from ensel.calibration import pav
from ensel.reference import _calibration as reference

targets = st.integers(-3, 3).map(float) | st.floats(-1e3, 1e3)


@given(st.lists(st.tuples(targets, st.integers(0, 3)), min_size=1), st.booleans())
def test_matches_the_reference(rows, increasing):
    y, weights = np.array(rows).T
    weights[-1] += not weights.any()
    assert_allclose(pav(y, weights, increasing), reference.pav(y, weights, increasing), atol=1e-10)


@pytest.mark.parametrize("increasing", [True, False])
@pytest.mark.parametrize("trend", [-1, 0, 1e-4, 1])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_long_sequences_match_scikit_learn(increasing, trend, offset):
    rng = np.random.default_rng(0)
    y = offset + trend * np.arange(50_000) + rng.normal(size=50_000)
    weights = rng.uniform(0.1, 2, len(y))
    expected = isotonic_regression(y, sample_weight=weights, increasing=increasing)
    assert_allclose(pav(y, weights, increasing), expected, rtol=1e-12, atol=1e-10)


def test_a_monotone_sequence_comes_back_to_the_bit():
    y = np.repeat([-1e308, 1e-320, 0.1, 0.7, 1e308], 7000)
    assert_array_equal(pav(y, np.full(len(y), 0.3)), y)


def test_rows_without_weight_take_a_neighbours_value():
    assert pav([9, 1, 9, 2, 0], [0, 1, 0, 1, 0]).tolist() == [1, 1, 1, 2, 2]
    weights = np.zeros(50_000)
    weights[[20_000, 40_000]] = 1
    assert_array_equal(pav(np.arange(50_000), weights), np.repeat([2e4, 4e4], [40_000, 10_000]))


@pytest.mark.parametrize("weight", [5e-324, 1, 1e100])
@pytest.mark.parametrize("size", [1e-300, 1, 5e307])
def test_sums_neither_overflow_nor_underflow(weight, size):
    assert_allclose(pav(np.array([3, 2, 1]) * size, [weight] * 3), 2 * size, rtol=1e-15)


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="y holds nan at row 1"):
        pav([0, np.nan])
    with pytest.raises(ValueError, match="y is empty"):
        pav([])
    with pytest.raises(TypeError, match="increasing must be True or False"):
        pav([0, 1], increasing="auto")
