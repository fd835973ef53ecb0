"""How `auto_select` sets the guards. docs/auto_select.md gives the evidence.

No one setting wins everywhere, but their errors differ, so a mean of several does well on all data.
"""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from ensel._core import metric as native
from ensel._core.selection import SelectOptions
from ensel._inputs.metric import Metric, as_metric
from ensel._inputs.problem import Problem

# These are at their best when the probabilities are right, and log loss and squared error find
# those from fewer rows than the metric itself would.
_SERVED_BY_PROBABILITIES = (
    "average_precision",
    "break_even",
    "brier",
    "calibration_error",
    "lift",
    "log_loss",
    "mse",
    "rmse",
    "roc_auc",
    "sar",
)
_OF_PREDICTED_CLASSES = ("accuracy", "balanced_accuracy", "f1", "mcc", "quadratic_kappa")
_SMOOTH = ("average_precision", "brier", "log_loss", "mse", "rmse", "roc_auc")

_FEW_ROWS = 1_000  # Up to here the guards are at full strength. They fade as the noise does.
_MANY_ROWS = 20_000  # From here a smooth metric is its own best guide.
_SMALLEST_POOL = 12
_WHOLE_POOL = 64  # Up to here a bag has every model, since few have a substitute.
_SMALLEST_SHARE = 0.3
_BAGS = 24
_POOL_FOR_FUNCTION = 40  # A Python function is called for every candidate at every step.
_BAGS_FOR_FUNCTION = 8


@dataclass(frozen=True)
class Recipe:
    """One bagged selection."""

    metric: Metric
    bootstrap: bool = False


@dataclass(frozen=True)
class Plan:
    """The recipes for the models as they are, and for them once calibrated."""

    problem: Problem  # With labels, if y holds only 0 and 1 and the recipes need them.
    pruned_by: Metric
    raw: tuple[Recipe, ...]
    calibrated: tuple[Recipe, ...] = ()
    calibrator: str | None = None  # For the models. If there is one, the blends are scaled too.
    moves_cut: bool = False  # Whether the output is shifted to suit the metric's threshold.
    scale_is_free: bool = False  # Whether a blend that is right but for its scale will do.


def direct_recipes(metric: Metric) -> tuple[Recipe, ...]:
    """The recipes that optimise a metric itself."""
    return Recipe(metric), Recipe(metric, bootstrap=True)


def make_plan(problem: Problem, calibrate: bool, n_threads: int) -> Plan:
    """Choose the recipes for a problem whose predictions are all finite."""
    metric = problem.metric
    direct = Plan(problem, metric, direct_recipes(metric))
    labelled = _with_labels(problem)
    if labelled is None or metric._is_function:
        return direct
    is_binary = problem.predictions.row_shape in ((), (1,), (2,))
    threshold = metric._options.get("threshold", 0.5)
    needs_own_cut = metric.name in _OF_PREDICTED_CLASSES and threshold != "best"
    needs_own_cut &= (metric.name, threshold) != ("accuracy", 0.5)
    if needs_own_cut and not (calibrate and is_binary and 0 < threshold < 1):
        return direct

    brier, log_loss = as_metric("brier"), as_metric("log_loss")
    raw: tuple[Recipe, ...] = (Recipe(log_loss, bootstrap=True), Recipe(brier))
    calibrated = (Recipe(log_loss),)
    if _count_rows(problem) >= _MANY_ROWS and metric.name in _SMOOTH:
        raw = calibrated = (Recipe(metric),)
    calibrator = "platt" if is_binary else "temperature"
    if not _holds_probabilities(labelled, n_threads):
        if not calibrate or metric.name in ("mse", "rmse"):
            return direct
        raw, calibrator = (), "platt"
    if not calibrate:
        of_order = metric._reads_order or (not is_binary and metric.name == "accuracy")
        return Plan(labelled, brier, raw, scale_is_free=of_order)
    return Plan(labelled, brier, raw, calibrated, calibrator, needs_own_cut, scale_is_free=True)


def pool_size(problem: Problem, n_models: int) -> int:
    """How many of the best models the bags draw from."""
    size = max(math.ceil(n_models * (1 - 0.5 * _noise(problem))), _SMALLEST_POOL)
    return min(size, n_models, _POOL_FOR_FUNCTION if problem.metric._is_function else size)


def options_for(recipe: Recipe, problem: Problem, pool: list[int], seed: int) -> SelectOptions:
    """Set the guards by the numbers of rows and models."""
    noise = _noise(problem)
    share = 1 - noise * (1 - min(max(math.cbrt(_WHOLE_POOL / len(pool)), _SMALLEST_SHARE), 1))
    options = SelectOptions()
    options.among = pool
    options.steps = min(round(25 / noise), 25 if problem.metric._is_function else 100)
    options.seed = seed
    bootstrap = recipe.bootstrap and _count_rows(problem) < _MANY_ROWS
    if bootstrap or share < 0.9:
        options.bags = (
            _BAGS_FOR_FUNCTION if problem.metric._is_function else math.ceil(_BAGS * noise)
        )
        options.bag_fraction = share
        options.bootstrap = bootstrap
    return options


def _count_rows(problem: Problem) -> int:
    """The rows, or if a class is rare, as many as would hold twenty times that class."""
    counted = slice(None) if problem.sample_weight is None else problem.sample_weight > 0
    y = problem.y[counted]
    if problem.classes is None:
        return len(y)
    return min(len(y), 20 * int(len(y) - np.bincount(y).max()) + 1)


def _noise(problem: Problem) -> float:
    return math.sqrt(_FEW_ROWS / max(_count_rows(problem), _FEW_ROWS))


def _with_labels(problem: Problem) -> Problem | None:
    if problem.classes is not None:
        return problem
    y = problem.y
    if problem.metric.name not in _SERVED_BY_PROBABILITIES or not ((y == 0) | (y == 1)).all():
        return None
    return dataclasses.replace(problem, y=y.astype(np.int32), classes=np.arange(2))


def _holds_probabilities(problem: Problem, n_threads: int) -> bool:
    try:
        native.score_models(
            *dataclasses.replace(problem, metric=as_metric("brier")).native(), n_threads
        )
    except ValueError:
        return False
    return True
