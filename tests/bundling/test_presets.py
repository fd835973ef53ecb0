"""The estimators' place in the library's presets."""

from unittest import mock

import numpy as np
import pytest
from sklearn.metrics import r2_score

from ensel import bundling
from ensel.library._presets import Plan, preset_recipes
from ensel.study._pool import train_pool

X, NEW = np.random.default_rng(0).normal(size=(2, 150, 14))


def bundles(preset, n_classes):
    recipes = preset_recipes(Plan(preset, n_classes, 0))
    return [recipe for recipe in recipes if recipe.name.startswith("bundling/")]


@pytest.mark.parametrize("preset", ["medium", "full"])
def test_every_estimator_of_classes_or_values_from_numbers_is_in_the_larger_presets(preset):
    found = {type(recipe.estimator).__name__ for n in (0, 2) for recipe in bundles(preset, n)}
    names = {name for name in bundling.__all__ if name.endswith(("Classifier", "Regressor"))}
    assert found == names - {"GraphicalModelAveragingClassifier"}


@pytest.mark.parametrize("edges", [[], [0], [-0.5, 0.5]], ids=["values", "two", "three"])
def test_each_recipe_learns(edges):
    y, truth = (np.digitize(x[:, -1], edges) if edges else x[:, -1] for x in (X, NEW))
    for recipe in bundles("medium", len(edges) + bool(edges)):
        *_, last = recipe.outputs(recipe.fit(X, y, None), NEW, recipe.stages)
        assert r2_score(np.eye(len(edges) + 1)[truth] if edges else truth, last) > 0.3, recipe.name


def test_the_study_keeps_to_its_ten_families(tmp_path):
    with (
        mock.patch("ensel.study._pool.train", side_effect=InterruptedError) as train,
        pytest.raises(InterruptedError),
    ):
        train_pool(X, X[:, 0] > 0, 100, "full", 0, tmp_path)
    families = {recipe.name.partition("/")[0] for recipe in train.call_args.args[2]}
    assert len(families) == 10
    assert "bundling" not in families
