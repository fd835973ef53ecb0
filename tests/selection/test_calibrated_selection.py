"""Selection with calibrated models, and with a calibrated blend."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensel
from ensel.calibration import Isotonic, Platt, calibrate_models
from support.problems import Case, make_problem

METHODS = ["platt", "isotonic", "beta", "temperature", "venn_abers"]


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("method", METHODS)
def test_calibrating_first_equals_selecting_among_calibrated_models(task, method):
    problem = make_problem(Case("log_loss", task), 300, 12)
    p, y, new = problem.predictions[:200], problem.y[:200], problem.predictions[200:]
    ensemble = ensel.select(p, y, "log_loss", calibrate=method, keep=8)
    library = calibrate_models(p, y, method)
    expected = ensel.select(library.predict(p), y, "log_loss", keep=8)
    assert_array_equal(ensemble.order, expected.order)
    assert_array_equal(ensemble.predict(new), expected.predict(library.predict(new)))
    assert ensemble.score == ensel.metrics.log_loss(y, ensemble.predict(p))


def test_calibration_lets_margins_be_selected_by_log_loss():
    problem = make_problem(Case("roc_auc", "scores"), 200, 6)
    ensemble = ensel.select(problem.predictions, problem.y, "log_loss", calibrate="platt")
    assert ensemble.score < ensel.metrics.log_loss(problem.y, np.full(200, problem.y.mean()))


def test_the_output_calibrator_is_fitted_to_the_blend_and_sets_the_score_and_cut():
    problem = make_problem(Case("f1", "binary"), 300, 8)
    p, y, metric = problem.predictions, problem.y, ensel.Metric("f1", threshold="best")
    template = Platt(logit=True)
    ensemble = ensel.select(p, y, metric, bags=3, calibrate_output=template)
    blend = ensel.select(p, y, metric, bags=3).predict(p)
    assert_allclose(ensemble.predict(p), Platt(logit=True).fit(blend, y).predict(blend))
    assert ensemble.score == ensel.metrics.f1(y, ensemble.predict(p), threshold=ensemble.threshold)
    assert not hasattr(template, "classes_")


def test_a_dropped_model_is_not_calibrated():
    problem = make_problem(Case("log_loss", "binary"), 100, 4)
    p = problem.predictions.copy()
    p[5, 1] = np.nan
    with pytest.raises(ValueError, match=r"model 1 holds NaN .*at row 5"):
        ensel.select(p, problem.y, "log_loss", calibrate="platt")
    with pytest.warns(UserWarning, match="dropped 1 of 4"):
        ensemble = ensel.select(p, problem.y, "log_loss", calibrate="platt", on_invalid="drop")
    assert np.isfinite(ensemble.predict(p)).all()


@pytest.mark.parametrize("argument", ["calibrate", "calibrate_output"])
@pytest.mark.parametrize("method", ["plat", True, Isotonic().fit([0, 1], [0, 1])], ids=str)
def test_a_bad_calibrator_is_refused_by_its_argument(argument, method):
    with pytest.raises((ValueError, TypeError), match=f"^{argument} "):
        ensel.select([[0.1, 0.9]], [0, 1], "log_loss", **{argument: method})


def test_an_output_calibrator_that_cannot_fit_is_refused_before_selection():
    metric = ensel.Metric(lambda y, blended: pytest.fail("ran"), greater_is_better=True)
    with pytest.raises(ValueError, match="Platt calibrates class probabilities"):
        ensel.select([[0.1, 0.9]], [0.5, 2.5], metric, calibrate_output="platt")
