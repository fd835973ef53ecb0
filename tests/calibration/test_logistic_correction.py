import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from ensel.calibration import logistic_correction


def test_it_is_the_sigmoid_of_twice_the_margin_far_into_the_tails():
    margin = np.linspace(-300, 300, 1200).reshape(-1, 3)
    assert_allclose(logistic_correction(margin), expit(2 * margin), rtol=1e-14)
    assert logistic_correction([-1e308, 1e308]).tolist() == [0, 1]
    assert logistic_correction(0) == 0.5


def test_a_missing_margin_is_refused():
    with pytest.raises(ValueError, match="margin holds NaN or inf at row 1"):
        logistic_correction([[0, 0], [np.nan, 0]])
