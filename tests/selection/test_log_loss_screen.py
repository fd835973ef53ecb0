"""Unweighted rows share a logarithm, in the score and in its bounds, without losing a digit."""

import numpy as np
import pytest

import ensel
from support.oracle import assert_matches_reference
from support.problems import Case, Problem, make_problem

CASE = Case("log_loss", "binary")


@pytest.mark.parametrize("n_rows", [63, 64, 65, 2047, 2048, 2049 + 64])
@pytest.mark.parametrize("miss", [1e-9, 1e-4, 0.02, 1.0])
def test_a_small_loss_keeps_its_digits(miss, n_rows):
    p = 1 - miss * np.random.default_rng(0).random(n_rows)
    found = ensel.metrics.log_loss(np.ones(n_rows, int), p, classes=[0, 1])
    assert found == pytest.approx(-np.log(p).mean(), rel=1e-14, abs=0)


@pytest.mark.parametrize("eps", [1e-15, 1e-30, 1e-39, 1e-300])
def test_rows_at_the_clip_do_not_underflow_together(eps):
    y = np.arange(256) % 2
    assert ensel.metrics.log_loss(y, 1.0 - y, eps=eps) == pytest.approx(-np.log(eps), rel=1e-14)


@pytest.mark.parametrize("n_wrong", [2, 3, 8])
@pytest.mark.parametrize("chance", [0, 1e-13, 1e-5])
def test_rows_that_the_first_pick_gets_wholly_wrong_do_not_overflow_together(chance, n_wrong):
    problem = make_problem(CASE, 2000, 30)
    predictions, y = problem.predictions.copy(), problem.y
    predictions[:, 7] = np.abs(y - 0.01)
    wrong = 16 * np.arange(n_wrong)  # These fall in one lane, at every vector width.
    predictions[wrong, 7] = np.abs(1 - y[wrong] - chance)
    assert ensel.select(predictions, y, "log_loss", steps=1).order[0] == 7
    assert_matches_reference(CASE, Problem(predictions, y), steps=4)
