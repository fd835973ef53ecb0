"""Every pick is the one that the reference makes by scoring every candidate in float64."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from support.oracle import (
    assert_matches_reference,
    assert_same_selection,
    select,
    select_by_reference,
)
from support.problems import (
    CASES,
    MAIN_CASES,
    RANKING_METRICS,
    Case,
    Problem,
    make_problem,
    small_problems,
    styles_for,
    weights_for,
)

BINARY_CASES = [case for case in MAIN_CASES if case.task == "binary"]


def with_styles(cases):
    return [(case, style) for case in cases for style in styles_for(case)]


@pytest.mark.parametrize("case", CASES, ids=str)
@settings(max_examples=25)
@given(data=st.data(), steps=st.integers(1, 8), replace=st.booleans())
def test_small_problems_full_of_ties(case, data, steps, replace):
    problem = data.draw(small_problems(case))
    arguments = {
        "steps": steps,
        "replace": replace,
        "patience": data.draw(st.sampled_from([None, 1, 3])),
    }
    expected = select_by_reference(case, problem, **arguments)
    if case.name in ("r2", "calibration_error"):
        # Near 0 the tolerance for ties falls below these metrics' own rounding error.
        assume(abs(expected.trajectory[0]) > 0.01)
    assert_same_selection(case, select(case, problem, **arguments), expected)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_ordinary_data(case, dtype, weighted):
    problem = make_problem(case, 211, 19, weights=weights_for(case) if weighted else None)
    assert_matches_reference(case, problem.astype(dtype), steps=10)


@pytest.mark.parametrize(("case", "style"), with_styles(CASES), ids=str)
def test_awkward_data(case, style):
    assert_matches_reference(case, make_problem(case, 150, 18, style=style, seed=1), steps=8)


@pytest.mark.parametrize(("case", "style"), with_styles(MAIN_CASES), ids=str)
def test_awkward_data_with_weights(case, style):
    problem = make_problem(case, 257, 35, style=style, weights=weights_for(case), seed=2)
    if style not in ("huge", "near_duplicates"):
        problem = problem.astype(np.float32)
    assert_matches_reference(case, problem, steps=10)


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_many_models_and_steps(case):
    assert_matches_reference(case, make_problem(case, 300, 150).astype(np.float32), steps=60)


@pytest.mark.parametrize(
    ("case", "style"),
    [
        *((case, "near_duplicates") for case in MAIN_CASES[:4]),
        *((case, "tenths") for case in MAIN_CASES[:4]),
        *((Case("roc_auc", "scores"), style) for style in ("offset", "outliers", "tiny", "huge")),
        *((Case("rmse", "regression"), style) for style in ("offset", "outliers", "tiny", "huge")),
        (Case("log_loss", "binary"), "certain"),
    ],
    ids=str,
)
def test_many_awkward_models(case, style):
    assert_matches_reference(case, make_problem(case, 200, 130, style=style, seed=3), steps=30)


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_many_more_steps_than_models(case):
    assert_matches_reference(case, make_problem(case, 90, 5, seed=4), steps=250)


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_without_replacement(case):
    problem = make_problem(case, 130, 33, style="duplicates", seed=5)
    assert_matches_reference(case, problem, steps=40, replace=False)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_thousands_of_rows(case, weighted):
    problem = make_problem(case, 9_000, 17, weights=weights_for(case) if weighted else None)
    assert_matches_reference(case, problem.astype(np.float32), steps=8)


@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_tens_of_thousands_of_rows(case):
    assert_matches_reference(case, make_problem(case, 70_000, 5), steps=4)


@pytest.mark.parametrize(
    ("case", "style"),
    with_styles([Case("roc_auc", "scores"), Case("average_precision", "scores")]),
    ids=str,
)
def test_thousands_of_awkward_scores(case, style):
    assert_matches_reference(case, make_problem(case, 9_000, 9, style=style, seed=6), steps=6)


@pytest.mark.parametrize(("n_rows", "n_models"), [(400, 40), (9_000, 8)])
@pytest.mark.parametrize("rate", [0.0001, 0.02, 0.9])
@pytest.mark.parametrize("case", BINARY_CASES, ids=str)
def test_one_class_rare_or_in_the_majority(case, rate, n_rows, n_models):
    assert_matches_reference(case, make_problem(case, n_rows, n_models, rate=rate), steps=6)


@pytest.mark.parametrize("case", MAIN_CASES[:4], ids=str)
def test_row_and_model_counts_around_the_vector_widths(case):
    for n_rows, n_models in [(2, 65), (7, 33), (15, 17), (16, 16), (17, 15), (33, 7), (65, 1)]:
        assert_matches_reference(case, make_problem(case, n_rows, n_models), steps=6)


@pytest.mark.parametrize("case", [c for c in CASES if not c.needs_two_classes], ids=str)
def test_a_single_row(case):
    assert_matches_reference(case, make_problem(case, 1, 5), steps=4)


@pytest.mark.parametrize("case", [c for c in MAIN_CASES if not c.needs_whole_weights], ids=str)
@pytest.mark.parametrize("factor", [1e-60, 1e60])
def test_weights_beyond_the_range_of_float32(case, factor):
    problem = make_problem(case, 150, 18, weights="fractional")
    scaled = Problem(problem.predictions, problem.y, problem.sample_weight * factor)
    assert_matches_reference(case, scaled, steps=6)


@pytest.mark.parametrize("name", RANKING_METRICS)
def test_scores_whose_squared_error_overflows(name):
    case = Case(name, "scores")
    problem = make_problem(case, 60, 9, style="duplicates")
    assert_matches_reference(case, Problem(problem.predictions * 1e298, problem.y), steps=8)


@pytest.mark.parametrize(
    ("library", "name"),
    [
        *(("adult_wide", name) for name in ("rmse", "log_loss", "roc_auc", "accuracy")),
        *(("adult_tall", name) for name in ("log_loss", "roc_auc")),
        *(("satellite_multiclass", name) for name in ("log_loss", "accuracy")),
    ],
)
def test_real_libraries(shared, library, name):
    with np.load(shared / "libraries" / f"{library}.npz") as file:
        predictions, y = file["predictions"], file["y"]
    every = 5 if library.startswith("adult") else 3
    case = Case(name, "binary" if predictions.ndim == 2 else "multiclass")
    assert_matches_reference(case, Problem(predictions[:, ::every], y), steps=12)
