"""Metrics that sort the rows agree with the reference at sizes that reach each way of sorting."""

import numpy as np
import pytest

import ensel
from ensel import reference

PROBABILITIES = {
    "distinct": lambda p: p,
    "tenths": lambda p: np.round(p, 1),
    "constant": lambda p: np.full_like(p, 0.25),
    "neighbours": lambda p: 0.5 + np.round(p * 20) * 2.0**-53,
    "tiny": lambda p: p * 1e-200,
    "subnormal": lambda p: np.round(p * 50) * 5e-324,
}
WEIGHTS = {
    "unweighted": lambda rng, n: None,
    "bootstrap": lambda rng, n: rng.poisson(1, n),
    "heavy": lambda rng, n: rng.integers(3, 12, n),
}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("kind", PROBABILITIES)
@pytest.mark.parametrize("n_rows", [30, 129, 1100, 2500, 70_001])
@pytest.mark.parametrize("metric", ["calibration_error", "roc_auc"])
def test_score_matches_the_reference(metric, n_rows, kind, weights):
    rng = np.random.default_rng(0)
    p = rng.random(n_rows)
    y = (rng.random(n_rows) < p).astype(int)
    p, w = PROBABILITIES[kind](p), WEIGHTS[weights](rng, n_rows)
    found = getattr(ensel.metrics, metric)(y, p, sample_weight=w)
    assert found == pytest.approx(reference.score(y, p, metric, sample_weight=w), rel=1e-9)


def test_a_perfect_model_has_no_calibration_error():
    y = np.arange(500) % 2
    assert ensel.metrics.calibration_error(y, y.astype(float)) == 0


SCORES = {
    "even": lambda x: x,
    "crowded at both ends": lambda x: 1 / (1 + np.exp(-15 * x)),
    "runs of ties": lambda x: np.round(x, 2),
    "ties among distinct scores": lambda x: np.where(x > 1, 1 + 1e-12 * np.round(x, 1), x),
    "outliers": lambda x: np.where(np.abs(x) > 2, x * 1e299, x * 1e-299),
}


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("share_positive", [0.001, 0.3, 0.5, 0.9])
def test_pairs_counted_in_buckets_are_those_that_a_sort_finds(share_positive, kind):
    rng = np.random.default_rng(1)
    y = rng.random(20_000) < share_positive
    scores = SCORES[kind](y + rng.standard_normal(len(y)))
    by_sorting = ensel.metrics.roc_auc(y, scores, sample_weight=np.full(len(y), 2))
    assert ensel.metrics.roc_auc(y, scores) == by_sorting
