"""The screen for mae and pinball agrees with scoring every model."""

import numpy as np
import pytest

import ensel

# Each takes the targets, shaped to broadcast, and the models' errors; and returns y, predictions.
VALUES = {
    "float64": lambda y, e: (y, y + e),
    "float32": lambda y, e: (y, (y + e).astype(np.float32)),
    "offset": lambda y, e: (y + 1e9, y + e + 1e9),
    "offset_float32": lambda y, e: (y + 1e5, (y + e + 1e5).astype(np.float32)),
    "alike_in_float32": lambda y, e: (y, y + e[:, :1] + 3e-8 * e),
    "whole_numbers": lambda y, e: (np.round(y), np.round(y + e).astype(np.int8)),
    "identical": lambda y, e: (y, y + e[:, :1] + 0 * e),
    "beyond_float32": lambda y, e: (y * 1e60, (y + e) * 1e60),
    "sums_beyond_float32": lambda y, e: (y * 2e37, ((y + e) * 2e37).astype(np.float32)),
    "below_float32": lambda y, e: (y * 1e-44, (y + e) * 1e-44),
    "outliers": lambda y, e: (y, y + np.where(e > 3, 1e45, e)),
}
WEIGHTS = {
    "unweighted": lambda rng, n: None,
    "fractional": lambda rng, n: rng.lognormal(0, 2, n),
    "bootstrap": lambda rng, n: rng.poisson(1, n),
}


def assert_screen_agrees(kind, quantiles, weights, n_rows, n_models, steps):
    rng = np.random.default_rng(0)
    columns = (len(quantiles),) if quantiles else ()
    y = rng.normal(size=(n_rows, 1, *(1 for _ in columns)))
    errors = rng.normal(size=(n_rows, n_models, *columns)) + rng.normal(size=y.shape) / 2
    y, predictions = VALUES[kind](y, errors)
    metric = ensel.Metric("pinball", quantiles=quantiles) if quantiles else "mae"
    selector = ensel.Selector(
        predictions, y.ravel(), metric, sample_weight=WEIGHTS[weights](rng, n_rows)
    )
    scale = selector.scores().min()
    for step in range(steps):
        scores = selector.scores()
        gaps = scores - scores.min()
        for within in (0, np.median(gaps)):
            expected = (gaps <= within) | (gaps <= 1e-12 * np.maximum(scores, scale))
            assert set(selector.best(within=within)) == set(np.flatnonzero(expected))
        pick = selector.best()[0]
        selector.add(pick)
        if step == 20:
            selector.remove(pick)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("quantiles", [None, [0.9], [0, 0.3, 1]], ids=str)
def test_every_step(quantiles, kind, weights):
    assert_screen_agrees(kind, quantiles, weights, n_rows=203, n_models=37, steps=60)


@pytest.mark.parametrize("quantiles", [None, [0.1, 0.5, 0.8]], ids=str)
def test_rows_that_fill_several_blocks(quantiles):
    assert_screen_agrees("float32", quantiles, "fractional", n_rows=50_001, n_models=9, steps=30)
