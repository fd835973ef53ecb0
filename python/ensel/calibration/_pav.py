"""Isotonic regression of a sequence that is already in order."""

import numpy as np
from numpy.typing import ArrayLike

from ensel._core import calibration as native
from ensel._inputs.arguments import (
    Floats,
    as_real_array,
    as_vector,
    as_weights,
    check_flag,
    check_same_index,
)


def pav(y: ArrayLike, sample_weight: ArrayLike | None = None, increasing: bool = True) -> Floats:
    """Return the monotone sequence nearest to ``y``, by pooling adjacent violators.

    Parameters
    ----------
    y : array-like of shape (samples,)
        Finite numbers, in the order along which the result is monotone.
    sample_weight : array-like of shape (samples,), optional
        Counts. A row of weight 0 is left out of the fit; it takes the value of the last
        weighted row before it, or else of the first one after it.
    increasing : bool, default True
        Whether the result rises or falls.

    Returns
    -------
    ndarray of shape (samples,)
        The sequence of least weighted squared error, in float64.

    Examples
    --------
    >>> pav([1, 3, 2, 4]).tolist()
    [1.0, 2.5, 2.5, 4.0]
    """
    increasing = check_flag("increasing", increasing)
    check_same_index(y=y, sample_weight=sample_weight)
    targets = np.require(as_vector("y", as_real_array("y", y)), np.float64, ["C", "A"])
    return native.pav(targets, as_weights(sample_weight, len(targets)), increasing, n_threads=0)
