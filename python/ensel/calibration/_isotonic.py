"""Calibration by the best monotone function of the scores."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._arguments import Floats, check_flag, count_threads
from ensel._core import calibration as native
from ensel._labels import encode_labels
from ensel.calibration._calibrator import Calibrator, as_float_vector, check_rows


class Isotonic(Calibrator):
    """Isotonic regression: the monotone function of the scores with least squared error.

    Rows with equal scores are pooled, then adjacent violators, into blocks that share one
    value. The function is constant beyond the fitted scores.

    Parameters
    ----------
    increasing : bool, default True
        Whether the function rises or falls with the score.
    interpolation : {"linear", "step", "centered"}, default "linear"
        "linear" is flat within a block and joins blocks by straight lines, as scikit-learn does.
        "step" holds a block's value until the next block starts. "centered" joins the blocks'
        weighted mean scores by straight lines, which keeps the order of the scores between them.
    n_jobs : int, optional
        The most threads to use; by default, every usable CPU. No result depends on it.

    Attributes
    ----------
    knots_, values_ : ndarray of shape (knots,)
        The rising scores at which the function bends or jumps, and its value at each.
    classes_ : ndarray of shape (2,) or None
        The negative and the positive class, or None if ``y`` was taken as numbers.

    Examples
    --------
    >>> Isotonic().fit([1, 2, 3, 4], [0, 1, 0, 1]).predict([1, 2.5, 3.5, 9]).tolist()
    [0.0, 0.5, 0.75, 1.0]
    """

    def __init__(
        self,
        increasing: bool = True,
        interpolation: Literal["linear", "step", "centered"] = "linear",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.increasing = increasing
        self.interpolation = interpolation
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
        """Fit the function to held-out scores.

        Parameters
        ----------
        scores : array-like of shape (samples,)
            Finite numbers, in any order.
        y : array-like of shape (samples,)
            Numbers, which are taken literally, or two classes as text or categories.
        sample_weight : array-like of shape (samples,), optional
            Counts: 2 repeats a row, and 0 leaves it out.
        classes : array-like of shape (2,), optional
            The negative and the positive class; by default, in sorted order. It makes numbers
            labels too: with ``classes=[-1, 1]``, predictions run from 0 to 1.

        Returns
        -------
        self
        """
        options = self._check_options()
        targets, found = _as_targets(y, classes)
        x, weights = check_rows(scores, y, sample_weight, targets)
        self.knots_, self.values_, self._step = native.fit_isotonic(x, targets, weights, *options)
        self.classes_ = found
        return self

    def predict(self, scores: ArrayLike) -> Floats:
        """Return the calibrated value of each score.

        Parameters
        ----------
        scores : array-like of shape (samples,)
            Finite numbers.

        Returns
        -------
        ndarray of shape (samples,)
            The probability of the positive class, or the fitted target.
        """
        self._check_fitted()
        x = as_float_vector("scores", scores)
        n_threads = count_threads(self.n_jobs)
        return native.predict_curve(self.knots_, self.values_, self._step, x, n_threads)

    def _check_options(self) -> tuple[bool, native.Interpolation, int]:
        forms = native.Interpolation.__members__
        if not isinstance(self.interpolation, str) or self.interpolation not in forms:
            raise ValueError(
                f"interpolation must be one of {', '.join(map(repr, forms))}; "
                f"got {self.interpolation!r}"
            )
        increasing = check_flag("increasing", self.increasing)
        return increasing, forms[self.interpolation], count_threads(self.n_jobs)


def _as_targets(y: ArrayLike, classes: ArrayLike | None) -> tuple[Floats, NDArray[Any] | None]:
    if classes is None and not _holds_labels(y):
        return as_float_vector("y", y), None
    labels, found = encode_labels(y, 2, classes)
    return labels.astype(np.float64), found


def _holds_labels(y: ArrayLike) -> bool:
    if str(getattr(y, "dtype", "")) == "category":
        return True
    array = np.asarray(y)
    if array.dtype.kind == "O":
        return any(isinstance(value, str | bytes) for value in array.flat)
    return array.dtype.kind in "SUT"
