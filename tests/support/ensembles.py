"""An ensemble that holds every kind of calibrator, in every place."""

import hashlib
import json

import numpy as np

import ensel
from ensel._core import ensemble as native
from ensel.calibration import Isotonic, calibrate_models

NAMES = ["tree", 7, ("net", 0.5), "svm"]
METHODS = ["platt", Isotonic(interpolation="step"), "beta", "temperature", "venn_abers"]


def rows(n_columns=None, seed=0, n_rows=60):
    """Four models' probabilities, with no class axis if ``n_columns`` is None, and the labels."""
    rng = np.random.default_rng(seed)
    n_classes = max(n_columns or 2, 2)
    y = rng.integers(0, n_classes, n_rows)
    p = rng.random((n_rows, 4, n_classes)) + 0.2 * np.eye(n_classes)[y][:, None]
    p /= p.sum(axis=2, keepdims=True)
    return (p[:, :, -n_columns:] if n_columns else p[:, :, 1]), y


def counts_of(part):
    return np.roll([1, 0, 2.5, 1 / 3], part)


def every_calibrator(n_columns=None, n_rows=60):
    p, y = rows(n_columns, n_rows=n_rows)
    parts = [
        native.Part(
            counts_of(index),
            calibrated(p, y, method)._models.subset(np.flatnonzero(counts_of(index))),
            output_of(p, y, index - 1)._models,
        )
        for index, method in enumerate(METHODS)
    ]
    plain = ensel.select(p, np.array(["no", "yes", "yet"])[y], "log_loss", names=NAMES)
    formula = native.Formula(
        4,
        n_columns or 1,
        len(plain.classes),
        [*parts, native.Part(counts_of(0))],
        output_of(p, y, 0)._models,
    )
    return ensel.Ensemble(native.Ensemble(formula), plain._origin)


def output_of(p, y, method):
    """A calibration of one model, to stand for that of a blend."""
    return calibrated([p[:, 0]], y, METHODS[method])


def calibrated(p, y, method):
    return calibrate_models(p, y, method, classes=np.unique(y))


def checksum_of(contents):
    """As docs/reference/saved-ensembles.md defines it."""
    canonical = json.dumps(contents, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
