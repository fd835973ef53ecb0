"""The paths that only a library too large for the cache takes, against scoring every candidate."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensel
from support.fresh_python import run_python
from support.oracle import assert_identical

GRAM_SHAPE = (100_003, 42)  # Squared error goes without a working copy from 2**22 values on.
ANCHOR_SHAPE = (60_013, 81)  # Log loss takes its bound of second order: many values, few models.


@functools.cache
def library(shape):
    """Return probabilities and labels. Some models are near twins, overconfident or hard votes."""
    rng = np.random.default_rng(0)
    truth = rng.normal(-1, 2, (shape[0], 1)).astype(np.float32)
    y = rng.random(shape[0]) < 1 / (1 + np.exp(-truth[:, 0]))
    logits = rng.random(shape, np.float32) - np.float32(0.5)
    logits *= rng.uniform(2, 6, shape[1])
    logits += truth
    logits[:, ::7] *= 3
    p = 1 / (1 + np.exp(-logits))
    p[:, 5::20] = p[:, 5::20] > 0.5
    p[:, 3::10] = p[:, 2:-1:10] * np.float32(1 - 1e-6)
    return p, y.astype(int)


def weights_for(n_rows):
    return np.random.default_rng(1).integers(0, 4, n_rows) / 3


def assert_best_at_every_step(predictions, y, metric, steps, **arguments):
    found = ensel.select(predictions, y, metric, steps=steps, **arguments)
    selector = ensel.Selector(predictions, y, metric, **arguments)
    best = np.argmax if metric == "r2" else np.argmin
    for pick, score in zip(found.order, found.trajectory, strict=True):
        scores = selector.scores()
        assert score == scores[pick]
        assert_allclose(score, scores[best(scores)], rtol=1e-12)
        selector.add(pick)
    return found


@pytest.mark.parametrize("metric", ["rmse", "brier", "r2"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_whole_gram_matrix_gives_the_best_picks(metric, is_weighted):
    p, y = library(GRAM_SHAPE)
    weights = weights_for(len(y)) if is_weighted else None
    assert_best_at_every_step(p, y, metric, 20, sample_weight=weights)


def test_the_whole_gram_matrix_keeps_the_digits_of_large_doubles():
    p, y = library(GRAM_SHAPE)
    assert_best_at_every_step(p.astype(float) + 1e9, y + 1e9, "rmse", 10)


def test_the_whole_gram_matrix_gives_what_a_working_copy_does_in_every_layout():
    p, y = library(GRAM_SHAPE)
    expected = ensel.select(p, y, "rmse", steps=40, max_models=p.shape[1], patience=40)
    padded = np.zeros((len(p), 50), np.float32)
    padded[:, 3:45] = p
    backwards = p[::-1].copy()[::-1]
    for given in (p, np.asfortranarray(p), p.astype(float), padded[:, 3:45], backwards, list(p.T)):
        for n_jobs in (1, 3):
            found = ensel.select(given, y, "rmse", steps=40, n_jobs=n_jobs)
            assert_identical(found, expected)
            assert found.score == expected.score


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_pass_for_the_gram_matrix_checks_every_value(dtype):
    p, y = library(GRAM_SHAPE)
    p = p.astype(dtype)
    p[-1, -1] = np.nan
    with pytest.raises(ValueError, match="model 41 holds NaN at row 100002"):
        ensel.select(p, y, "rmse")
    with pytest.warns(UserWarning, match="41"):
        found = ensel.select(p, y, "rmse", steps=5, on_invalid="drop")
    assert_array_equal(found.order, ensel.select(p[:, :-1], y, "rmse", steps=5).order)


@pytest.mark.parametrize(
    ("dtype", "eps", "is_weighted"),
    [(np.float32, 1e-15, False), (np.float32, 0.02, False), (np.float64, 1e-15, True)],
)
def test_the_second_order_bound_on_log_loss_gives_the_best_picks(dtype, eps, is_weighted):
    p, y = library(ANCHOR_SHAPE)
    weights = weights_for(len(y)) if is_weighted else None
    metric = ensel.Metric("log_loss", eps=eps)
    assert_best_at_every_step(p.astype(dtype, order="F"), y, metric, 20, sample_weight=weights)


def test_the_second_order_bound_follows_a_selector_that_changes():
    p, y = library(ANCHOR_SHAPE)
    selector = ensel.Selector(p[:, :-1], y, "log_loss")
    for step in range(14):
        if step == 5:
            selector.extend(p[:, -1:])
            selector.add(p.shape[1] - 1)
        if step == 9:
            selector.remove(p.shape[1] - 1)
        scores = selector.scores()
        pick = selector.best()[0]
        assert scores[pick] == pytest.approx(scores.min(), rel=1e-12)
        selector.add(pick)


@pytest.mark.slow
def test_large_libraries_give_the_same_bits_at_the_baseline_simd_level():
    code = f"""
        import runpy, ensel
        test = runpy.run_path({__file__!r})
        for shape, metric in [("GRAM_SHAPE", "rmse"), ("ANCHOR_SHAPE", "log_loss")]:
            found = ensel.select(*test["library"](test[shape]), metric)
            print(found.order.tolist(), found.trajectory.tolist())
    """
    assert run_python(code, ENSEL_SIMD="baseline") == run_python(code)
