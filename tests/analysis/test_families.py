"""Scores and weights by family."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ensel
from ensel.analysis import Table, family_scores, family_weights

MODELS = {"low": [0, 0], "high": [4, 4], "far": [99, 99]}
SCORES = Table([[1, 0.2], [0.4, 0.6], [0.5, 0.5]], MODELS, ["f1", "rmse"])


def test_other_rows_choose_the_model_whose_score_is_shown():
    judge = Table([[0, 1], [1, 0], [0, 0]], SCORES.rows, SCORES.columns)
    table = family_scores(SCORES, {"far": "net", "low": "tree", "high": "tree"}, chosen_by=judge)
    assert table.rows == ("net", "tree")
    assert_allclose(table.values, [[0.5, 0.5, 0.5], [0.4, 0.2, 0.3]])


def test_each_ensemble_has_a_column_of_weights():
    ensembles = {str(y): ensel.select(MODELS, [y, y], "rmse") for y in (3, 4)}
    table = family_weights(ensembles, ["net", "tree", "net"])
    assert (table.rows, table.columns) == (("tree", "net"), ("3", "4"))
    assert_allclose(table.values, [[0.75, 1], [0.25, 0]])


def test_families_and_tables_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="families has 2 entries, but there are 3"):
        family_scores(SCORES, ["a", "b"])
    with pytest.raises(ValueError, match="families lacks the model 'high'"):
        family_scores(SCORES, {"low": "a"})
    with pytest.raises(ValueError, match="chosen_by must have the rows"):
        family_scores(SCORES, [1, 2, 3], chosen_by=Table(SCORES, range(3), SCORES.columns))
    with pytest.raises(TypeError, match="scores must be a Table"):
        family_scores(SCORES.values, [1, 2, 3])


def test_ensembles_that_do_not_fit_are_refused():
    named, unnamed = (ensel.select(p, [1, 1], "rmse") for p in (MODELS, list(MODELS.values())))
    with pytest.raises(ValueError, match="from the same models"):
        family_weights({"a": named, "b": unnamed}, [1, 2, 3])
    with pytest.raises(TypeError, match="must be an Ensemble"):
        family_weights(named.weights, [1, 2, 3])


def test_a_series_of_families_goes_by_its_index():
    families = pd.Series({"far": "net", "high": "tree", "low": "tree"})
    ensemble = ensel.select(MODELS, [2, 2], "rmse")
    assert family_weights(ensemble, families).values.tolist() == [[1], [0]]
