"""The screens for the confusion metrics, lift and break_even agree with scoring every model."""

import numpy as np
import pytest

import ensel

CONFUSION = ["accuracy", "balanced_accuracy", "f1", "mcc", "quadratic_kappa"]
WEIGHTS = {
    "unweighted": lambda rng, n: None,
    "fractional": lambda rng, n: rng.lognormal(0, 2, n),
    "bootstrap": lambda rng, n: rng.poisson(1, n),
}


def informative(rng, y, n_models):
    shared = 1.5 * y[:, None] - 0.75 + rng.normal(size=(len(y), 1))
    return 1 / (1 + np.exp(-shared - rng.normal(size=(len(y), n_models))))


PROBABILITIES = {
    "float64": lambda p, rng: p,
    "float32": lambda p, rng: p.astype(np.float32),
    "quarters": lambda p, rng: (np.round(p * 4) / 4).astype(np.float32),
    "tenths": lambda p, rng: np.round(p, 1),
    "alike_in_float32": lambda p, rng: 0.5 + (p - 0.5) * 1e-11,
    "last_digits": lambda p, rng: 0.5 + np.round(p * 8 - 4) * 2.0**-53,
    "identical": lambda p, rng: np.repeat(p[:, :1], p.shape[1], axis=1),
    "constant": lambda p, rng: np.full_like(p, 0.5),
    "noise": lambda p, rng: rng.random(p.shape),
}
SCORES = PROBABILITIES | {
    "offset": lambda p, rng: 1e12 + p,
    "beyond_float32": lambda p, rng: (p - 0.5) * 1e60,
    "below_float32": lambda p, rng: (p - 0.5) * 1e-60,
    "outliers": lambda p, rng: p + rng.standard_cauchy(p.shape) ** 3 * 1e-3,
}


def assert_screen_agrees(predictions, y, metric, weights, steps=30):
    selector = ensel.Selector(predictions, y, metric, sample_weight=weights)
    for step in range(steps):
        scores = selector.scores()
        gaps = scores.max() - scores
        for within in (1e-9, 0.0123456):
            assert set(selector.best(within=within)) == set(np.flatnonzero(gaps <= within))
        among = np.arange(step % 3, len(scores), 3)
        assert gaps[selector.best(among=among)[0]] <= gaps[among].min() + 1e-11
        pick = selector.best()[0]
        selector.add(pick)
        if step == 20:
            selector.remove(pick)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("kind", PROBABILITIES)
@pytest.mark.parametrize("metric", [*CONFUSION, ensel.Metric("f1", threshold=0.3)], ids=str)
def test_two_classes(metric, kind, weights):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=203)
    predictions = PROBABILITIES[kind](informative(rng, y, 37), rng)
    assert_screen_agrees(predictions, y, metric, WEIGHTS[weights](rng, len(y)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("kind", ["float64", "float32", "quarters", "last_digits", "identical"])
@pytest.mark.parametrize("metric", CONFUSION)
def test_several_classes(metric, kind, weights):
    rng = np.random.default_rng(1)
    y = rng.integers(4, size=150)
    p = np.stack([informative(rng, y == label, 19) for label in range(4)], axis=2)
    if kind == "quarters":
        predictions = rng.multinomial(4, p / p.sum(axis=2, keepdims=True)) / 4
    elif kind == "last_digits":
        predictions = PROBABILITIES[kind](p, rng) / 2
    else:
        predictions = PROBABILITIES[kind](p / p.sum(axis=2, keepdims=True), rng)
    assert_screen_agrees(predictions, y, metric, WEIGHTS[weights](rng, len(y)))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize(
    "metric",
    ["break_even", *(ensel.Metric("lift", fraction=share) for share in (0.001, 0.25, 1))],
    ids=str,
)
def test_top_rows(metric, kind, weights):
    rng = np.random.default_rng(2)
    y = rng.integers(2, size=203)
    predictions = SCORES[kind](informative(rng, y, 21), rng)
    assert_screen_agrees(predictions, y, metric, WEIGHTS[weights](rng, len(y)))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("metric", ["mcc", "lift"])
def test_rows_that_fill_several_blocks(metric, weights):
    rng = np.random.default_rng(3)
    y = rng.integers(2, size=70_001)
    predictions = informative(rng, y, 5)
    assert_screen_agrees(predictions, y, metric, WEIGHTS[weights](rng, len(y)), steps=6)


def test_open_rows_that_outgrow_their_cache():
    rng = np.random.default_rng(4)
    y = rng.integers(2, size=20_000)
    assert_screen_agrees(informative(rng, y, 9), y, "accuracy", None, steps=40)
