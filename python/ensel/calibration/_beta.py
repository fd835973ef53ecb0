"""Calibration of probabilities by a sigmoid that may bend each end differently."""

from typing import Any

import numpy as np

from ensel._core import calibration as native
from ensel.calibration._calibrator import Calibrator


class Beta(Calibrator):
    """Beta calibration: the logistic function of ``a * ln(p) - b * ln(1 - p) + c``.

    The parameters minimise the log loss with ``a, b >= 0``, so the map never falls. ``p`` and
    ``1 - p`` count as at least 1e-15. More than two classes are fitted one against the rest, and
    the results scaled to sum to 1.

    Parameters
    ----------
    n_jobs : int, optional
        The most threads to use; by default, every usable CPU. No result depends on it.

    Attributes
    ----------
    a_, b_, c_ : float, or ndarray for more than two classes
        The parameters. 1, 1 and 0 leave probabilities as they are.
    classes_ : ndarray
        The classes in order.

    Examples
    --------
    >>> p, y = [0.1, 0.1, 0.1, 0.1, 0.9, 0.9], [0, 0, 0, 1, 0, 1]
    >>> Beta().fit(p, y).predict([0.1, 0.9]).round(4).tolist()
    [0.25, 0.5]
    """

    @property
    def a_(self) -> Any:
        """The slope on ``ln(p)``."""
        return self._parameter("a")

    @property
    def b_(self) -> Any:
        """The slope on ``-ln(1 - p)``."""
        return self._parameter("b")

    @property
    def c_(self) -> Any:
        """The intercept."""
        return self._parameter("c")

    def _parameter(self, name: str) -> Any:
        values = [fields[name] for fields in self._fitted_maps()]
        return values[0] if len(values) == 1 else np.array(values)

    def _options(self) -> native.Options:
        return native.Options(native.Method.beta)

    def _need_for_probabilities(self) -> tuple[str, str]:
        return "Beta", "use Platt for other scores"
