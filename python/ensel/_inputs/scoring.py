"""Scoring models one by one, without blending them."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from ensel._core import metric as native
from ensel._core import selection
from ensel._inputs.advice import warn_about_outputs
from ensel._inputs.arguments import Floats, as_real_array, check_same_index
from ensel._inputs.audit import check_class_order
from ensel._inputs.frames import column_names
from ensel._inputs.metric import Metric
from ensel._inputs.predictions import Predictions, check_class_columns
from ensel._inputs.problem import Problem, make_problem
from ensel._output.diagnostics import UNDEFINED_METRIC, has_code

_ROWS_LOOKED_AT = 256
# Fewer values outside 0 to 1, or ones that are nearer, are faults among probabilities.
_SHARE_OUTSIDE, _FAR = 0.1, 0.01


def score_one_model(
    metric: Metric,
    y: ArrayLike | None,
    p: ArrayLike,
    sample_weight: ArrayLike | None,
    classes: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> float:
    """Return the score of the predictions ``p``, which errors call by that name."""
    model = as_real_array("p", p)
    if model.ndim not in (1, 2) or model.size == 0:
        raise ValueError(
            "p must be one model's predictions, of shape (samples,) or (samples, classes), and "
            f"not empty; got shape {model.shape}"
        )
    problem = make_problem(Predictions((model,), ("p",)), y, metric, sample_weight, classes, groups)
    if len(problem.y) != len(model):
        raise ValueError(f"p has {len(model)} rows, but y has {len(problem.y)}")
    check_same_index(y=y, p=p, sample_weight=sample_weight, groups=groups)
    if problem.y.ndim == 2:
        check_class_columns({"p": p}, column_names(y), "outputs")
    score = float(score_each(problem)[0])
    if classes is None and is_alphabetical(problem):
        check_class_order(problem)
    warn_about_outputs(problem)
    return score


def score_each(problem: Problem, n_threads: int = 0) -> Floats:
    """Return each model's own score, by default on every usable CPU."""
    return native.score_models(*problem.native(), n_threads)


def holds_logits(problem: Problem) -> bool:
    """Tell whether the metric needs probabilities, and some model evidently gives other scores."""
    step = problem.predictions.n_rows // _ROWS_LOOKED_AT + 1
    return problem.metric._needs_probabilities and any(
        np.mean(abs(model[::step] - 0.5) > 0.5 + _FAR) > _SHARE_OUTSIDE
        for model in problem.predictions.models
    )


def is_undefined(error: ValueError, problem: Problem) -> bool:
    """Tell whether scoring these rows failed because they lack a class or an event.

    A user's function has no code to say so, and there the rows are asked.
    """
    if has_code(error, UNDEFINED_METRIC):
        return True
    if not problem.metric._is_function:
        return False
    counts = slice(None) if problem.sample_weight is None else problem.sample_weight > 0
    y = (problem.y if problem.events is None else problem.events)[counts]
    if problem.classes is not None:
        return len(np.unique(y)) < len(problem.classes)
    return len(y) < 2 or bool((y.min(axis=0) == y.max(axis=0)).any())


def score_blend(problem: Problem, blend: Floats) -> float:
    """Return the score of a blend of the problem's models."""
    return float(score_each(_alone(blend, problem))[0])


def assess(blend: Floats, problem: Problem, n_threads: int) -> selection.Selection:
    """Return the selection of a blend on its own, for its score and threshold."""
    options = selection.SelectOptions()
    options.steps = 1
    return selection.select(*_alone(blend, problem).native(), options, n_threads)


def is_alphabetical(problem: Problem) -> bool:
    """Tell whether the classes are text in the order that is guessed, here or by the reader."""
    classes = problem.classes
    return (
        classes is not None
        and classes.dtype.kind in "OSUT"
        and classes.tolist() == sorted(classes.tolist(), key=str)
    )


def _alone(blend: Floats, problem: Problem) -> Problem:
    return dataclasses.replace(problem, predictions=Predictions((blend,), ("blend",)))
