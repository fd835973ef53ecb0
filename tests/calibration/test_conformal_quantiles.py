import numpy as np
import pytest

import ensel

LEVELS = [0.1, 0.5, 0.9]


def narrow_bands(n_rows, seed):
    random = np.random.default_rng(seed)
    center = random.normal(0, 3, n_rows)
    guesses = center[:, None, None] + random.normal(0, 0.2, (n_rows, 4, 1))
    return guesses + np.array([-0.3, 0, 0.3]), center + random.normal(size=n_rows)


@pytest.mark.parametrize("call", [ensel.select, ensel.blend])
def test_a_narrow_band_comes_to_cover_its_share_of_new_rows(call, tmp_path):
    p, y = narrow_bands(300, 0)
    ensemble = call(
        p, 0.1 * y + 0.9 * p[:, :, 1].mean(axis=1), ensel.Metric("pinball", quantiles=LEVELS)
    )
    ensemble.recalibrate(*narrow_bands(3000, 1)).save(tmp_path / "e.json")
    new, new_y = narrow_bands(10_000, 2)

    def coverage(bands):
        return np.mean((bands[:, 0] <= new_y) & (new_y <= bands[:, 2]))

    assert coverage(ensemble.predict(new)) < 0.4
    assert coverage(ensel.load(tmp_path / "e.json").predict(new)) == pytest.approx(0.8, abs=0.025)


def test_each_shift_is_the_residual_of_the_conformal_rank():
    metric = ensel.Metric("pinball", quantiles=[0.9, 0.1, 0.5])
    zeros, y = np.zeros((24, 1, 3)), np.arange(1.0, 25)
    ensemble = ensel.select(zeros, y, metric)
    shifted = ensemble.recalibrate(zeros, y, "conformal")
    np.testing.assert_array_equal(shifted.predict(zeros[:1]), [[23, 2, 13]])
    np.testing.assert_array_equal(shifted.predict([[[0, 100, 0]]]), [[102, 13, 23]])
    np.testing.assert_array_equal(shifted.recalibrate(zeros, y).predict(zeros[:1]), [[23, 2, 13]])

    counts = np.arange(24) % 3
    repeated = ensemble.recalibrate(zeros.repeat(counts, axis=0), y.repeat(counts)).predict(zeros)
    np.testing.assert_array_equal(
        ensemble.recalibrate(zeros, y, sample_weight=counts).predict(zeros), repeated
    )
    light = ensemble.recalibrate(zeros, y, sample_weight=np.full(24, 1 / 24))
    np.testing.assert_array_equal(light.predict(zeros[:1]), [[23, 2, 13]])


def test_a_method_that_does_not_suit_names_one_that_does():
    p, y = narrow_bands(30, 0)
    with pytest.raises(ValueError, match="conformal"):
        ensel.select(p, y, ensel.Metric("pinball", quantiles=LEVELS)).recalibrate(p, y, "isotonic")
    with pytest.raises(ValueError, match="isotonic"):
        ensel.select(p[..., 0], y, "rmse").recalibrate(p[..., 0], y)
