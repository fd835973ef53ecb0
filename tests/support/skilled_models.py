"""Small libraries of skilled models, for each task."""

import numpy as np

METRICS = {"binary": "log_loss", "multiclass": "log_loss", "regression": "rmse"}


def make_library(task, n_rows=120, n_models=5, seed=0):
    """Return predictions and y."""
    random = np.random.default_rng(seed)
    if task == "regression":
        y = random.normal(5, 2, n_rows)
        return y[:, None] + random.normal(size=(n_rows, n_models)), y
    n_classes = 2 if task == "binary" else 3
    y = random.permutation(n_rows) % n_classes
    odds = np.exp(np.eye(n_classes)[y][:, None] + random.normal(size=(n_rows, n_models, n_classes)))
    probabilities = odds / odds.sum(axis=2, keepdims=True)
    return (probabilities[..., 1] if task == "binary" else probabilities), y
