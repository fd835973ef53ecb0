"""Gains with their intervals: of methods, and of models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ensel import Contributions, Gain
from ensel._inputs.arguments import check_count
from ensel.plot._axes import axes_for
from ensel.plot._text import name_rows, write

_MOST_ROWS = 1000


def gains(gains: Mapping[Any, Gain], *, ax: Axes | None = None) -> Axes:
    """Draw each gain as a point on its interval. The point is hollow if the interval holds 0.

    Parameters
    ----------
    gains : dict of Gain
        By label, from `ensel.CrossValidation.gain`; or the ``gains`` of `ensel.combine.compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from ensel import combine
    >>> comparison = combine.compare([[0, 1, 2, 3], [2, 3, 4, 5]], [1, 2, 3, 4], "mae", cv=2)
    >>> gains(comparison.gains).get_xlabel()
    'gain, with its 95% interval'
    """
    if not isinstance(gains, Mapping) or not all(isinstance(g, Gain) for g in gains.values()):
        raise TypeError("gains must be a dict from a label to the result of CrossValidation.gain")
    if not 0 < len(gains) <= _MOST_ROWS:
        raise ValueError(f"gains must hold 1 to {_MOST_ROWS:,} entries; got {len(gains):,}")
    estimates, lows, highs = np.array([(g.estimate, g.low, g.high) for g in gains.values()]).T
    ends = np.concatenate([[0], estimates, lows, highs])
    ends = ends[np.isfinite(ends)]
    margin = 0.06 * np.ptp(ends) or 1.0
    left, right = ends.min() - margin, ends.max() + margin

    ax = axes_for(ax, (6.4, 1.0 + 0.27 * len(gains)))
    rows = np.arange(len(gains))
    ax.axvline(0, color="0.6", linestyle=":", linewidth=1)
    ax.hlines(rows, lows.clip(left), highs.clip(None, right), color="C0")
    faces = np.where((lows > 0) | (highs < 0), "C0", "white").tolist()
    ax.scatter(estimates, rows, 24, facecolors=faces, edgecolors="C0", zorder=3)
    name_rows(ax, list(gains))
    ax.set(xlim=(left, right), xlabel=f"gain, with its {_interval_of(gains)}")
    ax.locator_params(axis="x", nbins=3, steps=[1, 2, 5])
    return ax


def contributions(result: Contributions, *, max_models: int = 15, ax: Axes | None = None) -> Axes:
    """Draw the cross-validated score that is lost without each model, as `gains` does.

    Parameters
    ----------
    result : Contributions
        From `ensel.contributions`.
    max_models : int, default 15
        If there are more, those whose gain is nearest 0 are left out.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ensel
    >>> models = {"low": [0, 1, 2, 3], "high": [2, 3, 4, 5]}
    >>> contributions(ensel.contributions(models, [1, 2, 3, 4], "mae", cv=2)).get_xlabel()
    'mae lost without it'
    """
    if not isinstance(result, Contributions):
        raise TypeError(f"result must come from ensel.contributions; got {type(result).__name__}")
    shown = result._largest(check_count("max_models", max_models, 1, _MOST_ROWS))
    ax = gains({name: result.gain[name] for name in shown}, ax=ax)
    write(ax.xaxis.label, result.validation._metric_name, after=" lost without it")
    if len(shown) < len(result.gain):
        ax.set_title(f"{len(shown):,} of {len(result.gain):,} models", fontsize="small")
    return ax


def _interval_of(gains: Mapping[Any, Gain]) -> str:
    level, *others = {gain.level for gain in gains.values()}
    return "interval" if others else f"{100 * level:g}% interval"
