"""Central intervals of mixtures of Student's t distributions."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize.elementwise import find_root
from scipy.special import stdtr, stdtrit

from ensel._inputs.arguments import Floats


def mixture_interval(
    centres: Floats, scales: Floats, freedoms: Floats, weights: Floats, coverage: float
) -> Floats:
    """Return each row's lower and upper end. ``centres`` and ``scales`` are (rows, components)."""
    tail = (1 - coverage) / 2
    lower = _quantile(centres, scales, freedoms, weights, tail)
    return np.column_stack([lower, -_quantile(-centres, scales, freedoms, weights, tail)])


def _quantile(
    centres: Floats, scales: Floats, freedoms: Floats, weights: Floats, share: float
) -> Floats:
    def excess(x: Floats, rows: NDArray[np.intp]) -> Floats:
        below: Floats = stdtr(freedoms, (x[:, None] - centres[rows]) / scales[rows]) @ weights
        return below - share

    # The mixture's quantile lies among those of its components.
    own = centres + scales * stdtrit(freedoms, share)
    bracket = (own - scales).min(axis=1), (own + scales).max(axis=1)
    found = find_root(excess, bracket, args=(np.arange(len(own)),), tolerances={"fatol": 1e-12})
    # Components narrower than their centre's rounding leave nothing to search.
    quantiles: Floats = np.where(found.success, found.x, own @ weights)
    return quantiles
