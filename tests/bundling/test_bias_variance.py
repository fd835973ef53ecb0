"""The split of squared error into bias, variance and noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensel.bundling import bias_variance

X, Y = make_friedman1(100, noise=1, random_state=0)
X_TEST, TRUTH = make_friedman1(1000, random_state=1)
Y_TEST = TRUTH + np.random.default_rng(0).normal(size=1000)
DATA = X, Y, X_TEST, Y_TEST


def test_bagging_lowers_the_variance():
    tree, bagged = (
        bias_variance(model, *DATA, n_resamples=10)
        for model in (DecisionTreeRegressor(), BaggingRegressor())
    )
    assert bagged.variance < tree.variance / 2
    assert bagged.error < tree.error


def test_the_mean_has_the_textbook_bias_and_variance():
    found = bias_variance(DummyRegressor(), *DATA, n_resamples=400)
    assert found.variance == pytest.approx(Y.var() / len(Y), rel=0.2)
    assert found.squared_bias == pytest.approx(np.mean((Y_TEST - Y.mean()) ** 2), rel=0.01)
    assert found.error == found.squared_bias + found.variance
    assert found.noise is None


def test_true_values_separate_the_noise():
    found = bias_variance(LinearRegression(), *DATA, true_values=TRUTH, n_resamples=10)
    assert found.noise == pytest.approx(1, abs=0.1)
    assert found.error == pytest.approx(found.squared_bias + found.variance + found.noise, abs=0.4)


def test_a_pipeline_gets_its_frame():
    frame = pd.DataFrame({"kind": list("ab") * 20})
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]))
    model = make_pipeline(encoder, DecisionTreeRegressor())
    found = bias_variance(model, frame, [1, 5] * 20, frame[:2], [1, 7], n_resamples=2)
    assert (found.squared_bias, found.variance) == (2, 0)


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="estimator must be a scikit-learn regressor"):
        bias_variance(DecisionTreeClassifier(), *DATA)
    with pytest.raises(ValueError, match="true_values has 100 rows, but X_test has 1000"):
        bias_variance(LinearRegression(), *DATA, true_values=Y)
    with pytest.raises(ValueError, match="n_resamples must be from 2"):
        bias_variance(LinearRegression(), *DATA, n_resamples=1)
