"""Adaptive bagging, bumping and crumpling."""

import numpy as np
import pytest
from sklearn.datasets import make_friedman1, make_hastie_10_2
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import KFold, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

from ensel.bundling import (
    AdaptiveBaggingClassifier,
    AdaptiveBaggingRegressor,
    BumpingClassifier,
    BumpingRegressor,
    CrumplingClassifier,
    CrumplingRegressor,
)

X, Y = make_friedman1(120, noise=1, random_state=0)


def test_adaptive_bagging_has_the_published_error_on_friedmans_first_problem():
    errors = []
    for seed in range(4):
        X, y = make_friedman1(2200, noise=1, random_state=seed)
        model = AdaptiveBaggingRegressor().fit(X[:200], y[:200])
        bagged, adapted = next(model.staged_predict(X[200:])), model.predict(X[200:])
        errors.append(np.mean((np.array([bagged, adapted]) - y[200:]) ** 2, axis=1))
    assert np.mean(errors, axis=0) == pytest.approx([6.3, 4.1], abs=0.3)


def test_adaptive_bagging_stops_past_the_minimum_and_keeps_the_stages_up_to_it():
    model = AdaptiveBaggingRegressor(DecisionTreeRegressor(max_depth=3), n_estimators=15).fit(X, Y)
    ratios = model.oob_errors_ / np.minimum.accumulate(model.oob_errors_)
    assert ratios[:-1].max() <= 1.1 < ratios[-1]
    assert 1 < len(model.estimators_) == model.n_stages_ == model.oob_errors_.argmin() + 1


def test_a_model_that_memorises_noise_is_judged_out_of_bag():
    noise = np.random.default_rng(0).normal(size=len(X))
    model = AdaptiveBaggingRegressor(KNeighborsRegressor(1), n_estimators=15).fit(X, noise)
    assert model.n_stages_ == 1
    assert model.oob_errors_[0] > noise.var()


def test_two_class_adaptive_bagging_beats_its_first_stage():
    X, y = make_hastie_10_2(1500, random_state=0)
    model = AdaptiveBaggingClassifier(DecisionTreeRegressor(max_depth=2), n_estimators=10)
    stages = list(model.fit(X[:500], y[:500]).staged_predict(X[500:]))
    assert np.mean(stages[-1] != y[500:]) < 0.75 * np.mean(stages[0] != y[500:])
    assert model.predict_proba(X).min() == 0


def test_bumping_solves_xor_where_a_greedy_tree_fails():
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    scores = []
    for X in np.random.default_rng(0).uniform(-1, 1, (5, 1400, 2)):
        y = X[:, 0] * X[:, 1] > 0
        models = tree, BumpingClassifier(tree)
        scores.append([model.fit(X[:400], y[:400]).score(X[400:], y[400:]) for model in models])
    greedy, bumped = np.mean(scores, axis=0)
    assert greedy < 0.75
    assert bumped > 0.9


def test_bumping_keeps_the_model_that_is_best_on_the_original_rows():
    model = BumpingRegressor(ExtraTreeRegressor(max_depth=2), n_estimators=30).fit(X, Y)
    assert len(model.errors_) == 31
    assert model.best_index_ == model.errors_.argmin() > 0
    assert np.mean((model.predict(X) - Y) ** 2) == pytest.approx(model.errors_.min())


def test_bumping_cannot_improve_on_least_squares():
    assert BumpingRegressor(LinearRegression(), n_estimators=5).fit(X, Y).best_index_ == 0


def test_bumping_has_probabilities_only_if_its_model_does():
    assert not hasattr(BumpingClassifier(RidgeClassifier()), "predict_proba")


def test_crumpling_averages_the_fold_models():
    folds = cross_validate(LinearRegression(), X, Y, cv=KFold(4), return_estimator=True)
    expected = np.mean([fold.predict(X) for fold in folds["estimator"]], axis=0)
    model = CrumplingRegressor(LinearRegression(), cv=KFold(4)).fit(X, Y)
    np.testing.assert_allclose(model.predict(X), expected)


def test_crumpling_keeps_a_group_in_one_fold():
    groups = np.arange(12) % 3
    model = CrumplingRegressor(cv=3).fit(groups[:, None], groups, groups=groups)
    assert [tree.get_n_leaves() for tree in model.estimators_] == [2, 2, 2]


@pytest.mark.parametrize("base", [None, RidgeClassifier(1e-6)], ids=["probabilities", "votes"])
def test_a_fold_may_lack_a_class(base):
    model = CrumplingClassifier(base, cv=KFold(3)).fit(np.eye(3).repeat(2, 0), list("aabbcc"))
    np.testing.assert_allclose(model.predict_proba(np.eye(3)).diagonal(), 2 / 3)
