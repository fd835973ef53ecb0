"""Each row's nearest neighbour among mixed columns."""

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.neighbors import NearestNeighbors

from ensel._tables import Positions
from ensel.compress._coding import Coding

_MOST_DENSE_LEVELS = 512
_WORKING_MEGABYTES = 32


def nearest_neighbours(table: Coding) -> Positions:
    """Return the nearest other row, by Euclidean distance on numbers and Hamming on categories.

    Numbers are scaled to run from 0 to 1. A missing one stands at its column's mean, and a
    further 1 from any that is present.
    """
    numbers = table.scaled_numbers()
    missing = np.isnan(numbers)
    filled = np.where(missing, np.nanmean(numbers, axis=0), numbers)
    # Unequal categories differ in two indicators, which must add 1 to the squared distance.
    levels = table.indicators()[0] * np.sqrt(0.5)
    parts = [filled, missing[:, missing.any(axis=0)]]
    if levels.shape[1] <= _MOST_DENSE_LEVELS:
        points = np.hstack([*parts, levels.toarray()])
    else:
        points = sparse.hstack([*map(sparse.csr_matrix, parts), levels], format="csr")
    with config_context(working_memory=_WORKING_MEGABYTES):
        nearest = NearestNeighbors(n_neighbors=1).fit(points).kneighbors(return_distance=False)
    return np.asarray(nearest[:, 0])
