"""Synthetic rows that resemble the user's.

Each kind of random number has a stream of its own, which is read row by row. So the rows do not
depend on how they are cut into batches.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from ensel._inputs.arguments import Floats, Seed, as_seed, check_count, check_number
from ensel._tables import Positions, read_columns
from ensel.compress._coding import Coding
from ensel.compress._mixture import Mixture
from ensel.compress._neighbours import nearest_neighbours

MAX_SAMPLES = 10**12


def munge(
    X: Any,
    n_samples: int,
    *,
    p: float = 0.5,
    s: float = 1.0,
    categorical: Iterable[Hashable] | None = None,
    batch_size: int | None = None,
    random_state: Seed = 0,
) -> Any:
    """Make rows by mixing each row of ``X`` with its nearest neighbour (MUNGE).

    Parameters
    ----------
    X : array or frame of shape (samples, features)
        Numbers, booleans, text or categories, any of which may be missing.
    n_samples : int
        The rows to make.
    p : float, default 0.5
        The chance that a column is exchanged. A category becomes the neighbour's; a number is drawn
        from a normal distribution around the neighbour's.
    s : float, default 1.0
        That distribution's standard deviation is the gap between the two numbers over ``s``.
    categorical : list, optional
        Columns whose numbers are only codes: a frame's by name, an array's by position.
    batch_size : int, optional
        Return an iterator over batches of this many rows, each made when it is asked for.
    random_state : int, Generator, RandomState or None, default 0
        The seed.

    Returns
    -------
    array or frame, or an iterator over them
        Of the same kind and column types as ``X``. Numbers stay within their column's range.

    Examples
    --------
    >>> munge([[1.5, "red"], [2.0, "red"], [9.0, "blue"]], 1000).shape
    (1000, 2)
    >>> [len(batch) for batch in munge([[1.5], [2.0], [9.0]], 1000, batch_size=400)]
    [400, 400, 200]
    """
    p = _check_probability("p", p)
    if not (s := check_number("s", s)) > 0:
        raise ValueError(f"s must be above 0; got {s}")
    job = _Job(X, n_samples, categorical, batch_size, random_state)
    values = job.table.values
    if len(values) < 2:
        raise ValueError("X has one row, which has no neighbour; give at least two")
    neighbours = nearest_neighbours(job.table)
    order = job.choices.permutation(len(values))

    def make(start: int, count: int) -> Floats:
        rows = order[np.arange(start, start + count) % len(order)]
        own, other = values[rows], values[neighbours[rows]]
        # Where either number is missing there is no gap, and the cell is copied like a category.
        gaps = np.nan_to_num(np.abs(own - other), copy=False) * job.table.is_number
        other += gaps / s * job.normals.standard_normal(own.shape)
        return np.where(job.uniforms.random(own.shape) < p, other, own)

    return job.run(make)


def random_columns(
    X: Any,
    n_samples: int,
    *,
    categorical: Iterable[Hashable] | None = None,
    batch_size: int | None = None,
    random_state: Seed = 0,
) -> Any:
    """Make rows by drawing each column on its own from its values in ``X`` (RANDOM).

    Its result is that of `munge`.

    Parameters
    ----------
    X, n_samples, categorical, batch_size, random_state
        As for `munge`.

    Examples
    --------
    >>> sorted(set(map(tuple, random_columns([[0, 5], [1, 6]], 100).tolist())))
    [(0, 5), (0, 6), (1, 5), (1, 6)]
    """
    job = _Job(X, n_samples, categorical, batch_size, random_state)
    values = job.table.values
    return job.run(lambda _, n: np.take_along_axis(values, job.any_rows(n, values.shape[1]), 0))


def smear(
    X: Any,
    n_samples: int,
    *,
    replace_probability: float = 0.5,
    categorical: Iterable[Hashable] | None = None,
    batch_size: int | None = None,
    random_state: Seed = 0,
) -> Any:
    """Make rows by replacing some columns of a random row, each from another random row.

    Parameters
    ----------
    replace_probability : float, default 0.5
        The chance that a column is replaced.
    X, n_samples, categorical, batch_size, random_state
        As for `munge`, like the result.

    Examples
    --------
    >>> sorted(set(map(tuple, smear([[0, 5], [1, 6]], 100, replace_probability=0).tolist())))
    [(0, 5), (1, 6)]
    """
    chance = _check_probability("replace_probability", replace_probability)
    job = _Job(X, n_samples, categorical, batch_size, random_state)
    values = job.table.values

    def make(start: int, count: int) -> Floats:
        own, others = np.hsplit(job.any_rows(count, 1 + values.shape[1]), [1])
        replaced = job.uniforms.random(others.shape) < chance
        return np.take_along_axis(values, np.where(replaced, others, own), 0)

    return job.run(make)


def nbe(
    X: Any,
    n_samples: int,
    *,
    n_components: int = 50,
    categorical: Iterable[Hashable] | None = None,
    batch_size: int | None = None,
    random_state: Seed = 0,
) -> Any:
    """Make rows by sampling a mixture fitted to ``X`` (naive Bayes estimation).

    Within a component the columns are independent, and Gaussian or categorical.

    Parameters
    ----------
    n_components : int, default 50
        The most components; there are never more than rows.
    X, n_samples, categorical, batch_size, random_state
        As for `munge`, like the result.

    Examples
    --------
    >>> rows = [[1.0, "low"], [1.2, "low"], [9.0, "high"], [9.4, "high"]]
    >>> nbe(rows, 1000, n_components=2).shape
    (1000, 2)
    """
    n_components = check_count("n_components", n_components, 1, 10_000)
    job = _Job(X, n_samples, categorical, batch_size, random_state)
    mixture = Mixture(job.table, n_components, int(job.choices.integers(2**32)))
    width = job.table.values.shape[1]
    return job.run(
        lambda _, n: mixture.sample(
            job.uniforms.random((n, width + 1)), job.normals.standard_normal((n, width))
        )
    )


class _Job:
    """The arguments that every generator has, checked, and its random streams."""

    def __init__(
        self,
        X: Any,
        n_samples: int,
        categorical: Iterable[Hashable] | None,
        batch_size: int | None,
        random_state: Seed,
    ) -> None:
        self._n_samples = check_count("n_samples", n_samples, 1, MAX_SAMPLES)
        if batch_size is not None:
            batch_size = check_count("batch_size", batch_size, 1, MAX_SAMPLES)
        self._batch_size = batch_size
        seed = as_seed(random_state)
        self.choices, self.uniforms, self.normals = np.random.default_rng(seed).spawn(3)
        self.table = Coding(read_columns("X", X), categorical)

    def any_rows(self, *shape: int) -> Positions:
        return (self.choices.random(shape) * len(self.table.values)).astype(np.intp)

    def run(self, make: Callable[[int, int], Floats]) -> Any:
        """Return the rows or their batches, where ``make(start, count)`` gives their values."""
        total, step = self._n_samples, self._batch_size or self._n_samples
        batches = (
            self.table.decode(make(start, min(step, total - start)), start)
            for start in range(0, total, step)
        )
        return next(batches) if self._batch_size is None else batches


def _check_probability(name: str, value: Any) -> float:
    if not 0 <= (probability := check_number(name, value)) <= 1:
        raise ValueError(f"{name} must be from 0 to 1; got {value}")
    return probability
