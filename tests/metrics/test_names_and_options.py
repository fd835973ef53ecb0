"""Choosing a built-in metric: names, aliases, options, and the tasks that it fits."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ensel
from support.problems import Case, make_problem

BINARY = make_problem(Case("log_loss", "binary"))
MULTICLASS = make_problem(Case("log_loss", "multiclass"))
ALIASES = {
    "acc": "accuracy",
    "fsc": "f1",
    "lft": "lift",
    "auc": "roc_auc",
    "apr": "average_precision",
    "bep": "break_even",
    "rms": "rmse",
    "mxe": "log_loss",
    "cal": "calibration_error",
    "qwk": "quadratic_kappa",
}


def scores(metric, problem=BINARY, **arguments):
    return ensel.score_models(problem.predictions, problem.y, metric, **arguments)


@pytest.mark.parametrize(("alias", "name"), ALIASES.items())
def test_aliases_and_any_letter_case_name_the_same_metric(alias, name):
    for spelling in (alias, alias.upper(), name.title(), ensel.Metric(alias)):
        assert_array_equal(scores(spelling), scores(name))


@pytest.mark.parametrize(("typo", "nearest"), [("logloss", "log_loss"), ("acuracy", "accuracy")])
def test_an_unknown_name_suggests_the_nearest(typo, nearest):
    with pytest.raises(ValueError, match=nearest):
        scores(typo)


@pytest.mark.parametrize("metric", [None, 3, ["rmse"]])
def test_something_that_is_no_metric_is_refused(metric):
    with pytest.raises(TypeError, match="metric"):
        scores(metric)


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("rmse", "threshold", 0.5),
        ("roc_auc", "fraction", 0.5),
        ("accuracy", "treshold", 0.5),
        ("rmse", "greater_is_better", True),
        ("accuracy", "threshold", "worst"),
        ("accuracy", "threshold", np.nan),
        ("sar", "threshold", "best"),
        ("lift", "fraction", 0),
        ("lift", "fraction", 1.5),
        ("calibration_error", "window", 0),
        ("calibration_error", "window", 2.5),
        ("average_precision", "ties", "random"),
        ("log_loss", "eps", 0),
        ("log_loss", "eps", 2),
        ("pinball", "quantiles", 1.5),
        ("pinball", "quantiles", np.nan),
        ("pinball", "quantiles", []),
        ("pinball", "quantiles", [0.1, 0.9]),
    ],
)
def test_a_bad_or_foreign_option_is_refused_by_name(name, option, value):
    with pytest.raises((ValueError, TypeError), match=option):
        scores(ensel.Metric(name, **{option: value}))


@pytest.mark.parametrize(
    "name",
    ["lift", "break_even", "average_precision", "calibration_error", "sar", "mae", "r2", "rmsle"],
)
def test_a_metric_of_one_column_refuses_class_probabilities(name):
    with pytest.raises(ValueError, match=name):
        scores(name, MULTICLASS)


@pytest.mark.parametrize("threshold", ["best", 0.3])
def test_a_threshold_is_refused_for_several_classes(threshold):
    with pytest.raises(ValueError, match="threshold"):
        scores(ensel.Metric("accuracy", threshold=threshold), MULTICLASS)


def test_pinball_needs_one_quantile_a_column():
    with pytest.raises(ValueError, match="quantiles"):
        scores("pinball", MULTICLASS)


@pytest.mark.parametrize(
    ("name", "options"), [("calibration_error", {}), ("average_precision", {"ties": "expected"})]
)
def test_metrics_that_count_rows_refuse_fractional_weights(name, options):
    with pytest.raises(ValueError, match="weight"):
        scores(ensel.Metric(name, **options), sample_weight=np.full(len(BINARY.y), 1.5))


def test_selecting_on_calibration_error_warns():
    with pytest.warns(UserWarning, match="calibration_error"):
        ensel.select(BINARY.predictions, BINARY.y, "calibration_error", steps=1)


def test_a_metric_keeps_its_options_through_pickling():
    metric = ensel.Metric("lift", fraction=0.6)
    assert_array_equal(scores(pickle.loads(pickle.dumps(metric))), scores(metric))
    assert not np.array_equal(scores(metric), scores("lift"))
