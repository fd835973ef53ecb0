"""The axes that a plot draws on."""

from matplotlib.axes import Axes


def axes_for(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """Return ``ax``, or else the axes of a new pyplot figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot  # It chooses a back end, which a caller's axes do not need.

        return pyplot.figure(figsize=size, layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, or None; got {type(ax).__name__}")
    return ax
