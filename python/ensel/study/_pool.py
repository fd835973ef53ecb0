"""Training a library, for its predictions of the rows that it was not trained on."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ensel import library
from ensel.study._tasks import Labels

Probabilities = NDArray[np.float32]


class Pool(NamedTuple):
    """The rows from which the experiments draw their selection, calibration and test sets."""

    predictions: Probabilities  # Models by rows, of the positive class.
    y: Labels
    families: list[str]


def train_pool(X: Any, y: Labels, n_train: int, preset: str, seed: int, folder: Path) -> Pool:
    """Train on the first rows whatever the folder does not hold yet, and predict the others."""
    split = np.arange(n_train), np.arange(n_train, len(y))
    built = library.build(X, y, preset=preset, cv=[split], folder=folder, random_state=seed)
    return Pool(np.stack(list(built.predictions.values())), y[n_train:], built.families)
