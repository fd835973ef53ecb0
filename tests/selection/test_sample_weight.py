"""Sample weights are counts."""

import numpy as np
import pytest

from support.oracle import assert_same_selection, select
from support.problems import CASES, Case, Problem, make_problem, weights_for


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_whole_weight_equals_that_many_copies_of_the_row(case):
    weighted = make_problem(case, style="quarters", weights="whole")
    copies = np.repeat(np.arange(len(weighted.y)), weighted.sample_weight.astype(int))
    repeated = Problem(weighted.predictions, weighted.y).rows(copies)
    assert_same_selection(case, select(case, weighted, steps=8), select(case, repeated, steps=8))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_zero_weight_equals_leaving_the_row_out(case):
    problem = make_problem(case, weights=weights_for(case))
    ignored = problem.sample_weight == 0
    problem.predictions[ignored] = 0 if case.task in ("binary", "multiclass") else 1e90
    expected = select(case, problem.rows(~ignored), steps=8)
    assert_same_selection(case, select(case, problem, steps=8), expected)


@pytest.mark.parametrize(
    "convert",
    [list, lambda w: w.astype(np.uint8), lambda w: w.astype(">f4"), lambda w: w.repeat(2)[::2]],
    ids=["list", "uint8", "big_endian", "strided"],
)
def test_weights_may_come_in_any_numeric_form(convert):
    case = Case("log_loss", "binary")
    problem = make_problem(case, weights="whole")
    converted = Problem(problem.predictions, problem.y, convert(problem.sample_weight))
    assert_same_selection(case, select(case, converted), select(case, problem))
