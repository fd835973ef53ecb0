"""Cox boosting and averaged Cox regressions, against scikit-survival and the definitions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from sklearn import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.datasets import load_whas500
from sksurv.ensemble import GradientBoostingSurvivalAnalysis
from sksurv.ensemble.survival_loss import CoxPH
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from ensel.bundling import BayesianModelAveragingSurvival, StochasticGradientBoostingSurvival
from ensel.bundling._losses import Cox
from ensel.bundling._risk_sets import RiskSets

each_estimator = pytest.mark.parametrize(
    "estimator",
    [StochasticGradientBoostingSurvival(n_estimators=5), BayesianModelAveragingSurvival()],
    ids=["boosting", "averaging"],
)


def problem(n_rows, n_variables):
    """Return censored rows with many tied times."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_variables)) + rng.normal(size=(n_rows, 1))
    deaths = rng.exponential(np.exp(-X[:, 0] + 0.5 * X[:, 1]))
    exits = rng.exponential(2, n_rows)
    return X * 3 + 10, Surv.from_arrays(deaths < exits, np.ceil(10 * np.minimum(deaths, exits)))


def columns(y):
    return np.column_stack([y["event"], y["time"]])


def log_likelihood(y, risks, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    totals = logsumexp(risks, b=weights * (y["time"] >= y["time"][:, None]), axis=1)
    return (weights * y["event"]) @ (risks - totals)


def test_the_gradient_is_scikit_survivals():
    X, y = problem(200, 2)
    expected = CoxPH().gradient(y, X[:, 0] / 3 - 3)
    assert_allclose(Cox().residuals(columns(y), X[:, 0] / 3, np.ones(200)), expected, atol=1e-12)


@pytest.mark.parametrize("spread", [1, 2000])
def test_the_weighted_likelihood_and_its_derivatives_hold_at_any_spread_of_risks(spread):
    X, y = problem(40, 2)
    weights = np.random.default_rng(1).uniform(0.1, 3, 40)
    sets, slopes = RiskSets(columns(y), weights), spread * np.array([0.3, -0.2])
    gradient, information = sets.derivatives(X, X @ slopes)
    assert sets.log_likelihood(X @ slopes) == pytest.approx(log_likelihood(y, X @ slopes, weights))

    expected_gradient, expected_information = 0, 0
    for row in np.flatnonzero(y["event"]):
        at_risk = y["time"] >= y["time"][row]
        shares = softmax((X @ slopes + np.log(weights))[at_risk])
        gaps = X[at_risk] - shares @ X[at_risk]
        expected_gradient += weights[row] * (X[row] - shares @ X[at_risk])
        expected_information += weights[row] * (gaps.T * shares) @ gaps
    assert_allclose(gradient, expected_gradient)
    assert_allclose(information, expected_information, atol=1e-6)
    assert_allclose(weights * Cox().residuals(columns(y), X @ slopes, weights) @ X, gradient)


def test_boosting_ranks_heart_patients_as_well_as_scikit_survival():
    X, y = load_whas500()
    X = X.astype(float)
    peer = GradientBoostingSurvivalAnalysis(subsample=0.5, random_state=0).fit(X[::2], y[::2])
    model = StochasticGradientBoostingSurvival().fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > peer.score(X[1::2], y[1::2]) - 0.02 > 0.7


def test_boosting_climbs_to_the_cox_regression_on_one_category():
    X, y = problem(150, 2)
    X = (X[:, :1] > 10).astype(float)
    model = StochasticGradientBoostingSurvival(n_estimators=40, learning_rate=0.5, subsample=1)
    stages = list(model.fit(X, y).staged_predict(X))
    assert (np.diff([log_likelihood(y, risks) for risks in stages[:8]]) > 0).all()
    assert_array_equal(stages[-1], model.predict(X))
    assert_allclose(np.diff(model.predict([[0], [1]])), CoxPHSurvivalAnalysis().fit(X, y).coef_)


@pytest.mark.parametrize("trim", [0, 0.2])
def test_boosting_bears_draws_without_an_event(trim):
    X = np.arange(20.0)[:, None]
    y = Surv.from_arrays(X[:, 0] == 3, X[:, 0] + 1)
    risks = StochasticGradientBoostingSurvival(n_estimators=20, trim=trim).fit(X, y).predict(X)
    assert np.isfinite(risks).all()
    assert risks[3] > risks[10]


def test_every_regression_matches_scikit_survivals():
    X, y = problem(120, 3)
    model = BayesianModelAveragingSurvival(window=None).fit(X, y)
    coefs = np.zeros((8, 3))
    for row, mask in zip(coefs, model.models_, strict=True):
        if mask.any():
            row[mask] = CoxPHSurvivalAnalysis(ties="breslow", tol=1e-14).fit(X[:, mask], y).coef_
    gains = np.array([log_likelihood(y, X @ c) for c in coefs]) - log_likelihood(y, np.zeros(120))
    bics = model.models_.sum(axis=1) * np.log(y["event"].sum()) - 2 * gains
    assert_allclose(model.model_coefs_, coefs, atol=1e-6)
    assert_allclose(model.bic_, bics, atol=1e-6)
    assert_allclose(model.predict(X), (X - X.mean(0)) @ (softmax(-bics / 2) @ coefs), atol=1e-5)


def test_mc3_agrees_with_enumeration():
    X, y = problem(80, 7)
    walked, listed = (
        BayesianModelAveragingSurvival(method=method).fit(X, y) for method in ("mc3", "enumerate")
    )
    assert len(listed.models_) > 3
    assert_array_equal(walked.models_, listed.models_)
    assert_allclose(walked.inclusion_probabilities_, listed.inclusion_probabilities_)


def test_a_column_that_orders_the_events_wins_with_a_finite_slope():
    X, _ = problem(60, 3)
    y = Surv.from_arrays(np.ones(60, bool), 100 - X[:, 1])
    model = BayesianModelAveragingSurvival().fit(np.column_stack([X, np.ones(60)]), y)
    assert model.inclusion_probabilities_[[1, 3]].tolist() == pytest.approx([1, 0])
    assert np.isfinite(model.coef_).all()


def test_averaging_needs_two_events():
    X, y = problem(20, 2)
    y["event"] = np.arange(20) == 0
    with pytest.raises(ValueError, match="the events in y weigh 1 in all, but BIC counts them"):
        BayesianModelAveragingSurvival().fit(X, y)


@each_estimator
def test_the_score_is_harrells_concordance(estimator):
    X, y = problem(100, 3)
    model = clone(estimator).fit(X, y)
    expected = concordance_index_censored(y["event"], y["time"], model.predict(X), tied_tol=0)[0]
    assert model.score(X, y) == pytest.approx(expected)
    weights = np.arange(100) % 3
    repeated = model.score(X.repeat(weights, 0), y.repeat(weights))
    assert model.score(X, y, weights) == pytest.approx(repeated)


@each_estimator
def test_weights_are_repeated_rows_in_any_order(estimator):
    X, y = problem(60, 3)
    weights = np.arange(60) % 3
    weighted = clone(estimator).fit(X, y, weights)
    repeated = clone(estimator).fit(X.repeat(weights, 0)[::-1], y.repeat(weights)[::-1])
    assert_array_equal(weighted.predict(X), repeated.predict(X))


@each_estimator
def test_pipelines_searches_and_pickles_work(estimator):
    X, y = problem(90, 3)
    X = pd.DataFrame(X, columns=list("abc"))
    search = GridSearchCV(estimator, {"random_state": [0, 1]}, cv=2, error_score="raise")
    model = make_pipeline(StandardScaler().set_output(transform="pandas"), search).fit(X, y)
    assert search.best_score_ > 0.6
    assert search.feature_names_in_.tolist() == list("abc")
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@each_estimator
def test_a_target_that_is_no_survival_target_is_refused(estimator):
    X, y = problem(30, 2)
    with pytest.raises((TypeError, ValueError), match="structured array"):
        clone(estimator).fit(X, y["time"])
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        clone(estimator).fit(X, y[1:])
    with pytest.raises(ValueError, match="y has no event with any weight"):
        clone(estimator).fit(X, y, ~y["event"])
