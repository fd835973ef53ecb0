"""The picture of the metric map."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ensel._arguments import Floats
from ensel._atomic_write import atomic_write
from ensel.analysis import Table
from ensel.study._summary import DISTANCES

# The space between labels, as a share of the map's width.
_LINE = 0.11


def draw_metric_map(coordinates: Table, stress: Table, path: Path) -> None:
    """Write a PNG of the map by each distance, and of stress against dimension."""
    figure = Figure(figsize=(10, 9), layout="constrained")
    *panels, last = figure.subplots(2, 2).flat
    for by, panel in zip(DISTANCES, panels, strict=True):
        names = coordinates.rows
        points = np.array(
            [[coordinates[name, f"{by} {axis}"] for axis in (1, 2)] for name in names]
        )
        _draw_points(panel, points, list(map(str, names)))
        panel.set_title(f"by {by}: stress {stress[2, by]:.3f}")
        last.plot(stress.rows, [stress[row, by] for row in stress.rows], "o-", label=f"by {by}")
    last.set(xlabel="dimensions", ylabel="stress", title="stress against dimension")
    last.legend()
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=100)


def _draw_points(panel: Axes, points: Floats, names: list[str]) -> None:
    """List the names beside the map, since close metrics would hide each other's labels."""
    low, high = points.min(axis=0), points.max(axis=0)
    (x, y), width = (low + high) / 2, (high - low).max() or 1.0
    panel.scatter(*points.T, zorder=3)
    heights = y + width * _LINE * (np.arange(len(names)) - (len(names) - 1) / 2)
    for height, index in zip(heights, np.argsort(points[:, 1]), strict=True):
        line = {"arrowstyle": "-", "color": "0.75", "linewidth": 0.7, "relpos": (0, 0.5)}
        place = (x + 0.62 * width, height)
        panel.annotate(names[index], tuple(points[index]), place, va="center", arrowprops=line)
    panel.set(xlim=(x - 0.6 * width, x + 1.2 * width), ylim=(y - 0.7 * width, y + 0.7 * width))
    panel.set_aspect("equal")
