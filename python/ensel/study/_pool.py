"""Training a library, for its predictions of the rows that it was not trained on."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ensel._output.progress import Progress
from ensel.library._build import train
from ensel.library._inputs import read_data, read_recipes
from ensel.library._recipes import Recipe
from ensel.library._schema import Schema
from ensel.study._tasks import Labels

Probabilities = NDArray[np.float32]


class Pool(NamedTuple):
    """The rows from which the experiments draw their selection, calibration and test sets."""

    predictions: Probabilities  # Models by rows, of the positive class.
    y: Labels
    families: list[str]


def train_pool(
    X: Any, y: Labels, n_train: int, models: str | list[Recipe], seed: int, folder: Path
) -> Pool:
    """Train on the first rows whatever the folder does not hold yet, and predict the others.

    ``models`` is a preset's name, or recipes.
    """
    split = np.arange(n_train), np.arange(n_train, len(y))
    data = read_data(X, y, None, [split], None, seed)
    recipes = (
        read_recipes(models, None, data, is_sized=False) if isinstance(models, str) else models
    )
    # The study's library has only its ten published families.
    recipes = [recipe for recipe in recipes if not recipe.name.startswith("bundling/")]
    built = train(
        data, Schema.of(X), recipes, folder, n_jobs=None, progress=Progress(sys.stderr.isatty())
    )
    return Pool(np.stack(list(built.predictions.values())), y[n_train:], built.families)
