"""Greedy ensemble selection that scores every candidate afresh at every step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensel.reference._metrics import LOSSES, METRICS, Array, Blend, mse, prepare

TIE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Selection:
    """Every pick, the score after each, and the models' weights in the best prefix of picks."""

    order: Array
    trajectory: Array
    weights: Array


def _tied_with_lowest(losses: ArrayLike, scale: float) -> Array:
    """Return the positions of the losses that tie with the lowest, in rising order."""
    values = np.asarray(losses)
    lowest = values.min()
    if np.isinf(lowest):
        return np.arange(len(values))
    size = np.maximum(np.abs(values), max(abs(lowest), abs(scale)))
    return np.flatnonzero(np.isfinite(values) & (values - lowest <= TIE_TOLERANCE * size))


def select(
    predictions: ArrayLike,
    y: ArrayLike,
    metric: str,
    *,
    steps: int = 100,
    replace: bool = True,
    patience: int | None = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> Selection:
    """Add, step by step, the model that helps most.

    Among tied scores the lower squared error wins, then the lower index.

    Parameters
    ----------
    predictions : array of shape (samples, models) or (samples, models, classes or quantiles)
    y : array of shape (samples,)
        Class indices, or numbers.
    metric : str
        A metric's full name.
    steps : int
        The most picks to make.
    replace : bool
        Whether a model may be picked again.
    patience : int, optional
        Stop after this many steps in a row that fail to beat the best score by more than a tie.
    sample_weight : array of shape (samples,), optional
    **options
        The metric's options, as for `score`.

    Examples
    --------
    >>> select([[1, -1], [1, -1]], [0, 0], "rmse", steps=3).weights
    array([0.5, 0.5])
    """
    targets, models, w = prepare(y, predictions, metric, sample_weight)
    sign = 1 if metric in LOSSES else -1

    def loss(blend: Blend) -> float:
        return sign * METRICS[metric](targets, blend, w, **options)

    def squared_error(blend: Blend) -> float:
        # The unbounded scores of a ranking metric may overflow; those errors tie at infinity.
        with np.errstate(over="ignore"):
            if metric == "pinball" and blend.total.ndim == 2:
                columns = [Blend(column, blend.n_picks) for column in blend.total.T]
                return float(np.mean([mse(targets, column, w) for column in columns]))
            return mse(targets, blend, w)

    error_scale = min(squared_error(Blend(model)) for model in models)
    running_sum = np.zeros_like(models[0])
    candidates = list(range(len(models)))
    order: list[int] = []
    history: list[float] = []
    idle_steps = 0

    while len(order) < steps and candidates and idle_steps != patience:
        n_picks = len(order) + 1
        losses = [loss(Blend(running_sum + models[m], n_picks)) for m in candidates]
        if n_picks == 1:
            scale = min(losses)
        tied = _tied_with_lowest(losses, scale)
        errors = [squared_error(Blend(running_sum + models[candidates[t]], n_picks)) for t in tied]
        winner = tied[_tied_with_lowest(errors, error_scale)[0]]

        running_sum = running_sum + models[candidates[winner]]
        order.append(candidates[winner] if replace else candidates.pop(winner))
        improved = not history or 0 not in _tied_with_lowest([min(history), losses[winner]], scale)
        idle_steps = 0 if improved else idle_steps + 1
        history.append(losses[winner])

    size = _tied_with_lowest(history, scale)[0] + 1
    weights = np.bincount(order[:size], minlength=len(models)) / size
    return Selection(np.array(order), sign * np.array(history), weights)
