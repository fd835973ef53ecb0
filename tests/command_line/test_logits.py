"""Logits go through every command, and each model is judged by its probabilities."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

NOISE = {"a": 0.5, "b": 1.5}


@pytest.mark.parametrize("n_classes", [2, 4])
def test_logits_are_blended_compared_reported_and_scored(ensel_, n_classes):
    random = np.random.default_rng(0)
    truth = 2 * random.normal(size=(1600, n_classes))
    y = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
    logits = {
        name: truth + noise * random.normal(size=truth.shape) for name, noise in NOISE.items()
    }
    for part, rows in {"val": np.s_[:800], "test": np.s_[800:]}.items():
        np.save(f"y_{part}.npy", y[rows])
        for name, values in logits.items():
            saved = values if n_classes > 2 else values[:, 1] - values[:, 0]
            np.save(f"{part}_{name}.npy", saved[rows])

    fitted = ensel_(
        "blend val_a.npy val_b.npy --labels y_val.npy --metric log_loss --json -o e.json",
        *["--report", "report.html"] * (n_classes == 4),
    )
    as_softmax = log_loss(y[:800], softmax(logits["a"][:800], axis=1))
    assert fitted["contributions"]["a"]["score"] == pytest.approx(as_softmax, rel=0.05)
    best = fitted["cross_validation"]["best_single_model"]["pooled"]
    assert best == pytest.approx(fitted["contributions"]["a"]["score"])
    assert Path("report.html").exists() == (n_classes == 4)

    scored = ensel_(
        "score test_a.npy test_b.npy --labels y_test.npy --metric log_loss --ensemble e.json --json"
    )
    as_softmax = log_loss(y[800:], softmax(logits["a"][800:], axis=1))
    assert scored["models"]["a"]["log_loss"] == pytest.approx(as_softmax, rel=0.05)


@pytest.mark.parametrize(
    "files", ["val_a.npy val_b.npy", "val_a.npy val_b.npy --classes 0,1", "val_a.npy --classes 0,1"]
)
def test_two_logits_that_rise_together_are_one_model(ensel_, files):
    random = np.random.default_rng(0)
    odds = 2 * random.normal(size=400)
    y = odds + random.logistic(size=400) > 0
    np.save("y.npy", y.astype(int))
    for name, noise in NOISE.items():
        own = odds + noise * random.normal(size=400)
        pair = 5 * random.normal(size=(400, 1)) + np.outer(own, [0, 1])
        np.save(f"val_{name}.npy", pair)
        np.save(f"test_{name}.npy", pair[:3])
        np.save(f"lead_{name}.npy", own)
    models = [f"{name}=lead_{name}.npy" for name in NOISE if f"_{name}." in files]
    flags = "--labels y.npy --metric log_loss --cv 0 --json"
    expected = ensel_(f"blend {flags}", *models)
    fitted = ensel_(f"blend {files} {flags} -o e.json")
    assert fitted["members"] == pytest.approx(expected["members"])
    assert ensel_("predict e.json test_a.npy test_b.npy -o out.csv --json")["rows"] == 3
