"""Seeded problems in the form that AutoGluon and TabArena give to their ensemble selection."""

import numpy as np
from scipy.special import expit, softmax

QUANTILES = [0.1, 0.5, 0.9]
N_CLASSES = 4


def host_problem(problem_type, seed, n_rows=60, n_models=7, decimals=None):
    """Return float64 models, labels and weights. Two models are a copy and a near copy."""
    rng = np.random.default_rng(seed)
    shape = (n_rows, N_CLASSES) if problem_type == "multiclass" else (n_rows,)
    truth = rng.normal(0, 1.5, shape)
    raw = truth + rng.normal(0, 1.5, (n_models, *shape))
    raw[-1] = raw[0]
    raw[-2] = raw[1] + rng.normal(0, 3e-6, shape)
    if problem_type == "binary":
        y, models = (rng.random(n_rows) < expit(truth)).astype(int), expit(raw)
        y[:2] = 0, 1
    elif problem_type == "multiclass":
        y, models = np.argmax(truth + rng.gumbel(size=shape), axis=1), softmax(raw, axis=2)
        y[:N_CLASSES] = range(N_CLASSES)
    else:
        # The host does not round the errors of the smallest scale.
        scale = (1, 1e-5, 1e-2, 1e4)[seed % 4] if decimals is None else 1
        y, models = scale * (truth + rng.normal(0, 0.5, n_rows)), scale * raw
        if problem_type == "quantile":
            models = models[..., None] + scale * np.array([-1, 0, 1])
    if decimals is not None:
        models = models.round(decimals)
        if problem_type == "multiclass":
            models[models.sum(axis=2) == 0] = 1
            models /= models.sum(axis=2, keepdims=True)
    weights = rng.uniform(0.2, 3, n_rows) if seed % 2 else rng.integers(1, 4, n_rows)
    return list(models), y, weights
