"""Seeded random problems, of every metric, style and layout, against the reference.

The long run is ``ENSEL_PROBLEMS=100000 make test ARGS="-k differential"``.
"""

import os

import numpy as np
import pytest

from support.oracle import select, select_by_reference
from support.problems import CASES, Problem, make_problem, styles_for, weights_for

N_PROBLEMS = int(os.environ.get("ENSEL_PROBLEMS", "1000"))
N_BATCHES = 20


def draw(seed):
    rng = np.random.default_rng(seed)

    def choice(options):
        return options[rng.integers(len(options))]

    # Small problems are quick and full of ties; some fast paths need larger ones.
    is_large = rng.random() < 0.05
    n_rows = int(rng.integers(100, 700) if is_large else rng.integers(2, 60))
    n_models = int(rng.integers(13, 70) if is_large else rng.integers(2, 18))
    case = choice(CASES)
    style = choice([None, *styles_for(case)])
    problem = make_problem(
        case,
        n_rows,
        n_models,
        style=style,
        weights=choice([None, None, "whole", weights_for(case)]),
        rate=choice([0.05, 0.35, 0.8]),
        seed=seed,
    )
    if style != "huge":
        problem = problem.astype(choice([np.float32, np.float64]))
    turned = np.ascontiguousarray(problem.predictions.swapaxes(0, 1)).swapaxes(0, 1)
    problem = choice([problem, Problem(turned, problem.y, problem.sample_weight)])
    steps = int(rng.integers(2, 16 if is_large else 7))
    return case, problem, {"steps": steps, "replace": choice([True, True, False])}


@pytest.mark.parametrize("batch", range(N_BATCHES))
def test_no_pick_differs_from_the_reference(batch):
    wrong = []
    for seed in range(batch, N_PROBLEMS, N_BATCHES):
        case, problem, arguments = draw(seed)
        expected = select_by_reference(case, problem, **arguments)
        if case.name == "calibration_error" and expected.trajectory[0] < 1e-12:
            continue  # At 0, ties have no tolerance, and the metric's own rounding decides.
        if not np.array_equal(select(case, problem, **arguments).order, expected.order):
            wrong.append((seed, str(case)))
    assert wrong == []
