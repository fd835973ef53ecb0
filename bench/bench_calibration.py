"""Isotonic and Platt calibration of a million rows, against scikit-learn."""

import numpy as np
import pytest
from numpy.typing import NDArray
from sklearn.calibration import _SigmoidCalibration
from sklearn.isotonic import IsotonicRegression

from ensel.calibration import Isotonic, Platt
from harness import synthetic
from harness.ratios import PeerTime, add_ratio
from harness.timing import best_time

pytestmark = pytest.mark.headline

N_ROWS = 1_000_000


def platt_loss(y: synthetic.Labels, p: NDArray[np.float64]) -> float:
    n_positive = y.sum()
    targets = np.where(y, (n_positive + 1) / (n_positive + 2), 1 / (len(y) - n_positive + 2))
    return float(-np.mean(targets * np.log(p) + (1 - targets) * np.log1p(-p)))


def test_isotonic(stopwatch, report):
    scores, y = synthetic.one_model(N_ROWS)
    ours = stopwatch.time_for_ratio(lambda: Isotonic().fit(scores, y).predict(scores))
    theirs = best_time(
        lambda: IsotonicRegression(out_of_bounds="clip").fit(scores, y).predict(scores)
    )

    np.testing.assert_allclose(ours.result, theirs.result, atol=1e-9)
    peers = {"scikit-learn": PeerTime(theirs.seconds)}
    add_ratio(report, "isotonic fit and predict, 1M unsorted rows", ours, peers, target=10)


def test_platt(stopwatch, report):
    scores, y = synthetic.one_model(N_ROWS)
    ours = stopwatch.time_for_ratio(lambda: Platt().fit(scores, y))
    # The bare fit inside CalibratedClassifierCV, which has no public name.
    theirs = best_time(lambda: _SigmoidCalibration().fit(scores, y))

    our_loss = platt_loss(y, ours.result.predict(scores))
    assert our_loss <= platt_loss(y, theirs.result.predict(scores)) + 1e-12
    peers = {"scikit-learn": PeerTime(theirs.seconds)}
    add_ratio(report, "Platt fit, 1M rows", ours, peers, target=25)
