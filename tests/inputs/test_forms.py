"""Every container, dtype and memory layout of the same predictions gives the same ensemble."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import ensel
from support.oracle import assert_identical
from support.problems import Case, make_problem

BINARY = make_problem(Case("log_loss", "binary"), 70, 5)
MULTICLASS = make_problem(Case("log_loss", "multiclass"), 70, 5)
NAMES = ["e", "d", "c", "b", "a"]


def by_model(p):
    return list(p.swapaxes(0, 1))


def read_only(p):
    p = p.copy()
    p.flags.writeable = False
    return p


def unaligned(p):
    return np.frombuffer(b"\0" + p.tobytes(), p.dtype, offset=1).reshape(p.shape)


def record_field(p):
    records = np.zeros(p.shape, [("value", p.dtype), ("flag", "u1")])
    records["value"] = p
    return records["value"]


ARRAY_FORMS = {
    "fortran": np.asfortranarray,
    "reversed_strides": lambda p: np.flip(np.flip(p).copy()),
    "every_other_row": lambda p: p.repeat(2, axis=0)[::2],
    "every_third_column": lambda p: p.repeat(3, axis=-1)[..., ::3],
    "swapped_bytes": lambda p: p.astype(p.dtype.newbyteorder()),
    "read_only": read_only,
    "unaligned": unaligned,
    "record_field": record_field,
    "masked_nowhere": np.ma.masked_invalid,
    "objects": lambda p: p.astype(object),
    "list": by_model,
    "tuple": lambda p: tuple(by_model(p)),
    "list_of_lists": lambda p: [model.tolist() for model in by_model(p)],
    "list_of_mixed_dtypes": lambda p: [p[:, 0].astype(">f8"), *by_model(p)[1:]],
}
NAMED_FORMS = {
    "dict": lambda p: dict(zip(NAMES, by_model(p), strict=True)),
    "dict_of_series": lambda p: dict(pd.DataFrame(p, columns=NAMES).items()),
    "pandas": lambda p: pd.DataFrame(p, columns=NAMES),
    "pandas_nullable": lambda p: pd.DataFrame(p, columns=NAMES).astype("Float64"),
    "polars": lambda p: pl.DataFrame(p, schema=NAMES, orient="row"),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("problem", [BINARY, MULTICLASS], ids=["binary", "multiclass"])
@pytest.mark.parametrize("form", ARRAY_FORMS.values(), ids=ARRAY_FORMS)
def test_every_form_selects_and_predicts_alike(form, problem, dtype):
    p = problem.predictions.astype(dtype)
    for metric in ("rmse", "log_loss", "roc_auc", "accuracy"):
        expected = ensel.select(p, problem.y, metric, steps=8)
        ensemble = ensel.select(form(p), problem.y, metric, steps=8)
        assert_identical(ensemble, expected)
        assert_array_equal(ensemble.predict(form(p)), expected.predict(p))


@pytest.mark.parametrize("form", NAMED_FORMS.values(), ids=NAMED_FORMS)
def test_keys_and_columns_name_the_members(form):
    p, y = BINARY.predictions, BINARY.y
    expected, ensemble = ensel.select(p, y, "log_loss"), ensel.select(form(p), y, "log_loss")
    assert_identical(ensemble, expected)
    assert list(ensemble.members.items()) == [(NAMES[m], w) for m, w in expected.members.items()]
    assert_array_equal(ensemble.predict(form(p)), expected.predict(p))
    solo = ensel.score_models(p, y, "log_loss")
    assert_array_equal(ensel.score_models(form(p), y, "log_loss"), solo)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint8", ">i2", "int32", "uint64", "float16", "longdouble"]
)
def test_any_real_dtype_is_taken_at_its_value(dtype):
    p = (np.round(BINARY.predictions) if dtype == "bool" else BINARY.predictions * 100).astype(
        dtype
    )
    for metric in ("rmse", "roc_auc"):
        expected = ensel.select(p.astype(np.float64), BINARY.y, metric, steps=8)
        assert_identical(ensel.select(p, BINARY.y, metric, steps=8), expected)


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint32"])
def test_integers_too_long_for_float32_keep_their_digits(dtype):
    p = np.array([[1, 0], [0, 1]], dtype) + 2**30
    assert_array_equal(ensel.score_models(p, [0, 1], "roc_auc"), [0, 1])


def test_a_broadcast_array_is_read_like_its_copy():
    p = np.broadcast_to(np.linspace(0.1, 0.9, 5), (70, 5))
    expected = ensel.select(p.copy(), BINARY.y, "log_loss")
    assert_identical(ensel.select(p, BINARY.y, "log_loss"), expected)


@pytest.mark.parametrize("metric", ["rmse", "log_loss", "roc_auc"])
@pytest.mark.parametrize("problem", [BINARY, MULTICLASS], ids=["binary", "multiclass"])
def test_a_read_only_memory_map_stored_models_first(tmp_path, problem, metric):
    p = problem.predictions.astype(np.float32)
    np.save(tmp_path / "library.npy", np.ascontiguousarray(p.swapaxes(0, 1)))
    mapped = np.load(tmp_path / "library.npy", mmap_mode="r")
    ensemble = ensel.select(mapped, problem.y, metric, model_axis=0)
    assert_identical(ensemble, ensel.select(p, problem.y, metric))


@pytest.mark.parametrize("metric", ["rmse", "brier", "log_loss", "roc_auc", "f1", "lift", "sar"])
def test_two_class_columns_are_scored_as_the_last_and_come_back_as_two(metric):
    p = BINARY.predictions
    both = np.stack([1 - p, p], axis=2)
    expected, ensemble = ensel.select(p, BINARY.y, metric), ensel.select(both, BINARY.y, metric)
    assert_identical(ensemble, expected)
    blend = expected.predict(p)
    assert ensemble.predict(both) == pytest.approx(np.column_stack([1 - blend, blend]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("metric", ["rmse", "log_loss", "roc_auc", "f1", "mae", "lift"])
def test_inputs_are_never_changed(metric, order, dtype):
    p = np.array(BINARY.predictions.round(1), dtype, order=order)
    y, weights = BINARY.y.astype(np.float64), np.arange(70.0)
    originals = [p.copy(), y.copy(), weights.copy()]
    ensel.select(p, y, metric, sample_weight=weights).predict(p)
    ensel.score_models(p, y, metric, sample_weight=weights)
    getattr(ensel.metrics, metric)(y, p[:, 0], sample_weight=weights)
    for array, original in zip([p, y, weights], originals, strict=True):
        assert_array_equal(array, original)
        assert array.flags.writeable


def test_pandas_objects_that_share_an_index_are_matched():
    index = np.arange(70)[::-1]
    frame, y = pd.DataFrame(BINARY.predictions, index), pd.Series(BINARY.y, index)
    ensemble = ensel.select(frame, y, "log_loss", sample_weight=pd.Series(1.0, index))
    assert_array_equal(ensemble.order, ensel.select(BINARY.predictions, BINARY.y, "log_loss").order)


@pytest.mark.parametrize("odd_one", ["y", "sample_weight", "model"])
def test_pandas_indexes_that_disagree_are_refused(odd_one):
    columns = {"y": BINARY.y, "sample_weight": np.ones(70), "model": BINARY.predictions[:, 1]}
    series = {name: pd.Series(values) for name, values in columns.items()}
    series[odd_one] = series[odd_one].iloc[::-1]
    models = {"first": pd.Series(BINARY.predictions[:, 0]), "second": series["model"]}
    predictions = models if odd_one == "model" else pd.DataFrame(models)
    with pytest.raises(ValueError, match="index"):
        ensel.select(predictions, series["y"], "log_loss", sample_weight=series["sample_weight"])


def test_a_metric_function_refuses_indexes_that_disagree():
    with pytest.raises(ValueError, match="index"):
        ensel.metrics.roc_auc(pd.Series([0, 1]), pd.Series([0.2, 0.7], index=[1, 0]))


@pytest.mark.parametrize(
    "form",
    [
        lambda p: pd.DataFrame(p),
        lambda p: pd.concat([pd.Series(column) for column in p.T], axis=1),
        lambda p: pd.DataFrame(p).astype({0: np.float32}),
        lambda p: pl.DataFrame(p, orient="row"),
        by_model,
        ARRAY_FORMS["swapped_bytes"],
    ],
    ids=["pandas", "pandas_joined", "pandas_mixed", "polars", "list", "swapped_bytes"],
)
def test_numpy_makes_no_copy_of_the_predictions(form):
    p, y = np.full((20_000, 40), 0.5), np.arange(20_000) % 2
    predictions = form(p)
    tracemalloc.start()
    try:
        ensel.score_models(predictions, y, "brier")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < p.nbytes / 5


def test_arguments_that_contradict_a_frame_are_refused():
    frame = pd.DataFrame(BINARY.predictions, columns=NAMES)
    with pytest.raises(ValueError, match="names"):
        ensel.select(frame, BINARY.y, "rmse", names=NAMES[::-1])
    with pytest.raises(ValueError, match="model_axis"):
        ensel.select(frame, BINARY.y, "rmse", model_axis=0)


def test_a_name_may_be_an_undecodable_file_name():
    assert ensel.select({"caf\udce9": [1.0]}, [1.0], "rmse").members == {"caf\udce9": 1}


@pytest.mark.parametrize("method", [ensel.select, ensel.combine.best])
def test_numbered_columns_are_indices_only_if_they_all_can_be(method):
    fitted = method(np.array([[9, 1, 9], [9, 2, 9.0]]), [1, 2], "rmse")
    assert fitted.predict(pd.DataFrame([[10, 20, 30]], columns=[1, 2, 3])) == [20]
    assert fitted.predict(pd.DataFrame([[10, 20, 30]], columns=[1, 2, 0])) == [10]
    assert fitted.predict(pd.DataFrame({1: [10]})) == [10]


@pytest.mark.parametrize("start", ["", "p_"])
def test_class_columns_in_another_order_are_refused(start):
    y = ["cat", "dog", "eel"]
    frame = pd.DataFrame(0.1 + 0.7 * np.eye(3), columns=[start + label for label in y])
    turned = frame.iloc[:, ::-1]
    with pytest.raises(ValueError, match=r"predictions\['b'\] has the columns .* by position"):
        ensel.select({"a": frame, "b": turned}, y, "log_loss")
    ensemble = ensel.select({"a": turned}, y, "log_loss", classes=y[::-1])
    assert ensemble.score == pytest.approx(-np.log(0.8))
    if not start:
        with pytest.raises(ValueError, match="by position"):
            ensemble.predict({"a": frame})
