"""The picture of the metric map."""

from pathlib import Path

from matplotlib.figure import Figure

from ensel._output.atomic_write import atomic_write
from ensel.analysis import Table
from ensel.plot import metric_map
from ensel.study._summary import DISTANCES


def draw_metric_map(coordinates: Table, stress: Table, path: Path) -> None:
    """Write a PNG of the map by each distance, and of stress against dimension."""
    figure = Figure(figsize=(10, 7), layout="constrained")
    *panels, last = figure.subplots(2, 2).flat
    for by, panel in zip(DISTANCES, panels, strict=True):
        names = coordinates.rows
        points = [[coordinates[name, f"{by} {axis}"] for axis in (1, 2)] for name in names]
        metric_map(Table(points, names, (1, 2)), ax=panel)
        panel.set_title(f"by {by}: stress {stress[2, by]:.3f}")
        last.plot(stress.rows, [stress[row, by] for row in stress.rows], "o-", label=f"by {by}")
    last.set(xlabel="dimensions", ylabel="stress", title="stress against dimension")
    last.legend()
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=100)
