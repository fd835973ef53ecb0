"""Any table that trains a library can be distilled from, and the made rows keep its types."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge

from ensel import library
from ensel.compress import distill, munge, nbe

DAYS = [datetime.datetime(2020, 1, 1 + row) if row % 7 else None for row in range(28)]
COLUMNS = {
    "day": DAYS,
    "date": [day and day.date() for day in DAYS],
    "wait": [datetime.timedelta(hours=row) for row in range(28)],
    "count": [None, *range(27)],
    "ratio": [np.inf, *np.linspace(0, 1, 27).tolist()],
    "price": [Decimal(row) / 4 for row in range(28)],
    "flag": [True, False, None, True] * 7,
    "colour": ["red", "", None, "blue"] * 7,
    "tags": [[row % 3] for row in range(28)],
}
PANDAS = pd.DataFrame(COLUMNS, index=range(100, 128))
TABLES = {
    "pandas": PANDAS.assign(
        zoned=PANDAS.day.dt.tz_localize("CET"), period=PANDAS.day.dt.to_period("D")
    ),
    "nullable": PANDAS.drop(columns="ratio").convert_dtypes(),
    "arrow-backed": pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
    "numbered": PANDAS.set_axis(range(9, 0, -1), axis=1),
    "polars": pl.DataFrame(COLUMNS),
    "arrow": pa.table(COLUMNS),
    "objects": PANDAS.to_numpy(),
    "masked": np.ma.masked_less(np.arange(56).reshape(28, 2), 3),
}


def types(table):
    return table.schema if isinstance(table, pa.Table) else list(table.dtypes)


@pytest.mark.parametrize("X", TABLES.values(), ids=TABLES)
def test_a_table_that_trains_a_library_can_be_distilled_from(X):
    y = np.linspace(0, 1, 28)
    built = library.build(X, y, preset=None, estimators=[Ridge()], cv=2)

    def teacher(rows):
        return built.predict(rows)["ridge"]

    student = distill(teacher, X, student="tree", n_samples=100)
    assert student.predict(X) == pytest.approx(teacher(X), abs=1e-6)


@pytest.mark.parametrize("generator", [munge, nbe])
@pytest.mark.parametrize("name", list(TABLES)[:6])
def test_made_rows_keep_the_kind_of_frame_and_its_types(name, generator):
    made = generator(TABLES[name], 50)
    assert (type(made), types(made)) == (type(TABLES[name]), types(TABLES[name]))


def test_made_times_are_among_the_real_ones_and_follow_the_other_columns():
    made = munge(PANDAS[["day", "wait"]], 500)
    assert set(made.day.dropna()) <= set(DAYS)
    assert made.day.isna().any()
    assert made.dropna().corr().iloc[0, 1] > 0.9


def test_a_student_reads_an_arrow_table_by_name():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    student = distill(lambda rows: rows["a"], X, student="tree", n_samples=0)
    assert_array_equal(student.predict(pa.table(X[["b", "a"]])), student.predict(X))
