"""Warnings about input that is valid, but probably not what was meant."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel._inputs.problem import Problem
from ensel._output.warnings import warn

# The order of the classes is judged on a sample, so that the cost does not grow with the input.
_SAMPLE_MODELS = 8
_SAMPLE_ROWS = 400
_MIN_ROWS = 30
_MAX_CLASSES = 250
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def advise_on_selection(problem: Problem, dropped: Sequence[int]) -> None:
    """Warn of dropped models, a metric that misleads selection, and classes out of order."""
    advise_on_dropped(problem, dropped)
    if problem.metric.name == "calibration_error" and not problem.metric._is_function:
        warn(
            "calibration_error is perfect for a model that always predicts the base rate, so "
            "selecting on it alone can give a useless ensemble; consider log_loss or brier"
        )
    advise_on_class_order(problem, dropped)


def advise_on_dropped(problem: Problem, dropped: Sequence[int]) -> None:
    """Name the models that were left out."""
    if dropped:
        keys = problem.predictions.layout.keys
        shown = ", ".join(repr(keys[model]) for model in dropped[:10])
        more = f" and {len(dropped) - 10} more" if len(dropped) > 10 else ""
        warn(f"dropped {len(dropped)} of {len(keys)} models for holding NaN or inf: {shown}{more}")


def advise_on_class_order(problem: Problem, dropped: Sequence[int] = ()) -> None:
    """Warn if two or more classes go far better with another column than with their own."""
    classes = problem.classes
    if classes is None or len(problem.y) < _MIN_ROWS or len(classes) > _MAX_CLASSES:
        return
    has_one_column = problem.predictions.row_shape in ((), (1,))
    if has_one_column and classes.dtype.kind in "biuf":
        return
    rows = _sample_rows(problem, max(_SAMPLE_ROWS, 8 * len(classes)))
    if len(rows) < _MIN_ROWS:
        return
    # A class that the sample lacks, or a constant column, has no correlation.
    with np.errstate(all="ignore"):
        blend = _sample_blend(problem, rows, dropped)
        columns = np.column_stack([-blend, blend]) if has_one_column else blend
        fit = _correlations(problem.y[rows], columns)

    own = np.arange(len(classes))
    best_column, best_class = fit.argmax(axis=1), fit.argmax(axis=0)
    # Without skill, a gain has a standard deviation of at most 2 / sqrt(rows).
    gains_much = fit[own, best_column] - fit[own, own] > max(0.4, 8 / math.sqrt(len(rows)))
    misplaced = np.flatnonzero(gains_much & (best_class[best_column] == own))
    if len(misplaced) < 2:
        return
    if len(set(best_class.tolist())) == len(classes):
        remedy = f"if so, pass classes={classes[best_class].tolist()}"
    else:
        label, column = classes.tolist()[misplaced[0]], best_column[misplaced[0]]
        remedy = f"{label!r} fits column {column}; give the columns' order with classes="
    warn(
        f"the predictions fit y far better with the classes in another order than "
        f"{classes.tolist()}, so the order may be wrong; {remedy}"
    )


def _sample_rows(problem: Problem, size: int) -> NDArray[np.intp]:
    n_rows = len(problem.y)
    rows = np.arange(min(size, n_rows))
    if n_rows > size:
        # A stride near the golden section spreads evenly, and misses no class of labels that
        # are sorted or repeat in a cycle. Sharing no factor with the count, it repeats no row.
        stride = int(n_rows / _GOLDEN_RATIO)
        while math.gcd(stride, n_rows) != 1:
            stride += 1
        rows = rows * stride % n_rows
    return rows if problem.sample_weight is None else rows[problem.sample_weight[rows] > 0]


def _sample_blend(problem: Problem, rows: NDArray[np.intp], dropped: Sequence[int]) -> Floats:
    """Sum a few models, and not the selected ones: a wrong order selects those of least skill."""
    models = problem.predictions.models
    usable = sorted(set(range(len(models))) - set(dropped)) if dropped else range(len(models))
    chosen = usable[:: math.ceil(len(usable) / _SAMPLE_MODELS)]
    blend = np.zeros((len(rows), *problem.predictions.row_shape))
    for model in chosen:
        blend += models[model][rows]
    return blend


def _correlations(labels: NDArray[Any], columns: Floats) -> Floats:
    """Return the correlation of each class's indicator (down) with each column (across)."""
    n_rows, n_classes = columns.shape
    centered = columns - columns.mean(axis=0)
    cells = labels[:, None] * n_classes + np.arange(n_classes)
    products = np.bincount(cells.ravel(), centered.ravel(), n_classes**2).reshape(n_classes, -1)
    counts = np.bincount(labels, minlength=n_classes)
    spreads = np.sqrt(np.outer(counts * (1 - counts / n_rows), (centered**2).sum(axis=0)))
    return np.where(spreads > 0, products / spreads, 0.0)
