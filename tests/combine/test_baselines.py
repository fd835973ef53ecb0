"""What all the baselines share: inputs, results and refusals."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensel
from ensel import combine
from support.skilled_models import make_library

FOR_VALUES = ["best", "average", "bayesian_average", "stack", "advisor_perceptron", "partition"]
ALL = [*FOR_VALUES, "vote", "rank_average"]
CASES = [(name, task, "roc_auc") for name in ALL for task in ("binary", "multiclass")]
CASES += [(name, "regression", "rmse") for name in FOR_VALUES]
X = np.random.default_rng(5).normal(size=(120, 2))


def features(name, rows=slice(None)):
    return {"X": X[rows]} if name == "partition" else {}


def fit(name, *arguments, **options):
    return getattr(combine, name)(*arguments, **(features(name) | options))


@pytest.mark.parametrize(("name", "task", "metric"), CASES)
def test_a_weight_repeats_a_row_and_the_score_is_that_of_predict(name, task, metric):
    p, y = make_library(task)
    weights = np.random.default_rng(1).integers(0, 3, 120)
    rows = np.repeat(np.arange(120), weights)
    fitted = fit(name, p, y, metric, sample_weight=weights)
    predicted = fitted.predict(p, **features(name))
    repeated = fit(name, p[rows], y[rows], metric, **features(name, rows))
    tolerance = 0.05 if name == "advisor_perceptron" else 1e-6
    assert_allclose(predicted, repeated.predict(p, **features(name)), atol=tolerance)
    score = getattr(ensel.metrics, metric)(y, predicted, sample_weight=weights)
    assert fitted.score == pytest.approx(score)


@pytest.mark.parametrize("name", ALL)
def test_layout_names_classes_and_dropped_models_change_nothing(name):
    p, y = make_library("binary")
    expected = fit(name, p, y, "auc").predict(p, **features(name))
    models = np.stack([1 - p.T, p.T], axis=2)
    models = np.concatenate([np.full_like(models[:1], np.nan), models])
    options = {"names": list("xabcde"), "classes": ["z", "a"], "model_axis": 0}
    with pytest.warns(UserWarning, match="dropped 1 of 6") as caught:
        fitted = fit(name, models, np.array(["z", "a"])[y], "auc", on_invalid="drop", **options)
    assert [warning.filename for warning in caught] == [__file__]
    fitted = pickle.loads(pickle.dumps(fitted))
    members = {key: models["xabcde".index(key)] for key in fitted.members}
    for given in (models, members):
        predicted = fitted.predict(given, **features(name))
        assert_allclose(predicted, np.column_stack([1 - expected, expected]), atol=1e-9)


@pytest.mark.parametrize("name", ALL)
def test_bad_values_are_named_in_fitting_and_predicting(name):
    p, y = make_library("binary")
    fitted = fit(name, p, y, "auc")
    p[7] = np.inf
    with pytest.raises(ValueError, match="model 0 holds inf at row 7"):
        fit(name, p, y, "auc")
    with pytest.raises(ValueError, match="NaN or inf at row 7"):
        fitted.predict(p, **features(name))


@pytest.mark.parametrize("name", ["stack", "advisor_perceptron"])
def test_a_class_that_never_occurs_keeps_its_column(name):
    p, y = make_library("multiclass")
    predicted = fit(name, p[y != 1], y[y != 1], "log_loss").predict(p)
    assert_array_equal(predicted[:, 1], 0)
    assert (predicted.argmax(axis=1) == y)[y != 1].mean() > 0.8


@pytest.mark.parametrize("name", ["best", "average", "partition"])
def test_quantiles_can_be_averaged(name):
    p, y = make_library("regression")
    quantiles, metric = p[..., None] + [-1, 1], ensel.Metric("pinball", quantiles=[0.2, 0.8])
    predicted = fit(name, quantiles, y, metric).predict(quantiles, **features(name))
    assert_allclose(predicted[:, 1] - predicted[:, 0], 2)


@pytest.mark.parametrize(
    ("name", "task", "metric", "options", "message"),
    [
        ("vote", "regression", "rmse", {}, "needs classes"),
        ("rank_average", "regression", "rmse", {}, "gives ranks"),
        ("rank_average", "binary", "log_loss", {}, "log_loss cannot score"),
        ("stack", "regression", "pinball", {}, "not quantiles"),
        ("stack", "regression", "rmse", {"penalty": 1}, "penalty applies to classes"),
        ("stack", "binary", "auc", {"penalty": 0}, "penalty must be above 0"),
        ("stack", "binary", "brier", {"sample_weight": np.arange(120) == 0}, "two classes"),
        ("bayesian_average", "binary", "auc", {"window": 0.5}, "window must be"),
        ("bayesian_average", "binary", "auc", {"prior": [1]}, "prior has 1 entries"),
        ("bayesian_average", "binary", "auc", {"prior": [0] * 5}, "prior must hold"),
        ("partition", "binary", "auc", {"X": X[:5]}, "X must have the shape"),
        ("partition", "binary", "auc", {"X": X * np.inf}, "X holds .*inf at row 0"),
        ("average", "binary", "auc", {"steps": 3}, r"average\(\) got .* 'steps'"),
    ],
)
def test_what_has_no_meaning_is_refused(name, task, metric, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(name, *make_library(task), metric, **options)


@pytest.mark.parametrize("name", ["vote", "bayesian_average"])
def test_logits_are_not_taken_for_probabilities(name):
    p, y = make_library("binary")
    with pytest.raises(ValueError, match="needs probabilities"):
        fit(name, np.log(p / (1 - p)), y, "auc")


def test_predict_takes_the_features_that_were_fitted_and_no_others():
    p, y = make_library("binary")
    frame = pd.DataFrame(X, columns=["a", "b"])
    fitted = combine.partition(p, y, "auc", X=frame)
    with pytest.raises(TypeError, match="needs the new rows' features"):
        fitted.predict(p)
    with pytest.raises(ValueError, match="X has the columns"):
        fitted.predict(p, X=frame[["b", "a"]])
    with pytest.raises(ValueError, match="X has 1 features"):
        fitted.predict(p, X=X[:, :1])
    with pytest.raises(TypeError, match="X does not apply to best"):
        combine.best(p, y, "auc").predict(p, X=X)
