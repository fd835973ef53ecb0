"""An ensemble that holds every kind of calibrator, in every place."""

import dataclasses

import numpy as np

import ensel
from ensel._ensemble.ensemble import Part
from ensel._inputs.problem import read_problem
from ensel.calibration import Isotonic
from ensel.calibration._fitting import fit_models, fit_output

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
    labels = np.array(["no", "yes", "yet"])[y]
    problem = read_problem(p, labels, "log_loss", None, None, NAMES, 1)
    parts = [
        Part(
            counts_of(index),
            fit_models(problem, method, 1).subset(np.flatnonzero(counts_of(index))),
            fit_output(p[:, 0], problem, METHODS[index - 1]),
        )
        for index, method in enumerate(METHODS)
    ]
    return dataclasses.replace(
        ensel.select(p, labels, "log_loss", names=NAMES),
        order=None,
        trajectory=None,
        _parts=(*parts, Part(counts_of(0))),
        _output=fit_output(p[:, 1], problem, "platt"),
        _settings={"bags": 20},
    )
