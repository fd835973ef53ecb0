"""Made-up predictions that behave like a trained library's.

Every model sees the true log-odds through two errors: one that its family shares, and one of its
own. Models differ in the size of both, and each is over- or under-confident and biased.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

N_FAMILIES = 6

Floats = NDArray[np.float32]
Labels = NDArray[np.int64]


def sigmoid(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))


def _model_logits(truth: Floats, n_models: int, rng: np.random.Generator) -> Iterator[Floats]:
    n_rows, *classes = truth.shape
    family_errors = rng.standard_normal((N_FAMILIES, *truth.shape), dtype=np.float32)
    # Shifted windows on one pool are independent row by row, and far cheaper than fresh draws.
    pool = rng.standard_normal((n_rows + n_models, *classes), dtype=np.float32)
    for model in range(n_models):
        logits = family_errors[rng.integers(N_FAMILIES)] * rng.uniform(0.5, 1.2)
        logits += pool[model : model + n_rows] * rng.lognormal(-0.5, 0.7)
        logits += truth
        logits *= rng.lognormal(-0.2, 0.4)
        logits += rng.normal(0, 0.3, classes).astype(np.float32)
        yield logits


def binary_models(n_rows: int, n_models: int) -> tuple[Iterator[Floats], Labels]:
    """Each model's probabilities in turn, and labels of which about a quarter are positive."""
    rng = np.random.default_rng(0)
    truth = rng.normal(-2.0, 2.5, n_rows).astype(np.float32)
    y = (rng.random(n_rows) < sigmoid(truth)).astype(np.int64)
    return map(sigmoid, _model_logits(truth, n_models, rng)), y


def binary(n_rows: int, n_models: int) -> tuple[Floats, Labels]:
    """Probabilities of shape (rows, models), and labels."""
    models, y = binary_models(n_rows, n_models)
    return np.ascontiguousarray(np.array(list(models)).T), y


def multiclass(n_rows: int, n_models: int, n_classes: int) -> tuple[Floats, Labels]:
    """Probabilities of shape (rows, models, classes), and labels."""
    rng = np.random.default_rng(0)
    truth = rng.normal(0.0, 4.0, (n_rows, n_classes)).astype(np.float32)
    y = np.argmax(truth + rng.gumbel(size=truth.shape), axis=1)
    logits = np.stack(list(_model_logits(truth, n_models, rng)), axis=1)
    odds = np.exp(logits - logits.max(axis=2, keepdims=True))
    return odds / odds.sum(axis=2, keepdims=True), y


def one_model(n_rows: int) -> tuple[NDArray[np.float64], Labels]:
    """Unsorted, distinct, over-confident probabilities, and labels."""
    rng = np.random.default_rng(0)
    truth = rng.normal(-2.0, 2.5, n_rows)
    y = (rng.random(n_rows) < sigmoid(truth)).astype(np.int64)
    return sigmoid(1.3 * (truth + rng.standard_normal(n_rows))), y


def sample_weights(n_rows: int, whole: bool = False) -> NDArray[np.float64]:
    rng = np.random.default_rng(1)
    return rng.integers(1, 4, n_rows).astype(np.float64) if whole else rng.uniform(0.5, 3, n_rows)
