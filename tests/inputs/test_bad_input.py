"""Bad input is refused with an error that says where it is."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ensel
from support.problems import DEFAULT_CASES, RANKING_METRICS, Case, make_problem

pytestmark = pytest.mark.filterwarnings("ignore:.*calibration_error:UserWarning")

BINARY = make_problem(Case("log_loss", "binary"), 40, 9)
P, Y = BINARY.predictions, BINARY.y


def all_of(*patterns):
    """Match a message that holds every pattern, in any order."""
    return "(?s)" + "".join(rf"(?=.*{pattern})" for pattern in patterns)


def with_value(array, position, value):
    array = np.array(array, dtype=np.float64)
    array[position] = value
    return array


@pytest.fixture(params=["select", "Selector", "score_models"])
def entry_point(request):
    return getattr(ensel, request.param)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("case", DEFAULT_CASES, ids=str)
def test_a_value_that_is_not_finite_is_located(case, value):
    problem = make_problem(case, 40, 9)
    p = with_value(problem.predictions, (31, 7), value)
    with pytest.raises(ValueError, match=all_of("model 7", "row 31")):
        ensel.select(p, problem.y, case.metric)
    with pytest.raises(ValueError, match="row 31"):
        getattr(ensel.metrics, case.name)(problem.y, p[:, 7])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(("row", "model"), [(0, 0), (8_191, 16), (20_002, 18)])
def test_nan_is_found_anywhere_in_a_large_array(entry_point, row, model, order, dtype):
    p = np.full((20_003, 19), 0.5, dtype, order=order)
    p[row, model] = np.nan
    with pytest.raises(ValueError, match=all_of(rf"model {model}\b", f"row ({row}|{row:,})")):
        entry_point(p, np.arange(20_003) % 2, "log_loss")


@pytest.mark.parametrize("n_classes", [2, 3])
def test_nan_is_found_in_a_class_column_that_the_metric_does_not_read(n_classes):
    p = with_value(np.full((4, 3, n_classes), 1 / n_classes), (2, 1, 0), np.nan)
    with pytest.raises(ValueError, match=all_of("model 1", "row 2")):
        ensel.select(p, [0, 0, 1, 1], "log_loss")


@pytest.mark.parametrize(
    "predictions",
    [
        {"tree": [0.1, 0.2, 0.3], "forest": [0.1, 0.2, np.nan]},
        {"tree": [0.1, 0.2, 0.3], "forest": np.ma.masked_equal([0.1, 0.2, 0.3], 0.3)},
        pd.DataFrame({"tree": [0.1, 0.2, 0.3], "forest": [0.1, 0.2, None]}, dtype="Float64"),
        pl.DataFrame({"tree": [0.1, 0.2, 0.3], "forest": [0.1, 0.2, None]}),
    ],
    ids=["nan", "masked", "pandas", "polars"],
)
def test_a_missing_value_is_reported_with_the_models_name(entry_point, predictions):
    with pytest.raises(ValueError, match=all_of("forest", "row 2")):
        entry_point(predictions, [0, 1, 0], "rmse")


@pytest.mark.parametrize("value", [-1e-3, 1.001])
@pytest.mark.parametrize("metric", ["log_loss", "brier", "accuracy", "f1", "sar", "mcc"])
def test_a_probability_outside_zero_to_one_is_located(metric, value):
    with pytest.raises(ValueError, match=all_of("model 7", "row 31")):
        ensel.select(with_value(P, (31, 7), value), Y, metric)


@pytest.mark.parametrize(
    ("metric", "value"), [("rmse", 1e101), ("mae", -1e101), ("roc_auc", 1e301), ("rmsle", -1)]
)
def test_a_prediction_outside_the_metrics_range_is_located(metric, value):
    with pytest.raises(ValueError, match=all_of("model 7", "row 31")):
        ensel.select(with_value(P, (31, 7), value), Y, metric)


@pytest.mark.parametrize(
    ("metric", "value"), [("rmse", np.nan), ("mae", np.inf), ("r2", 1e101), ("rmsle", -1)]
)
def test_a_bad_target_is_located(metric, value):
    with pytest.raises(ValueError, match=all_of(r"\by\b", "row 31")):
        ensel.select(P, with_value(Y, 31, value), metric)


@pytest.mark.parametrize("metric", [*RANKING_METRICS, "sar"])
def test_a_ranking_metric_needs_weight_in_both_classes(entry_point, metric):
    for y, weights in [(Y * 0, None), (Y * 0 + 1, None), (Y, Y), (Y, 1 - Y)]:
        with pytest.raises(ValueError, match="class"):
            entry_point(P, y, metric, sample_weight=weights)


def test_a_transposed_array_gives_both_shapes_and_suggests_model_axis(entry_point):
    with pytest.raises(ValueError, match=all_of(r"\(9, 40\)", r"\by\b", "model_axis")):
        entry_point(P.T, Y, "rmse")


@pytest.mark.parametrize(
    "predictions",
    [
        None,
        0.5,
        "predictions.csv",
        [],
        {},
        P[:, 0],
        P[:-1],
        np.zeros((40, 0)),
        np.zeros((40, 9, 0)),
        np.zeros((40, 9, 2, 2)),
        P.astype(complex),
        P.astype(str),
        np.zeros((40, 9), "datetime64[s]"),
        [P[:, 0], P[:-1, 1]],
        [P[:, 0], P[:, :2]],
        pd.DataFrame({"model": P[:, 0], "note": "text"}),
    ],
)
def test_predictions_of_the_wrong_shape_or_type_are_refused(entry_point, predictions):
    with pytest.raises((ValueError, TypeError), match="predictions"):
        entry_point(predictions, Y, "rmse")


def test_no_rows_are_refused(entry_point):
    with pytest.raises(ValueError, match=r"empty|no rows"):
        entry_point(np.zeros((0, 3)), [], "rmse")


@pytest.mark.parametrize("y", [None, 1, Y[:-1], np.eye(2)[Y], Y.astype(str), Y.astype(complex)])
def test_targets_of_the_wrong_shape_or_type_are_refused(y):
    with pytest.raises((ValueError, TypeError), match=r"\by\b"):
        ensel.select(P, y, "mae")


@pytest.mark.parametrize("p", [[], [0.5], np.full((3, 2, 2), 0.5)])
def test_a_metric_function_refuses_a_shape_that_is_not_one_models(p):
    with pytest.raises(ValueError, match=r"\bp\b"):
        ensel.metrics.log_loss([0, 1, 0], p)


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        *(("steps", value) for value in (0, -1, 2.5, "9", True, None, 1_000_001, 10**30)),
        *(("patience", value) for value in (0, -1, 1.5)),
        *(("time_limit", value) for value in (-1, np.nan, "1s")),
        *(("n_jobs", value) for value in (0, 1.5, 10**9)),
        *(("model_axis", value) for value in (2, "rows")),
        *(("names", value) for value in (["a"], ["a"] * 9, "abcdefghi")),
        ("replace", "no"),
        ("progress", "yes"),
        ("on_invalid", "ignore"),
        ("sample_weight", np.ones(39)),
        ("sample_weight", np.ones((40, 2))),
        ("sample_weight", np.zeros(40)),
        *(("sample_weight", with_value(np.ones(40), 3, bad)) for bad in (-1, np.nan, np.inf)),
    ],
)
def test_a_bad_argument_is_refused_by_name(argument, value):
    with pytest.raises((ValueError, TypeError), match=argument):
        ensel.select(P, Y, "log_loss", **{argument: value})


def test_a_frame_that_repeats_a_column_name_is_refused():
    with pytest.raises(ValueError, match="tree"):
        ensel.select(pd.DataFrame(P[:, :2], columns=["tree", "tree"]), Y, "rmse")
