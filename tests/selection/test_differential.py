"""Seeded random problems, of every metric, target, style and layout, against the reference.

The long run is ``ENSEL_PROBLEMS=1000000 make test ARGS="-k differential"``. A weight fit takes
far longer than a selection, so there is one to every 200 of those.
"""

import os

import numpy as np
import pytest

import ensel
from ensel import reference
from support.fits import FITS, LEVELS, loss_reached
from support.libraries import shared_error_library
from support.problems import CASES, make_problem, styles_for, weights_for
from support.targets import TARGET_CASES, make_inputs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

N_PROBLEMS = int(os.environ.get("ENSEL_PROBLEMS", "4000"))
N_BATCHES = 20


def choice(rng, options):
    return options[rng.integers(len(options))]


def draw_one_target(rng, case, n_rows, n_models, seed):
    style = choice(rng, [None, *styles_for(case)])
    problem = make_problem(
        case,
        n_rows,
        n_models,
        style=style,
        weights=choice(rng, [None, None, "whole", weights_for(case)]),
        rate=choice(rng, [0.05, 0.35, 0.8]),
        seed=seed,
    )
    if style != "huge":
        problem = problem.astype(choice(rng, [np.float32, np.float64]))
    return problem.predictions, problem.y, {"sample_weight": problem.sample_weight}


def draw_wider_target(rng, case, n_rows, n_models, seed):
    return make_inputs(
        case,
        n_rows + 20,  # Enough for each label and group to occur.
        n_models,
        weights=rng.random() < 0.5,
        ties=rng.random() < 0.5,
        dtype=choice(rng, [np.float32, np.float64]),
        seed=seed,
    )


def draw(seed):
    """Return a case, its predictions and y, and the other arguments."""
    rng = np.random.default_rng(seed)
    # Small problems are quick and full of ties; some fast paths need larger ones.
    is_large = rng.random() < 0.01
    n_rows = int(rng.integers(100, 700) if is_large else rng.integers(2, 60))
    n_models = int(rng.integers(13, 70) if is_large else 1 + rng.geometric(0.3))
    cases, make = (TARGET_CASES, draw_wider_target) if seed % 3 == 0 else (CASES, draw_one_target)
    case = choice(rng, cases)
    p, y, rows = make(rng, case, n_rows, n_models, seed)
    p = choice(rng, [p, np.ascontiguousarray(p.swapaxes(0, 1)).swapaxes(0, 1)])
    steps = int(rng.integers(2, 16) if is_large else 1 + rng.geometric(0.45))
    return case, p, y, {"steps": steps, "replace": choice(rng, [True, True, False]), **rows}


@pytest.mark.parametrize("batch", range(N_BATCHES))
def test_no_pick_differs_from_the_reference(batch):
    wrong = []
    for seed in range(batch, N_PROBLEMS, N_BATCHES):
        case, p, y, arguments = draw(seed)
        expected = reference.select(p, y, case.name, **case.options, **arguments)
        if case.name == "calibration_error" and expected.trajectory[0] < 1e-12:
            continue  # At 0, ties have no tolerance, and the metric's own rounding decides.
        found = ensel.select(p, y, case.metric, n_jobs=1 + seed % 2, **arguments)
        if not np.array_equal(found.order, expected.order):
            wrong.append((seed, str(case)))
    assert wrong == []


def test_rank_correlations_of_exactly_zero_tie():
    y = [4, 1, 0, 3, 2, 6, 5]
    p = np.transpose([[3, 4, 5, 2, 0, 6, 1], [14, 11, 16, 13, 10, 12, 15]])
    assert ensel.score_models(p, y, "spearman").tolist() == [0, 0]
    assert ensel.select(p, y, "spearman", steps=1).order.tolist() == [0]  # By squared error.


def draw_fit(seed):
    """Return a kind of fit, its predictions and y, and the other arguments."""
    rng = np.random.default_rng(seed)
    kind = choice(rng, FITS)
    n_rows = int(rng.integers(120, 200))
    p, y = shared_error_library(kind.task, n_rows, int(rng.integers(2, 6)), seed)
    if rng.random() < 0.25:
        p[:, -1] = p[:, 0]
    settings = {
        "constraint": choice(rng, [None, "positive", "simplex"]),
        "space": kind.space,
        "penalty": choice(rng, [0, rng.exponential(3)]),
        "intercept": bool(rng.random() < 0.7),
        "sample_weight": choice(rng, [np.ones(n_rows), rng.integers(4, size=n_rows)]),
    }
    return kind, p.astype(choice(rng, [np.float32, np.float64])), y, settings


@pytest.mark.parametrize("batch", range(N_BATCHES))
def test_no_fit_misses_the_references_optimum(batch):
    wrong = []
    for seed in range(batch, N_PROBLEMS // 200, N_BATCHES):
        kind, p, y, settings = draw_fit(seed)
        expected = reference.fit_weights(p, y, kind.loss, quantiles=LEVELS, **settings).loss
        fitted = ensel.fit_weights(p, y, kind.metric, n_jobs=1 + seed % 2, **settings)
        if (found := loss_reached(kind, fitted, settings)) != pytest.approx(expected, rel=1e-6):
            wrong.append((seed, found, expected))
    assert wrong == []


@pytest.mark.parametrize("seed", [61, 579, 1008, 1220])
def test_the_reference_stays_on_the_simplex_where_its_hessian_is_singular(seed):
    kind, p, y, settings = draw_fit(seed)
    assert (settings["constraint"], settings["penalty"]) == ("simplex", 0)
    weights = reference.fit_weights(p, y, kind.loss, quantiles=LEVELS, **settings).weights
    assert weights.sum() == pytest.approx(1, abs=1e-12)
