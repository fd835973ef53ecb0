import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from ensel.calibration import Temperature


@pytest.mark.parametrize("n_classes", [2, 3, 11])
@pytest.mark.parametrize("scale", [1e-3, 1, 500])
def test_the_temperature_minimises_the_log_loss(n_classes, scale):
    rng = np.random.default_rng(n_classes)
    z, weights = rng.normal(size=(9000, n_classes)), rng.integers(0, 4, 9000)
    y = (z + rng.gumbel(size=z.shape)).argmax(axis=1)
    z *= scale

    def loss(log_t):
        return -weights @ log_softmax(z / np.exp(log_t), axis=1)[np.arange(len(y)), y]

    best = minimize_scalar(loss, bounds=(-10, 10), options={"xatol": 1e-8})
    model = Temperature(from_logits=True).fit(z, y, weights)
    assert model.temperature_ == pytest.approx(np.exp(best.x), rel=1e-5)
    assert_allclose(model.predict(z), softmax(z / model.temperature_, axis=1), rtol=1e-12)


def test_probabilities_logits_and_one_column_agree():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(200, 2))
    y, p = (z + rng.gumbel(size=z.shape)).argmax(axis=1), softmax(z, axis=1)
    expected = Temperature(True).fit(z, y).predict(z)
    assert_allclose(Temperature().fit(p, y).predict(p), expected)
    assert_allclose(Temperature().fit(p[:, 1], y).predict(p[:, 1]), expected[:, 1])
    assert_allclose(Temperature(True).fit(np.diff(z), y).predict(np.diff(z)), expected[:, 1])


def test_a_model_worse_than_chance_becomes_nearly_uniform():
    p = [[0.9, 0.1], [0.1, 0.9]]
    model = Temperature().fit(p, [1, 0])
    assert 0 < model.temperature_ <= 1e6
    assert_allclose(model.predict(p), 0.5, atol=1e-5)


def test_separable_and_uninformative_rows_stay_finite():
    assert_allclose(Temperature().fit([0.4, 0.6], [0, 1]).predict([0.4, 0.6]), [0, 1], atol=1e-9)
    assert Temperature().fit([0.5, 0.5], [0, 1]).temperature_ == 1
    z = [[-1e308, 1e308], [1e308, -1e308]]
    assert Temperature(True).fit(z, [1, 0]).predict(z).tolist() == [[0, 1], [1, 0]]


def test_logits_must_be_declared():
    with pytest.raises(ValueError, match=r"holds -2 at row 0, .* set from_logits=True"):
        Temperature().fit([[-2, 1], [0, 1]], [0, 1])
