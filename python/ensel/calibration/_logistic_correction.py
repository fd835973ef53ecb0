"""Probabilities from the margins of boosting, with nothing to fit."""

import numpy as np
from numpy.typing import ArrayLike

from ensel._inputs.arguments import Floats, as_real_array


def logistic_correction(margin: ArrayLike) -> Floats:
    """Return ``1 / (1 + exp(-2 * margin))``, the probability that AdaBoost's margin estimates.

    Parameters
    ----------
    margin : array-like
        Finite numbers, of any shape: the sum over the rounds of ``ln((1 - e) / e) / 2`` times the
        vote, -1 or 1, where ``e`` is the round's weighted error. The sum must not be normalised,
        as that of scikit-learn's ``decision_function`` is.

    Returns
    -------
    ndarray of float64
        The probability of the positive class, in the same shape.

    Examples
    --------
    >>> logistic_correction([-1, 0, 1]).round(4).tolist()
    [0.1192, 0.5, 0.8808]
    """
    margins = as_real_array("margin", margin).astype(np.float64, copy=False)
    is_finite = np.atleast_1d(np.isfinite(margins))
    if not is_finite.all():
        row = np.argwhere(~is_finite)[0, 0]
        raise ValueError(f"margin holds NaN or inf at row {row}; drop or fill that row")
    with np.errstate(under="ignore"):
        odds = np.exp(-np.abs(margins)) ** 2  # Of the less likely class, so nothing overflows.
    probabilities: Floats = np.where(margins < 0, odds, 1) / (1 + odds)
    return probabilities
