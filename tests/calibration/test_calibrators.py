"""What every calibrator promises."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from ensel.calibration import Beta, Isotonic, Platt, Temperature, VennAbers

X = np.array([0.125, 0.5, 0.375, 0.75, 0.625])
Y = np.array([0, 0, 1, 1, 1])
each_calibrator = pytest.mark.parametrize(
    "calibrator", [Beta, Isotonic, Platt, Temperature, VennAbers]
)


@each_calibrator
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_text_labels_are_sorted_unless_classes_are_given(calibrator, container):
    expected = calibrator().fit(X, Y).predict(X)
    model = calibrator().fit(X, container(["yes" if label else "no" for label in Y]))
    assert model.classes_.tolist() == ["no", "yes"]
    assert_array_equal(model.predict(X), expected)
    model.fit(X, container(["ill" if label else "well" for label in Y]), classes=["well", "ill"])
    assert_array_equal(model.predict(X), expected)


@each_calibrator
def test_any_layout_is_read_and_left_unchanged(calibrator):
    expected = calibrator().fit(X, Y).predict(X)
    read_only = np.frombuffer(X.tobytes())
    unaligned = np.frombuffer(b"." + X.tobytes(), offset=1)
    for x in (X.copy(), read_only, unaligned, X.astype(">f4"), X.repeat(2)[::2], X[:, None]):
        assert_array_equal(calibrator().fit(x, Y.astype(bool)).predict(x), expected)
        assert_array_equal(x.ravel(), X)


@each_calibrator
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "is empty"),
        (([0, np.nan], [0, 1]), "scores holds nan at row 1"),
        (([0, -np.nan], [0, 1]), "scores holds nan at row 1"),
        (([-np.inf, 0], [0, 1], [0, 1]), "scores holds -inf at row 0"),
        (([0, 1], [0, np.nan]), "y holds .* at row 1"),
        (([0, 1, 2], [0, 1]), "scores has 3 rows, but y has 2"),
        ((np.zeros((2, 2, 2)), [0, 1]), "scores must have one dimension"),
        (([0, 1], [0, 1], [1]), "sample_weight has 1 rows"),
        (([0, 1], [0, 1], [1, -1]), "must not be negative"),
        (([0, 1], [0, 1], [0, 0]), "zero for every row"),
        ((pd.Series([0, 1]), pd.Series([0, 1], index=[1, 0])), "indexes of scores and y disagree"),
    ],
)
def test_bad_rows_are_refused(calibrator, arguments, message):
    with pytest.raises(ValueError, match=message):
        calibrator().fit(*arguments)


@each_calibrator
@pytest.mark.parametrize("row", [0, 5, 16_384, 40_002])
def test_predict_names_the_row_of_a_bad_score(calibrator, row):
    scores = np.zeros(40_003)
    scores[row] = np.inf
    with pytest.raises(ValueError, match=f"scores holds inf at row {row};"):
        calibrator().fit(X, Y).predict(scores)


@each_calibrator
def test_predict_needs_a_fit(calibrator):
    with pytest.raises(ValueError, match=f"this {calibrator.__name__} is not fitted"):
        calibrator().predict(X)


@pytest.mark.parametrize("model", [Isotonic(interpolation="step"), Platt(logit=True)], ids=repr)
def test_pickles_name_only_the_public_module(model):
    pickled = pickle.dumps(model.fit(X, Y))
    assert b"ensel.calibration._" not in pickled
    assert b"ensel._core" not in pickled
    assert_array_equal(pickle.loads(pickled).predict(X + 0.01), model.predict(X + 0.01))


def test_repr_shows_the_options_that_were_set():
    assert repr(Platt()) == "Platt()"
    assert repr(Isotonic(False, n_jobs=2)) == "Isotonic(increasing=False, n_jobs=2)"


DIGESTS = """
import hashlib
import numpy as np
from ensel.calibration import Beta, Isotonic, Platt, Temperature, VennAbers

rng = np.random.default_rng(0)
x, noise, weights = rng.random((3, 150_003))
for n_jobs in (1, 2, 5):
    digest = hashlib.sha256()
    for w in (None, weights):
        for logit in (False, True):
            digest.update(Platt(logit, n_jobs=n_jobs).fit(x, noise < x, w).predict(x))
        for model in (Beta(n_jobs=n_jobs), Temperature(n_jobs=n_jobs), VennAbers(n_jobs=n_jobs)):
            digest.update(model.fit(x, noise < x, w).predict(x))
        for form in ("linear", "centered"):
            model = Isotonic(True, form, n_jobs=n_jobs)
            digest.update(model.fit(x.round(4), x + noise, w).predict(x))
    print(digest.hexdigest())
"""


def test_results_are_the_same_bits_for_any_thread_count_and_simd_level():
    digests = []
    for level in ("baseline", "avx2", "avx512"):
        run = subprocess.run(
            [sys.executable, "-c", DIGESTS],
            env={**os.environ, "ENSEL_SIMD": level},
            capture_output=True,
            text=True,
        )
        if "which this CPU lacks" not in run.stderr:
            assert run.returncode == 0, run.stderr
            digests += run.stdout.split()
    assert len(set(digests)) == 1
