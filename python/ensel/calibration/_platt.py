"""Calibration by a sigmoid of the scores."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ensel._arguments import Floats, check_flag, count_threads, warn
from ensel._core import calibration as native
from ensel._labels import encode_labels
from ensel.calibration._calibrator import Calibrator, as_float_vector, check_rows

_LIGHT_WEIGHT = 0.1


class Platt(Calibrator):
    """Platt scaling: the probability ``1 / (1 + exp(A * f + B))`` for a score ``f``.

    ``A`` and ``B`` minimise the cross-entropy to the targets ``(P + 1) / (P + 2)`` for the ``P``
    positive rows and ``1 / (N + 2)`` for the ``N`` negative ones.

    Parameters
    ----------
    logit : bool, default False
        Take the scores as probabilities ``p`` and let ``f = ln(p / (1 - p))``, so that a model
        that is already calibrated stays so. ``p`` and ``1 - p`` count as at least 1e-15.
    n_jobs : int, optional
        The most threads to use; by default, every usable CPU. No result depends on it.

    Attributes
    ----------
    a_, b_ : float
        ``A`` and ``B``. `predict` uses a centred form, which keeps more digits.
    classes_ : ndarray of shape (2,)
        The negative and the positive class.

    Examples
    --------
    >>> Platt().fit([-2, -1, 1, 2], [0, 0, 1, 1]).predict([-2, 0, 2]).round(4).tolist()
    [0.2062, 0.5, 0.7938]
    """

    def __init__(self, logit: bool = False, *, n_jobs: int | None = None) -> None:
        self.logit = logit
        self.n_jobs = n_jobs
        self._check_options()

    def fit(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Fit the sigmoid to held-out scores.

        Parameters
        ----------
        scores : array-like of shape (samples,)
            Finite numbers; from 0 to 1 if ``logit`` is set.
        y : array-like of shape (samples,)
            Labels of two classes: 0/1, -1/1, bool, text or categories.
        sample_weight : array-like of shape (samples,), optional
            Counts: 2 repeats a row, and 0 leaves it out. Their scale sets the targets, so a
            warning is given if those above 0 average less than 0.1.
        classes : array-like of shape (2,), optional
            The negative and the positive class; by default, in sorted order.

        Returns
        -------
        self
        """
        options = self._check_options()
        labels, found = encode_labels(y, 2, classes)
        x, weights = check_rows(scores, y, sample_weight, labels)
        if weights is not None:
            _warn_if_light(weights)
        self._sigmoid = native.fit_platt(x, labels, weights, *options)
        self.classes_ = found
        return self

    def predict(self, scores: ArrayLike) -> Floats:
        """Return the calibrated probability of each score.

        Parameters
        ----------
        scores : array-like of shape (samples,)
            Finite numbers; from 0 to 1 if ``logit`` is set.

        Returns
        -------
        ndarray of shape (samples,)
            The probability of the positive class.
        """
        self._check_fitted()
        x = as_float_vector("scores", scores)
        return native.predict_sigmoid(*self._sigmoid, x, count_threads(self.n_jobs))

    @property
    def a_(self) -> float:
        """Platt's ``A``, which is negative if the probability rises with the score."""
        self._check_fitted()
        _, scale, _, slope, _ = self._sigmoid
        return slope * scale

    @property
    def b_(self) -> float:
        """Platt's ``B``."""
        self._check_fitted()
        _, _, center, slope, intercept = self._sigmoid
        return intercept - slope * center

    def _check_options(self) -> tuple[bool, int]:
        return check_flag("logit", self.logit), count_threads(self.n_jobs)


def _warn_if_light(weights: Floats) -> None:
    mean = weights.sum() / np.count_nonzero(weights > 0)
    if mean < _LIGHT_WEIGHT:
        warn(
            f"sample_weight averages {mean:.3g}, but Platt takes weights as counts of rows, and "
            "few rows pull every probability toward 0.5; rescale the weights to average 1"
        )
