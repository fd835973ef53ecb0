"""Calibration by a penalised linear map of all the classes' logits."""

import numpy as np

from ensel._core import calibration as native
from ensel._inputs.arguments import Floats, check_flag
from ensel.calibration._calibrator import Calibrator


class MatrixScaling(Calibrator):
    """Structured matrix scaling: ``softmax((I + D + O) z + b)``, for at most 256 classes.

    ``z`` is the log of the probabilities after temperature scaling, ``D`` is diagonal and ``O`` is
    off the diagonal. For ``k`` classes they minimise the summed log loss plus
    ``k (|b|² + |D|²) + k (k - 1) |O|²``, so with few rows the result stays near `Temperature`'s.
    Unlike that, it can change which class is the likeliest.

    Parameters
    ----------
    from_logits : bool, default False
        Whether the scores are logits (for one column, log-odds). If not, they are probabilities.
    n_jobs : int, optional
        The most threads to use; by default, every usable CPU. No result depends on it.

    Attributes
    ----------
    temperature_ : float
        That of the first step.
    coef_ : ndarray of shape (classes, classes)
        ``I + D + O``.
    intercept_ : ndarray of shape (classes,)
        ``b``.
    classes_ : ndarray
        The classes in order.

    Examples
    --------
    >>> scores = [[0.8, 0.1, 0.1], [0.1, 0.5, 0.4], [0.1, 0.1, 0.8]] * 100
    >>> MatrixScaling().fit(scores, [0, 2, 2] * 100).predict(scores[:3]).argmax(axis=1)
    array([0, 2, 2])
    """

    def __init__(self, from_logits: bool = False, *, n_jobs: int | None = None) -> None:
        self.from_logits = from_logits
        super().__init__(n_jobs=n_jobs)

    @property
    def temperature_(self) -> float:
        """The temperature that gives ``z``."""
        return float(self._fitted_maps()[0]["temperature"])

    @property
    def coef_(self) -> Floats:
        """The fitted ``I + D + O``."""
        return np.array(self._fitted_maps()[0]["weights"]).reshape(self._maps.n_classes, -1)

    @property
    def intercept_(self) -> Floats:
        """The fitted ``b``."""
        return np.array(self._fitted_maps()[0]["intercepts"])

    def _options(self) -> native.Options:
        from_logits = check_flag("from_logits", self.from_logits)
        scores = native.Scores.plain if from_logits else native.Scores.probabilities
        return native.Options(native.Method.matrix, scores)

    def _need_for_probabilities(self) -> tuple[str, str] | None:
        return None if self.from_logits else ("MatrixScaling", "for logits, set from_logits=True")
