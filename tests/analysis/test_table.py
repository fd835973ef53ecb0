"""The table that every analysis returns, and the examples in the docstrings."""

import pickle

import numpy as np
import pytest

from ensel.analysis import Table


def test_a_table_copies_its_values_converts_and_pickles():
    values = np.array([[1.0, 2.0]])
    table = Table(values, np.array(["a"]), ["x", "y"])
    values[:] = 0
    again = pickle.loads(pickle.dumps(table))
    assert np.asarray(again).tolist() == [[1, 2]]
    assert repr(again.rows) == "('a',)"


def test_a_long_table_prints_its_first_rows():
    lines = repr(Table(np.zeros((2000, 1)), range(2000), ["x"])).splitlines()
    assert len(lines) == 42
    assert lines[-1] == "... 2,000 rows in all"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([[1, 2]], ["a"], ["x"]), ValueError, r"shape \(1, 2\)"),
        (([[1, 2]], ["a"], ["x", "x"]), ValueError, "columns repeats 'x'"),
        (([[1, np.nan]], ["a"], ["x", "y"]), ValueError, "row 'a', column 'y'"),
        (([[1, 2]], ["a"], "xy"), TypeError, "columns must be a sequence"),
    ],
)
def test_a_malformed_table_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        Table(*arguments)


def test_a_wrong_key_is_named():
    table = Table([[1]], ["a"], ["x"])
    with pytest.raises(KeyError, match="no row 'x'"):
        table["x", "a"]
    with pytest.raises(KeyError, match="no column 'y'"):
        table["a", "y"]
    with pytest.raises(TypeError, match="a row and a column"):
        table["a"]
