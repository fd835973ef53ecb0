"""``on_invalid="drop"`` selects as if the broken models had not been given."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ensel
from support.oracle import select
from support.problems import MAIN_CASES, Case, Problem, make_problem

CASE = Case("log_loss", "binary")


@pytest.mark.filterwarnings("ignore:.*calibration_error:UserWarning")
@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_broken_models_get_no_weight_and_the_rest_keep_their_indices(case, replace):
    problem = make_problem(case, 200, 40)
    p = problem.predictions
    broken = [select(case, problem, steps=1).order[0], 0, 39]
    sound = np.setdiff1d(np.arange(40), broken)
    for row, model, value in zip([5, 199, 0], broken, [np.nan, np.inf, -np.inf], strict=True):
        p[row, model] = value

    with pytest.warns(UserWarning, match="(?i)drop"):
        ensemble = ensel.select(p, problem.y, case.metric, on_invalid="drop", replace=replace)
    expected = select(case, Problem(p[:, sound], problem.y), replace=replace)
    assert_array_equal(ensemble.order, sound[expected.order])
    assert_array_equal(ensemble.trajectory, expected.trajectory)
    assert_array_equal(ensemble.weights[broken], 0)
    assert_array_equal(ensemble.predict(p), expected.predict(p[:, sound]))


def test_the_warning_names_the_model_and_points_at_the_caller():
    predictions = {"tree": [0.2, 0.7], "forest": [0.1, np.nan]}
    with pytest.warns(UserWarning, match="forest") as caught:
        ensemble = ensel.select(predictions, [0, 1], "log_loss", on_invalid="drop")
    assert ensemble.members == {"tree": 1}
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_with_nothing_to_drop_there_is_no_warning():
    problem = make_problem(CASE)
    ensemble = ensel.select(problem.predictions, problem.y, "log_loss", on_invalid="drop")
    assert_array_equal(ensemble.order, select(CASE, problem).order)


@pytest.mark.parametrize("on_invalid", ["raise", "drop"])
def test_no_usable_model_is_an_error_naming_a_model_and_a_row(on_invalid):
    predictions = np.array([[0.1, 0.1], [np.nan, np.nan], [0.3, 0.3]])
    with pytest.raises(ValueError, match=r"(?s)(?=.*model [01])(?=.*row 1)"):
        ensel.select(predictions, [0, 1, 0], "log_loss", on_invalid=on_invalid)


def test_a_probability_out_of_range_is_still_an_error():
    predictions = np.array([[0.1, 0.1], [0.8, 1.5]])
    with pytest.raises(ValueError, match="model 1"):
        ensel.select(predictions, [0, 1], "log_loss", on_invalid="drop")
