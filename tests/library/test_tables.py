"""Frames and arrays with text and gaps, as the models see them."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from ensel.library._encoder import Encoder
from ensel.library._schema import Schema

COLUMNS = {"size": [1, None, 3, 8], "colour": ["red", None, "red", "blue"]}
VALUES = [[1, 1], [np.nan, np.nan], [3, 1], [8, 0]]
ROWS = list(zip(*COLUMNS.values(), strict=True))


def read(X, like=None):
    return Schema.of(X if like is None else like).read(X, False)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"colour": "category"}),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"colour": pl.Categorical}),
        np.array(ROWS, object),
        ROWS,
        pa.table(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
        np.ma.masked_array([ROWS[0], (5, "green"), *ROWS[2:]], np.isnan(VALUES), object),
    ],
)
def test_every_form_reads_alike(X):
    assert_array_equal(read(X).values, VALUES)
    assert read(X).is_category.tolist() == [False, True]


def test_dates_are_numbers_and_declared_categories_are_not():
    days = [datetime.datetime(1970, 1, 2), None]
    frame = pd.DataFrame({"day": days, "code": pd.Categorical([7, 9]), "far": [np.inf, 1]})
    frame["zoned"] = frame["day"].dt.tz_localize("UTC")
    assert_array_equal(read(frame).values, [[86400, 0, np.nan, 86400], [np.nan, 1, 1, np.nan]])
    assert_array_equal(read(pl.DataFrame({"day": days})).values, [[86400], [np.nan]])
    assert_array_equal(read(frame.assign(code=[9, None]), frame).values[:, 1], [1, np.nan])


@pytest.mark.parametrize("dtype", [int, float])
def test_masked_cells_are_missing(dtype):
    X = np.ma.masked_equal(np.array([[1, -9], [-9, 4]], dtype), -9)
    for form in (X, list(X)):
        assert_array_equal(read(form).values, [[1, np.nan], [np.nan, 4]])
    assert_array_equal(np.array(Schema.of(X).read(X, True).original, float), read(X).values)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_are_found_by_name(frame):
    shuffled = frame({"other": [0] * 4, **dict(reversed(COLUMNS.items()))})
    assert_array_equal(read(shuffled, pd.DataFrame(COLUMNS)).values, VALUES)


def test_a_fold_learns_its_encoding_from_its_own_rows():
    table = read(ROWS)
    encoder = Encoder(table.values[:3], table.is_category)
    new = read([(None, None), (8, "blue"), (2, "pink"), (2, "red")], ROWS)
    # The scaled size, whether it is missing, red, and no colour.
    expected = [[0, 1, 0, 1], [6 / np.std([1, 2, 3]), 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]]
    assert_allclose(encoder.transform(new.values), expected)


def test_constant_empty_and_all_different_columns_stay_small_and_finite():
    table = read([(0.1, None, f"id{row}") for row in range(500)])
    encoded = Encoder(table.values, table.is_category).transform(table.values)
    assert encoded.shape == (500, 2 + 64)
    assert (encoded[:, :2] == [0, 1]).all()


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"size": [1]}), "has no column 'colour'"),
        (pd.DataFrame({"size": ["big"], "colour": ["red"]}), "'size' holds text"),
        (pd.DataFrame([[1, 2]], columns=["size", "size"]), "repeats a column name"),
        (np.zeros((2, 3)), "3 columns, but the models learned from 2"),
        (np.zeros((0, 2)), "X is empty"),
        (csr_array(np.eye(2)), "not sparse"),
    ],
)
def test_rows_that_do_not_fit_are_refused(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read(X, pd.DataFrame(COLUMNS))


DAYS = pd.Series(pd.to_datetime(["2020-01-01", None, "2021-03-04"]))


@pytest.mark.parametrize("days", [DAYS.dt.date, DAYS.dt.to_period("D"), DAYS.astype(object)])
def test_dates_held_as_objects_are_numbers_too(days):
    assert_array_equal(read(days.to_frame()).values, read(DAYS.to_frame()).values)


@pytest.mark.parametrize("cell", ["x", 1.5])
def test_a_column_that_was_empty_may_hold_anything_later(cell):
    assert read(pd.DataFrame({"a": [cell]}), like=pd.DataFrame({"a": [None]})).values == -1


def test_pipelines_get_the_columns_in_the_order_of_training():
    frame = pd.DataFrame({1: [0.5], "extra": [9], 0: [2.5]})
    table = Schema.of(pd.DataFrame([[1, 2]])).read(frame, True)
    assert table.original.equals(frame[[0, 1]])
