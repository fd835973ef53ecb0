"""Cox's partial likelihood, with Breslow's ties.

A row's risk is the logarithm of its hazard ratio. Each event is compared with its risk set: the
rows whose time is no earlier. With the rows in order of falling time, a sum over a risk set is a
running sum. These are kept as logarithms, so that no spread of the risks overflows.
"""

import numpy as np
from scipy.linalg.lapack import dtbtrs

from ensel._inputs.arguments import Floats


class RiskSets:
    """The risk sets of rows whose ``y`` is (event, time), and whose weights are positive."""

    def __init__(self, y: Floats, weights: Floats) -> None:
        events, times = y.T
        self._order = np.argsort(-times, kind="stable")
        self._weights, self._log_weights, self._events = weights, np.log(weights), events * weights
        # Tied events share a set. The sets run from the earliest, and largest, to the latest.
        self.event_times, ties = np.unique(times[events > 0], return_inverse=True)
        self._counts = np.bincount(ties, weights[events > 0])
        self._ends = np.searchsorted(-times[self._order], -self.event_times, side="right") - 1
        self._n_sets = self.event_times.searchsorted(times, side="right")

    def log_likelihood(self, risks: Floats) -> float:
        """Return the logarithm of the partial likelihood."""
        return float(self._events @ risks - self._counts @ self._log_totals(risks)[self._ends])

    def log_baseline(self, risks: Floats) -> Floats:
        """Return the log of the cumulative hazard at risk 0: at the start, and each event time."""
        return self._log_baseline(self._log_totals(risks))

    def derivatives(self, X: Floats, risks: Floats) -> tuple[Floats, Floats]:
        """Return the gradient and the information in the slopes of ``X``, which gave the risks."""
        totals = self._log_totals(risks)
        expected = self._weights * np.exp(risks + self._log_baseline(totals)[self._n_sets])
        # Each running mean mixes the one before it with its own row: a bidiagonal system.
        shares = np.exp((risks + self._log_weights)[self._order] - totals)
        bands = np.ones((2, len(X)))
        bands[1, :-1] = shares[1:] - 1
        means = dtbtrs(bands, shares[:, None] * X[self._order], uplo="L", diag="U")[0][self._ends]
        information = (X.T * expected) @ X - (means.T * self._counts) @ means
        return (self._events - expected) @ X, information

    def _log_totals(self, risks: Floats) -> Floats:
        totals: Floats = np.logaddexp.accumulate((risks + self._log_weights)[self._order])
        return totals

    def _log_baseline(self, totals: Floats) -> Floats:
        jumps = np.append(-np.inf, np.log(self._counts) - totals[self._ends])
        baseline: Floats = np.logaddexp.accumulate(jumps)
        return baseline
