"""Comparing all the methods in one call."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import ShuffleSplit

import ensel
from ensel import combine
from support.skilled_models import make_library


@pytest.mark.parametrize(
    ("task", "metric", "skipped"),
    [
        ("binary", "roc_auc", []),
        ("binary", ensel.Metric("f1", threshold="best"), []),
        ("multiclass", "log_loss", ["rank_average"]),
        ("regression", "rmse", ["vote", "rank_average"]),
    ],
)
def test_methods_that_apply_are_ranked_on_the_same_splits(task, metric, skipped):
    p, y = make_library(task)
    X = pd.DataFrame({"row": np.arange(120)})
    # This splitter gives other splits each time that it is asked.
    cv = ShuffleSplit(2, test_size=0.4, random_state=np.random.RandomState(0))
    comparison = combine.compare(p, y, metric, X=X, cv=cv, names=iter("abcde"))
    results = comparison.results
    assert list(comparison.skipped) == skipped
    assert {"blend", "auto_select", "select", "best", "stack", "tuned_stack"} < set(results)
    assert "partition" in results
    means = [result.mean for result in results.values()]
    assert means == sorted(means, reverse=task == "binary")
    for result in results.values():
        assert_array_equal(result.rows, results["select"].rows)
    alone = ensel.cross_validate(p, y, metric, method=combine.stack, cv=results["select"].splits)
    assert_array_equal(results["stack"].scores, alone.scores)
    lines = [line.split() for line in str(comparison).splitlines()[1 : len(results) + 1]]
    assert [line[0] for line in lines] == list(results)
    assert [float(line[1]) for line in lines] == pytest.approx(means, rel=1e-5)
    assert comparison.gains["stack"] == alone.gain(results["best"])
    assert str(comparison.gains["stack"]) in str(comparison)


def test_a_warning_is_given_once_for_all_methods():
    p, y = make_library("binary")
    p[3, 0] = np.nan
    with pytest.warns(UserWarning, match="dropped 1 of 5") as caught:
        comparison = combine.compare(p, y, "brier", cv=2, groups=np.arange(120), on_invalid="drop")
    assert len(caught) == 1
    assert "give X=" in comparison.skipped["partition"]


def test_bad_input_is_an_error_and_not_a_skipped_method():
    p, y = make_library("binary")
    p[3, 0] = 2
    with pytest.raises(ValueError, match="holds 2 at row 3"):
        combine.compare(p, y, "log_loss")
