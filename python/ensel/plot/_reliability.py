"""The reliability diagram."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ensel import calibration
from ensel._inputs.arguments import Floats, as_real_array, check_same_index, snapped
from ensel._inputs.labels import encode_labels
from ensel.plot._axes import axes_for
from ensel.plot._text import legend, write

# Shapes tell the sets apart in grey print.
_MARKERS = "osD^v"


def reliability(
    y: ArrayLike,
    p: ArrayLike | Mapping[Any, ArrayLike],
    *,
    positive: Hashable | None = None,
    bins: int = 10,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw observed frequency against predicted probability.

    Each bin is a marker that grows with its share of the rows, and the line is the isotonic curve.

    Parameters
    ----------
    y : array-like of shape (samples,)
        Labels.
    p : array-like of shape (samples,) or (samples, classes), or a dict of them
        Probabilities. A dict's keys name them in a legend, as in ``{"before": p, "after": q}``.
    positive : label, optional
        The class to draw against the rest. By default, the last of two; of more, whichever each
        row's prediction ranks first.
    bins : int, default 10
        The number of bins, of equal width.
    sample_weight : array-like of shape (samples,), optional
        Counts: 2 repeats a row, and 0 leaves it out.
    classes : array-like, optional
        The labels in the order of the class columns. By default they are sorted.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> p = {"before": [0.4, 0.45, 0.55, 0.6], "after": [0.1, 0.2, 0.8, 0.9]}
    >>> reliability([0, 0, 1, 1], p).get_ylabel()
    'observed frequency'
    """
    named = {f"p[{key!r}]": one for key, one in p.items()} if isinstance(p, Mapping) else {"p": p}
    if not named:
        raise ValueError("p is an empty dict; give at least one set of probabilities")
    check_same_index(y=y, sample_weight=sample_weight, **named)
    columns = [_as_columns(name, one) for name, one in named.items()]
    if len(shapes := {one.shape for one in columns}) > 1:
        raise ValueError(f"p must hold the same rows and classes in each entry; got {shapes}")
    n_rows, n_classes = columns[0].shape
    labels, order = encode_labels(y, n_classes, classes)
    if len(labels) != n_rows:
        raise ValueError(f"p has {n_rows} rows, but y has {len(labels)}")
    if positive is not None and positive not in order.tolist():
        raise ValueError(f"positive must be one of the classes {order.tolist()}; got {positive!r}")

    is_top_class = positive is None and n_classes > 2
    column = 1 if positive is None else order.tolist().index(positive)
    results = []
    for one in columns:
        chosen = one.argmax(axis=1) if is_top_class else column
        outcome, probability = labels == chosen, one[np.arange(n_rows), chosen]
        results.append(
            calibration.reliability(outcome, probability, bins=bins, sample_weight=sample_weight)
        )

    ax = axes_for(ax, (4.8, 4.8))
    ax.plot([0, 1], [0, 1], color="0.6", linestyle=":", linewidth=1)
    handles = [_draw(ax, one, _MARKERS[i % len(_MARKERS)]) for i, one in enumerate(results)]
    ax.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect="equal", ylabel="observed frequency")
    if is_top_class:
        ax.set_xlabel("predicted probability of the likeliest class")
    else:
        write(ax.xaxis.label, order[column], before="predicted probability of class ")
    if isinstance(p, Mapping):
        legend(ax, handles, list(p))
    return ax


def _as_columns(name: str, p: ArrayLike) -> Floats:
    """Return probabilities with one column a class."""
    given = as_real_array(name, p)
    if given.ndim not in (1, 2) or given.size == 0:
        raise ValueError(
            f"{name} must have the shape (samples,) or (samples, classes); got {given.shape}"
        )
    given = snapped(given.reshape(len(given), -1).astype(np.float64))
    if (outside := ~((given >= 0) & (given <= 1))).any():
        row, column = np.argwhere(outside)[0]
        raise ValueError(
            f"{name} holds {given[row, column]} at row {row}, but a reliability diagram is for "
            "probabilities, 0 to 1; it has no meaning for regression, logits or ranks"
        )
    return np.hstack([1 - given, given]) if given.shape[1] == 1 else given


def _draw(ax: Axes, result: calibration.Reliability, marker: str) -> Line2D:
    """Draw one set of probabilities, and return its entry for the legend."""
    (curve,) = ax.plot(result.curve_predicted, result.curve_observed, linewidth=1.2, alpha=0.8)
    color = curve.get_color()
    areas = 12 + 220 * result.bin_weight / result.bin_weight.sum()
    ax.scatter(
        result.bin_predicted, result.bin_observed, areas, color=color, marker=marker, zorder=3
    )
    return Line2D([], [], color=color, marker=marker)
