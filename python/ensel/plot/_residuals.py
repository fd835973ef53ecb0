"""Predicted values against actual ones, and what is left between them."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ensel._inputs.arguments import Floats, as_finite_vector, as_weights, check_same_index
from ensel.plot._axes import axes_for

_MOST_BINS = 20
_ROWS_A_BIN = 20


def predicted_against_actual(
    y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each row's actual value against its prediction, and their means in bins of the latter.

    Parameters
    ----------
    y, p : array-like of shape (samples,)
        The actual values, and the predicted.
    sample_weight : array-like of shape (samples,), optional
        Counts, for the means. A row of weight 0 is not drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> predicted_against_actual([1, 2, 4], [1, 3, 3]).get_ylabel()
    'actual'
    """
    actual, predicted, weights = _read(y, p, sample_weight)
    ax = _cloud(predicted, actual, weights, ax)
    ax.axline((predicted[0], predicted[0]), slope=1, color="0.3", linestyle=":", linewidth=1)
    ax.set_ylabel("actual")
    return ax


def residuals(
    y: ArrayLike, p: ArrayLike, *, sample_weight: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw ``y - p`` against ``p``. The arguments are those of `predicted_against_actual`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> residuals([1, 2, 4], [1, 3, 3]).lines[0].get_ydata().tolist()
    [0.0, -1.0, 1.0]
    """
    actual, predicted, weights = _read(y, p, sample_weight)
    ax = _cloud(predicted, actual - predicted, weights, ax)
    ax.axhline(0, color="0.3", linestyle=":", linewidth=1)
    ax.set_ylabel("actual less predicted")
    return ax


def _read(y: ArrayLike, p: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Floats, ...]:
    check_same_index(y=y, p=p, sample_weight=sample_weight)
    actual, predicted = as_finite_vector("y", y), as_finite_vector("p", p)
    if len(actual) != len(predicted):
        raise ValueError(f"p has {len(predicted)} rows, but y has {len(actual)}")
    given = as_weights(sample_weight, len(actual))
    weights = np.ones(len(actual)) if given is None else given
    return tuple(column[weights > 0] for column in (actual, predicted, weights))


def _cloud(predicted: Floats, heights: Floats, weights: Floats, ax: Axes | None) -> Axes:
    """Draw every row, fainter the more there are, and a line through the means of equal bins."""
    ax = axes_for(ax, (6, 4.2))
    density = float(np.clip(12 / np.sqrt(len(predicted)), 0.08, 0.8))
    ax.plot(
        predicted,
        heights,
        ".",
        color="C0",
        alpha=density,
        markersize=5,
        markeredgewidth=0,
        rasterized=True,
    )
    n_bins = min(len(predicted) // _ROWS_A_BIN, _MOST_BINS)
    if n_bins > 1:
        bins = np.array_split(np.argsort(predicted, kind="stable"), n_bins)
        means = [
            [np.average(values[rows], weights=weights[rows]) for rows in bins]
            for values in (predicted, heights)
        ]
        ax.plot(*means, ".-", color="C1", linewidth=1.2)
    ax.set_xlabel("predicted")
    return ax
