"""The fast paths of the ranking metrics agree with `Selector.scores`, which uses none of them."""

import numpy as np
import pytest

import ensel

METRICS = {
    "roc_auc": "roc_auc",
    "average_precision": "average_precision",
    "expected_precision": ensel.Metric("average_precision", ties="expected"),
}
# On two threads, many models on few rows are compared pair by pair; the rest go to histograms.
SHAPES = {"wide": (120, 150), "tall": (5000, 8)}


def library(rng, n_rows, n_models):
    y = (rng.random(n_rows) < 0.3).astype(int)
    shared = y + rng.standard_normal(n_rows)
    logits = shared[:, None] + 0.3 * rng.standard_normal((n_rows, n_models))
    return 1 / (1 + np.exp(-logits)), y


def with_outliers(p, rng, size):
    return np.where(rng.random(p.shape) < 0.002, size * rng.standard_normal(p.shape), p)


SCORES = {
    "float32": lambda p, rng: p.astype(np.float32),
    "float64": lambda p, rng: p,
    "heavy ties": lambda p, rng: np.round(4 * p).astype(np.float32) / 4,
    "ties that rounding breaks": lambda p, rng: np.round(p, 1),
    "finer than float32": lambda p, rng: np.round(3 * p) / 3 + 1e-11 * p,
    "nearly identical": lambda p, rng: p[:, :1] + 1e-3 * p,
    "identical": lambda p, rng: np.repeat(p[:, :1], p.shape[1], axis=1),
    "constant": lambda p, rng: np.repeat(p[:1], len(p), axis=0),
    "large offset": lambda p, rng: p + 1e9,
    "offset that swallows digits": lambda p, rng: p - 1e14,
    "float32 offset": lambda p, rng: (p + 1e5).astype(np.float32),
    "an offset a model": lambda p, rng: p + 1e7 * rng.standard_normal(p.shape[1]),
    "many magnitudes": lambda p, rng: p**40,
    "tiny": lambda p, rng: p * 1e-42,
    "huge": lambda p, rng: (p - 0.5) * 1e39,
    "outliers": lambda p, rng: with_outliers(p, rng, 1e6).astype(np.float32),
    "outliers that cancel": lambda p, rng: (
        p + 1e7 * np.outer(rng.random(len(p)) < 0.1, rng.choice([-1, 1], p.shape[1]))
    ),
    "outliers beyond float32": lambda p, rng: with_outliers(p, rng, 1e60),
}
WEIGHTS = {
    "fractional": lambda n, rng: rng.uniform(0.1, 3, n),
    "bootstrap": lambda n, rng: rng.poisson(1, n),
    "skewed": lambda n, rng: rng.lognormal(0, 4, n),
    "tiny": lambda n, rng: rng.random(n) * 1e-150,
    "large counts": lambda n, rng: rng.integers(10**9, size=n),
}


def assert_finds_the_best(predictions, y, metric, steps=12, **options):
    selector = ensel.Selector(predictions, y, metric, n_jobs=2, **options)
    for step in range(steps):
        scores = selector.scores()
        gaps = scores.max() - scores
        for within in (0.0, np.median(gaps) + 1e-13):
            found = set(selector.best(within=within))
            assert set(np.flatnonzero(gaps <= max(within - 1e-14, 1e-14))) <= found
            assert found <= set(np.flatnonzero(gaps <= within + 1e-11))
        best = selector.best()[0]
        for _ in range(1 + step // 2):
            selector.add(best)
        if step == steps - 3:
            selector.remove(best)


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", METRICS)
def test_awkward_scores_do_not_hide_the_best(metric, shape, scores):
    rng = np.random.default_rng(0)
    p, y = library(rng, *SHAPES[shape])
    assert_finds_the_best(SCORES[scores](p, rng), y, METRICS[metric])


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("scores", ["float32", "heavy ties", "nearly identical"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_weights_do_not_hide_the_best(metric, shape, scores, weights):
    rng = np.random.default_rng(1)
    p, y = library(rng, *SHAPES[shape])
    sample_weight = WEIGHTS[weights](len(y), rng)
    assert_finds_the_best(SCORES[scores](p, rng), y, metric, sample_weight=sample_weight)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_multiclass_roc_auc_leaves_out_a_class_that_never_occurs(shape, weighted):
    rng = np.random.default_rng(2)
    n_rows, n_models = SHAPES[shape]
    y = rng.choice([0, 1, 3], n_rows)
    shared = np.eye(4)[y] + rng.standard_normal((n_rows, 4))
    odds = np.exp(shared[:, None] + 0.3 * rng.standard_normal((n_rows, n_models, 4)))
    sample_weight = rng.uniform(0.1, 3, n_rows) if weighted else None
    p = odds / odds.sum(axis=2, keepdims=True)
    assert_finds_the_best(p, y, "roc_auc", sample_weight=sample_weight)


@pytest.mark.parametrize("weights", [None, "fractional", "bootstrap"])
@pytest.mark.parametrize("n_mislabelled", [0, 2])
@pytest.mark.parametrize("decimals", [1, 9])
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_easy_data_keeps_every_tie_for_the_lead(metric, decimals, n_mislabelled, weights):
    rng = np.random.default_rng(5)
    y = np.arange(100) % 2
    p = np.round(y[:, None] + 0.5 * rng.standard_normal((100, 200)), decimals)
    y[:n_mislabelled] ^= 1
    sample_weight = weights and WEIGHTS[weights](len(y), rng)
    assert_finds_the_best(p, y, metric, sample_weight=sample_weight)


@pytest.mark.parametrize("scores", ["float32", "heavy ties"])
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_many_weighted_rows_may_crowd_into_one_bucket(metric, scores):
    rng = np.random.default_rng(6)
    p, y = library(rng, 200_000, 4)
    sample_weight = WEIGHTS["fractional"](len(y), rng)
    assert_finds_the_best(SCORES[scores](p, rng), y, metric, steps=2, sample_weight=sample_weight)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_candidates_far_apart_get_histograms_of_different_sizes(metric):
    rng = np.random.default_rng(8)
    p, y = library(rng, 4207, 30)
    p += np.geomspace(1e-4, 1, 30) * rng.standard_normal(p.shape)
    assert_finds_the_best(p, y, metric)


@pytest.mark.parametrize("n_positive", [1, 499])
@pytest.mark.parametrize("metric", METRICS)
def test_a_class_may_have_one_row(metric, n_positive):
    p, _ = library(np.random.default_rng(3), 500, 70)
    assert_finds_the_best(p, np.arange(500) < n_positive, METRICS[metric])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("scores", ["float32", "float64", "ties that rounding breaks", "constant"])
@pytest.mark.parametrize("shape", SHAPES)
def test_sar_finds_the_best(shape, scores, weighted):
    rng = np.random.default_rng(4)
    p, y = library(rng, *SHAPES[shape])
    sample_weight = rng.uniform(0.1, 3, len(y)) if weighted else None
    assert_finds_the_best(SCORES[scores](p, rng), y, "sar", sample_weight=sample_weight)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_sparse_sums_that_span_the_whole_range_do_not_overflow(metric, weighted):
    rng = np.random.default_rng(7)
    chance = rng.random(60)
    y = rng.random(60) < chance
    votes = rng.random((60, 300)) < chance[:, None]
    p = np.abs(votes - 0.05 * rng.random(votes.shape))
    sample_weight = rng.uniform(0.1, 3, 60) if weighted else None
    assert_finds_the_best(p, y, metric, steps=20, sample_weight=sample_weight)
