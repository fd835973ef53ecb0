"""Every function that takes ``random_state`` takes the same forms of it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge

import ensel

_rng = np.random.default_rng(0)
Y = _rng.normal(size=40)
P = Y[:, None] + _rng.normal(size=(40, 8))

CALLS = {
    "select": lambda **seed: ensel.select(P, Y, "rmse", steps=5, bags=3, **seed).weights,
    "auto_select": lambda **seed: ensel.auto_select(P, Y, "rmse", **seed).weights,
    "cross_validate": lambda **seed: ensel.cross_validate(P, Y, "rmse", steps=3, **seed).scores,
    "combine": lambda **seed: ensel.combine.advisor_perceptron(P, Y, "rmse", **seed).predict(P),
    "compress": lambda **seed: ensel.compress.munge(P, 10, **seed),
    "library": lambda **seed: ensel.library.build(
        P, Y, preset=None, estimators=[Ridge()], **seed
    ).predictions["ridge"],
    "sklearn": lambda **seed: (
        ensel.sklearn.EnsembleSelectionRegressor([Ridge()], **seed).fit(P, Y).predict(P)
    ),
    "bundling": lambda **seed: ensel.bundling.CrumplingRegressor(**seed).fit(P, Y).predict(P + 1),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@each_call
@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_gives_the_seed_and_moves_on(call, make):
    generator = make(1)
    first = call(random_state=generator)
    assert_array_equal(call(random_state=make(1)), first)
    assert not np.array_equal(call(random_state=generator), first)


@each_call
def test_none_draws_from_numpys_global_state(call, monkeypatch):
    monkeypatch.setattr(np.random, "randint", lambda _: 7)
    assert_array_equal(call(random_state=None), call(random_state=7))


@each_call
@pytest.mark.parametrize("bad", ["0", 1.5, True, -1, 2**32])
def test_anything_else_is_refused_by_name(call, bad):
    with pytest.raises((TypeError, ValueError), match="random_state must be"):
        call(random_state=bad)


def test_a_drawn_seed_is_saved_as_a_number(tmp_path):
    ensemble = ensel.select(P, Y, "rmse", bags=3, random_state=np.random.default_rng(1))
    ensemble.save(tmp_path / "ensemble.json")
    assert_array_equal(ensel.load(tmp_path / "ensemble.json").weights, ensemble.weights)
