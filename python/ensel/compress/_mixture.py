"""A mixture whose components have independent Gaussian or categorical columns, fitted by EM."""

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.cluster import kmeans_plusplus

from ensel._inputs.arguments import Floats
from ensel._tables import Positions
from ensel.compress._coding import Coding

_MAX_ITERATIONS = 100
_TOLERANCE = 1e-3  # The gain in log likelihood a row at which fitting stops.
_PRIOR_ROWS = 0.01  # Each component also sees this much of a typical row, so that none collapses.


class Mixture:
    """Fitted on construction. Whether a number is missing is a column of its own."""

    def __init__(self, table: Coding, n_components: int, seed: int) -> None:
        self._table = table
        numbers = table.scaled_numbers()
        self._present = (~np.isnan(numbers)).astype(np.float64)
        self._numbers = np.nan_to_num(numbers)
        self._overall = np.nanmean(numbers, axis=0), np.nanvar(numbers, axis=0)
        self._levels, self._runs = table.indicators()

        shares, last = self._first_shares(min(n_components, len(numbers)), seed), -np.inf
        for _ in range(_MAX_ITERATIONS):
            self._maximise(shares)
            joint = self._log_joint()
            likelihood = logsumexp(joint, axis=1, keepdims=True)
            if likelihood.mean() - last < _TOLERANCE:
                break
            shares, last = np.exp(joint - likelihood), likelihood.mean()

    def _first_shares(self, n_components: int, seed: int) -> Floats:
        """Give each row to the nearest of some well-spread rows."""
        points = sparse.hstack([sparse.csr_matrix(self._numbers), self._levels], format="csr")
        centres = kmeans_plusplus(points, n_components, random_state=seed)[0]
        nearest = np.argmax(2 * (points @ centres.T) - (centres**2).sum(axis=1), axis=1)
        return np.asarray(np.eye(n_components)[nearest])

    def _maximise(self, shares: Floats) -> None:
        mean, variance = self._overall
        sizes = shares.sum(axis=0)[:, None] + _PRIOR_ROWS
        self._weights = sizes[:, 0] / sizes.sum()
        counts = shares.T @ self._present + _PRIOR_ROWS * self._present.mean(axis=0)
        self._presence = counts / sizes
        counts = shares.T @ self._present + _PRIOR_ROWS
        self._means = (shares.T @ self._numbers + _PRIOR_ROWS * mean) / counts
        squares = shares.T @ self._numbers**2 + _PRIOR_ROWS * (variance + mean**2)
        self._variances = np.maximum(squares / counts - self._means**2, 1e-6 * variance)
        frequencies = np.asarray(self._levels.sum(axis=0)) / len(shares)
        self._chances = ((self._levels.T @ shares).T + _PRIOR_ROWS * frequencies) / sizes

    def _log_joint(self) -> Floats:
        precisions = 1 / self._variances
        at_zero = np.log(self._presence) + (np.log(precisions) - self._means**2 * precisions) / 2
        return np.asarray(
            np.log(self._weights)
            + self._present @ at_zero.T
            + self._numbers @ (self._means * precisions).T
            - self._numbers**2 @ precisions.T / 2
            + (1 - self._present) @ np.log(np.maximum(1 - self._presence, 1e-300)).T
            + self._levels @ np.log(self._chances).T
        )

    def sample(self, uniform: Floats, normal: Floats) -> Floats:
        """Turn random numbers into rows. ``uniform`` has one more column, for the component."""
        is_number = self._table.is_number
        components = _choose(self._weights[None], np.zeros(len(uniform), np.intp), uniform[:, -1])
        uniform = uniform[:, :-1]
        scaled = self._means[components]
        scaled += np.sqrt(self._variances)[components] * normal[:, is_number]
        scaled[uniform[:, is_number] > self._presence[components]] = np.nan
        values = np.empty_like(normal)
        values[:, is_number] = self._table.unscale(scaled)
        for column, run in zip(np.flatnonzero(~is_number), self._runs, strict=True):
            values[:, column] = _choose(self._chances[:, run], components, uniform[:, column])
        return values


def _choose(chances: Floats, rows: Positions, uniform: Floats) -> Positions:
    """Draw a column from each given row of ``chances``, in one search: row r spans r to r + 1."""
    width = chances.shape[1]
    drawn = np.searchsorted(np.cumsum(chances), rows + uniform, side="right") - rows * width
    return np.asarray(drawn.clip(0, width - 1))
