"""cross_validate against a plain loop, and what it keeps the same across folds."""

import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensel
from support.fresh_python import run_python
from support.skilled_models import METRICS, make_library


def first_model(predictions, y, metric):
    return SimpleNamespace(predict=lambda new: new[:, 0])


@pytest.mark.parametrize("task", METRICS)
def test_it_equals_a_plain_loop_with_weights_split_by_row(task):
    p, y = make_library(task)
    w = np.random.default_rng(1).integers(0, 4, len(y))
    result = ensel.cross_validate(p, y, METRICS[task], sample_weight=w, steps=7)
    assert_array_equal(result.rows, np.arange(len(y)))
    for score, (train, test) in zip(result.scores, result.splits, strict=True):
        fitted = ensel.select(p[train], y[train], METRICS[task], sample_weight=w[train], steps=7)
        predicted = fitted.predict(p[test])
        assert_array_equal(result.predictions[test], predicted)
        metric = getattr(ensel.metrics, METRICS[task])
        assert score == metric(y[test], predicted, sample_weight=w[test])
    assert result.mean == pytest.approx(sum(result.scores) / 5)


def test_pure_noise_scores_as_chance_although_the_ensembles_own_score_does_not():
    random = np.random.default_rng(0)
    p, y = random.random((400, 500)), np.arange(400) % 2
    assert ensel.select(p, y, "roc_auc", steps=25).score > 0.75
    assert ensel.cross_validate(p, y, "roc_auc", steps=25).mean == pytest.approx(0.5, abs=0.08)


NAMES = list("abcde")
FORMS = {
    "models first": lambda p: (p.T.copy(), {"model_axis": 0}),
    "list": lambda p: (list(p.T), {}),
    "named": lambda p: (p, {"names": iter(NAMES)}),
    "dict": lambda p: (dict(zip(NAMES, p.T, strict=True)), {}),
    "pandas": lambda p: (pd.DataFrame(p, columns=NAMES, index=np.arange(len(p))[::-1]), {}),
    "polars": lambda p: (pl.DataFrame(p, schema=NAMES), {}),
}


@pytest.mark.parametrize("method", [ensel.select, ensel.combine.stack])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_input_gives_the_same_result(form, method):
    p, y = make_library("binary")
    given, options = FORMS[form](p)
    assert_allclose(
        ensel.cross_validate(given, y, "brier", method=method, **options).predictions,
        ensel.cross_validate(p, y, "brier", method=method).predictions,
    )


@pytest.mark.parametrize("method", [ensel.select, first_model])
def test_classes_stay_fixed_when_a_fold_lacks_one(method):
    p, y = make_library("multiclass")
    classes = np.array(["z", "a", "m"])
    cv = [(y != 1, y == 1)]
    result = ensel.cross_validate(p, classes[y], "log_loss", method=method, cv=cv, classes=classes)
    assert result.mean == pytest.approx(-np.log(result.predictions[:, 1]).mean())


@pytest.mark.parametrize("method", [ensel.select, ensel.combine.average, first_model])
def test_test_rows_are_scored_at_the_cut_that_the_training_rows_chose(method):
    p = np.array([[0.1], [0.3], [0.6], [0.7], [0.8], [0.9]])
    metric, cv = ensel.Metric("accuracy", threshold="best"), [([0, 1], [2, 3, 4, 5])]
    # The test rows' own best cut would score 1, and a cut of 0.5 would score 0.75 on the second.
    assert ensel.cross_validate(p, [0, 1, 0, 0, 1, 1], metric, method=method, cv=cv).mean == 0.5
    p[2] = 0.25
    assert ensel.cross_validate(p, [0, 1, 0, 0, 1, 1], metric, method=method, cv=cv).mean == 0.5


def test_a_function_sees_y_as_given():
    p, y = make_library("binary")

    def error(labels, blended):
        return np.mean(((labels == "yes") - blended) ** 2)

    metric = ensel.Metric(error, greater_is_better=False)
    result = ensel.cross_validate(p, np.array(["no", "yes"])[y], metric, steps=3)
    assert_allclose(result.scores, ensel.cross_validate(p, y, "brier", steps=3).scores)


@pytest.mark.parametrize("method", [ensel.select, ensel.combine.average])
def test_every_fold_drops_the_same_models_with_one_warning(method):
    p, y = make_library("binary")
    perfect = y.astype(float)
    perfect[17] = np.nan
    spoilt = np.column_stack([perfect, p])
    show = warnings.showwarning
    with pytest.warns(UserWarning, match="dropped 1 of 6") as caught:
        result = ensel.cross_validate(spoilt, y, "brier", method=method, on_invalid="drop")
    assert [warning.filename for warning in caught] == [__file__]
    assert warnings.showwarning is show
    assert np.isnan(spoilt).sum() == 1
    assert_allclose(result.scores, ensel.cross_validate(p, y, "brier", method=method).scores)


@pytest.mark.parametrize("value", [np.nan, 1.5])
@pytest.mark.filterwarnings("ignore:.*fitted to probabilities")  # Where the row is only tested.
def test_a_bad_value_is_reported_at_the_callers_row(value):
    p, y = make_library("binary")
    p[101, 3] = value
    with pytest.raises(ValueError, match=r"model 3 holds .* at row 101\b"):
        ensel.cross_validate(p, y, "log_loss")


def test_a_test_fold_of_one_class_is_named():
    p, y = make_library("binary")
    test = np.flatnonzero(y)[:4]
    with pytest.raises(ValueError, match="roc_auc cannot score the 4 test rows of fold 0"):
        ensel.cross_validate(p, y, "auc", cv=[(np.setdiff1d(np.arange(120), test), test)])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "select"}, TypeError, "method must be a function"),
        ({"method": lambda *_: 3}, TypeError, "with .predict"),
        ({"method": lambda *_: SimpleNamespace(predict=lambda p: p)}, ValueError, "shape of one"),
        ({"stesp": 3}, TypeError, "stesp"),
        ({"method": first_model, "sample_weight": np.ones(120)}, TypeError, "sample_weight"),
        ({"X": np.zeros((3, 2))}, ValueError, "X has shape"),
    ],
)
def test_bad_methods_and_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        ensel.cross_validate(*make_library("binary"), "brier", **options)


def test_a_count_of_folds_needs_no_scikit_learn():
    code = """
        import sys
        import ensel

        ensel.cross_validate([[0.1, 0.9] * 4], [0, 1] * 4, "auc", cv=2, groups=[0, 0, 1, 1] * 2)
        print({"sklearn", "scipy", "pandas"} & set(sys.modules))
    """
    assert run_python(code) == "set()"
