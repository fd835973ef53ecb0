"""Each model read from a shared fit, against that model fitted alone."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn import clone, ensemble, neighbors, neural_network, svm, tree

from ensel.library import _recipes as recipes
from ensel.library._growing import OnSample, StoppedBoosting
from ensel.library._presets import PRESETS, Plan, preset_recipes
from ensel.library._sizing import sized_recipes

X, NEW = np.random.default_rng(0).normal(size=(2, 80, 4))
VALUES = X[:, 0] + X[:, 1] * X[:, 2]
BINARY, CLASSES = np.digitize(VALUES, [0]), np.digitize(VALUES, [-0.5, 0.5])
STAGES = (1, 3, 7)


def outputs(recipe, y, weights=None):
    return list(recipe.outputs(recipe.fit(X, y, weights), NEW, recipe.stages))


def alone(estimator, y, **settings):
    model = clone(estimator).set_params(**settings).fit(X, y)
    return model.predict(NEW) if y is VALUES else model.predict_proba(NEW)


@pytest.mark.parametrize(
    ("kind", "estimator", "size", "y"),
    [
        (recipes.Forest, ensemble.RandomForestClassifier, "n_estimators", CLASSES),
        (recipes.Forest, ensemble.ExtraTreesRegressor, "n_estimators", VALUES),
        (recipes.Boosting, ensemble.HistGradientBoostingClassifier, "max_iter", BINARY),
        (recipes.Boosting, ensemble.HistGradientBoostingRegressor, "max_iter", VALUES),
    ],
)
def test_a_stage_is_the_model_of_that_size(kind, estimator, size, y):
    model = estimator(random_state=0, **{size: 7})
    expected = [alone(model, y, **{size: stage}) for stage in STAGES]
    assert_allclose(outputs(kind("", model, STAGES), y), expected, atol=1e-12)


@pytest.mark.parametrize("depth", [1, None])  # A full tree is perfect, and boosting stops at once.
def test_adaboost_gives_its_margin_as_a_share_of_the_vote(depth):
    model = ensemble.AdaBoostClassifier(
        tree.DecisionTreeClassifier(max_depth=depth), random_state=0
    )
    found = outputs(recipes.AdaBoost("", model, STAGES), BINARY)
    for stage, shares in zip(STAGES, found, strict=True):
        margins = model.set_params(n_estimators=stage).fit(X, BINARY).decision_function(NEW)
        assert_allclose(shares[:, 1], (margins + 2) / 4, atol=1e-12)


@pytest.mark.parametrize("y", [CLASSES, VALUES])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_one_search_gives_every_k(y, weights):
    judge, model = tree.DecisionTreeClassifier(), neighbors.KNeighborsClassifier()
    if y is VALUES:
        judge, model = tree.DecisionTreeRegressor(), neighbors.KNeighborsRegressor()
    weigh = None if weights == "uniform" else lambda distances: 1 / (distances + 0.002)
    expected = [alone(model, y, n_neighbors=k, weights=weigh) for k in (1, 7, 80)]
    recipe = recipes.Neighbours("", judge, (1, 7, 200), 0, weights == "distance")
    assert_allclose(outputs(recipe, y), expected, atol=1e-9)


def test_a_kept_epoch_is_not_changed_by_later_ones():
    recipe = recipes.NeuralNet("", neural_network.MLPClassifier((4,), random_state=0), STAGES)
    expected = [outputs(replace(recipe, stages=(stage,)), CLASSES)[0] for stage in STAGES]
    assert_allclose(outputs(recipe, CLASSES), expected)
    assert not np.allclose(expected[0], expected[1])


def test_ctrl_c_stops_a_net(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(neural_network.MLPRegressor, "_backprop", interrupt)
    recipe = recipes.NeuralNet("", neural_network.MLPRegressor(random_state=0), STAGES)
    with pytest.warns(UserWarning, match="interrupted"), pytest.raises(KeyboardInterrupt):
        recipe.fit(X, VALUES, None)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_margins_by_matrix_product_are_libsvms(kernel):
    def both(machine, y):
        recipe = recipes.SupportVectors("", machine(kernel=kernel, gamma=1, coef0=1))
        model = recipe.fit(X, y, None)
        return model, next(recipe.outputs(model, NEW, (0,)))

    model, found = both(svm.SVC, BINARY)
    assert_allclose(found[:, 1], expit(2 * model.decision_function(NEW)))
    model, found = both(svm.SVR, VALUES)
    assert_allclose(found, model.predict(NEW))


@pytest.mark.parametrize("n_classes", [0, 2, 26])
def test_the_presets_have_their_families_and_their_stated_sizes(n_classes):
    for preset, size in zip(PRESETS, (50, 350, 2000), strict=True):
        names = [name for r in preset_recipes(Plan(preset, n_classes, 0)) for name in r.names]
        assert len({name.partition("/")[0] for name in names}) == 10 + (preset != "quick")
        assert len(set(names)) == len(names) == pytest.approx(size, rel=0.16)


def test_boosting_stops_once_the_held_out_rows_gain_no_more():
    booster = ensemble.HistGradientBoostingRegressor(max_iter=500, n_iter_no_change=5)
    recipe, targets = StoppedBoosting("", booster, (50, 100)), NEW[:, 0] + NEW[:, 1] * NEW[:, 2]
    model = recipe.fit_within(
        X, VALUES, None, recipes.Limits(held_out=lambda: (NEW, targets, None))
    )
    errors = [np.mean((staged - targets) ** 2) for staged in model.staged_predict(NEW)]
    assert len(errors) == np.argmin(errors) + 1 + 5 < 500
    expected = [alone(booster, VALUES, max_iter=n) for n in (-(-len(errors) // 2), len(errors))]
    assert_allclose(list(recipe.outputs(model, NEW, recipe.stages)), expected)


def test_a_sample_keeps_its_size_and_every_class():
    y = np.where(np.arange(80) == 41, 2, BINARY)
    recipe = OnSample.of(recipes.Recipe("", tree.DecisionTreeClassifier()), 10)
    model = recipe.fit_within(X, y, None, recipes.Limits())
    assert model.classes_.tolist() == [0, 1, 2]
    assert 10 <= model.tree_.n_node_samples[0] <= 13


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("n_classes", [0, 2, 26])
def test_the_presets_grow_with_the_rows_and_put_a_booster_first(preset, n_classes):
    small, large = (sized_recipes(Plan(preset, n_classes, 0), n) for n in (100, 1_000_000))
    assert small[0].estimator.max_leaf_nodes < large[0].estimator.max_leaf_nodes
    for sized in (small, large):
        names = [name for recipe in sized for name in recipe.names]
        assert len(set(names)) == len(names)
