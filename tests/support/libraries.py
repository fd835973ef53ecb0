"""Made-up libraries whose models are good, and share part of their error, as real ones do."""

import numpy as np
from scipy.special import expit, softmax


def shared_error_library(task, n_rows=2000, n_models=6, seed=0, n_classes=3):
    """Return predictions and targets. Each model holds a different amount of the shared error."""
    rng = np.random.default_rng(seed)
    n_columns = {"multiclass": n_classes, "many_values": 3, "many_labels": 3}.get(task, 1)
    truth = rng.normal(0, 2, (n_rows, 1, n_columns))
    shared = rng.normal(size=truth.shape) * np.linspace(0.5, 1.5, n_models)[:, None]
    scores = truth + shared + 0.3 * rng.normal(size=(n_rows, n_models, n_columns))
    truth = truth[:, 0]
    if task == "multiclass":
        return softmax(scores, axis=2), (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)
    if task in ("binary", "margins", "many_labels"):
        p = scores if task == "margins" else expit(scores)
        y = (rng.random(truth.shape) < expit(truth)).astype(int)
    else:
        p, y = scores + 20, truth + 20 + 0.5 * rng.normal(size=truth.shape)
    if task == "quantiles":
        return p + np.array([-0.5, 0, 0.5]), y[:, 0]
    return (p, y) if n_columns > 1 else (p[:, :, 0], y[:, 0])
