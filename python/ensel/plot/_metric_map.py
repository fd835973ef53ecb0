"""The map of the metrics."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from ensel.plot._axes import axes_for
from ensel.plot._text import write

if TYPE_CHECKING:
    from ensel.analysis import MetricMap, Table

# The greatest space between labels, as a share of the map's width.
_LINE = 0.11


def metric_map(result: "MetricMap | Table", *, ax: Axes | None = None) -> Axes:
    """Draw the metrics as points, those that agree about the models lying close together.

    Parameters
    ----------
    result : MetricMap or Table
        From `ensel.analysis.metric_map`, in one or two dimensions; or its coordinates alone.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from ensel import analysis
    >>> scores = analysis.Table([[0, 0.1, 1], [1, 0.8, 0]], ["a", "b"], ["f1", "lift", "rmse"])
    >>> metric_map(analysis.metric_map(scores)).get_title()
    'stress 0.000'
    """
    from ensel.analysis import MetricMap, Table  # It loads scikit-learn, which is slow.

    table = result.coordinates if isinstance(result, MetricMap) else result
    if not isinstance(table, Table):
        raise TypeError(
            f"result must come from ensel.analysis.metric_map; got {type(result).__name__}"
        )
    n_metrics, n_dimensions = table.values.shape
    if n_dimensions > 2:
        raise ValueError(
            f"result has {n_dimensions} dimensions, but a picture has two; "
            "give ensel.analysis.metric_map(scores, dimensions=2)"
        )
    points = np.pad(table.values, ((0, 0), (0, 2 - n_dimensions)))
    low, high = points.min(axis=0), points.max(axis=0)
    (x, y), width = (low + high) / 2, (high - low).max() or 1.0

    ax = axes_for(ax, (6, 4.2))
    # Colours tell which line leads to a point, where another passes through it.
    colors = [f"C{metric}" for metric in range(n_metrics)]
    ax.scatter(points[:, 0], points[:, 1], color=colors, zorder=3)
    # Names are listed beside the map, since close metrics would hide each other's labels.
    edge, spacing = x + 0.72 * width, min(_LINE, 1.15 / n_metrics) * width
    remaining = list(range(n_metrics))
    for height in y + spacing * (np.arange(n_metrics) - (n_metrics - 1) / 2):
        # Each label, from the bottom up, takes the point lowest in its view, so no lines cross.
        slopes = (points[:, 1] - height) / (edge - points[:, 0])
        metric = remaining.pop(int(slopes[remaining].argmin()))
        leader = {"arrowstyle": "-", "color": colors[metric], "linewidth": 0.6, "relpos": (0, 0.5)}
        label = ax.annotate(
            "", tuple(points[metric]), (edge, height), va="center", arrowprops=leader
        )
        write(label, table.rows[metric])
    ax.set(xlim=(x - 0.58 * width, x + 1.5 * width), ylim=(y - 0.62 * width, y + 0.62 * width))
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_aspect("equal")
    if isinstance(result, MetricMap):
        ax.set_title(f"stress {result.stress[n_dimensions, 'stress']:.3f}")
    return ax
