"""Each model's own score."""

from collections.abc import Hashable, Iterable
from typing import Any

from numpy.typing import ArrayLike

from ensel._ensemble.inspection import scorable
from ensel._fit.blend import blend
from ensel._inputs.advice import warn_about_outputs
from ensel._inputs.arguments import Floats, count_threads
from ensel._inputs.audit import CLASS_ORDER, check_class_order, misplaced_classes
from ensel._inputs.metric import MetricLike
from ensel._inputs.problem import read_problem
from ensel._inputs.scoring import holds_logits, is_alphabetical, score_each
from ensel._output.diagnostics import OUT_OF_DOMAIN, InputError, Model, has_code
from ensel._output.warnings import warn, warns_once


@warns_once
def score_models(
    predictions: Any,
    y: ArrayLike | None,
    metric: MetricLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    names: Iterable[Hashable] | None = None,
    model_axis: int = 1,
    n_jobs: int | None = None,
) -> Floats:
    """Return each model's own score, in input order. The arguments are those of `select`.

    Where the metric needs probabilities, logits and other scores are turned into them as in
    `blend`, by a map that is fitted to these rows, and with a warning.

    Examples
    --------
    >>> score_models({"good": [0.1, 0.8], "bad": [0.6, 0.3]}, [0, 1], "roc_auc")
    array([1., 0.])
    """
    n_threads = count_threads(n_jobs)
    problem = read_problem(
        predictions, y, metric, sample_weight, classes, names, model_axis, groups
    )
    try:
        scores = score_each(problem, n_threads)
    except InputError as error:
        if not (has_code(error, OUT_OF_DOMAIN) and holds_logits(problem)):
            raise
        scaled = blend(
            predictions,
            y,
            metric,
            max_models=1,
            sample_weight=sample_weight,
            groups=groups,
            classes=classes,
            names=problem.predictions.names,
            model_axis=model_axis,
            n_jobs=n_jobs,
        )
        problem = scorable(scaled, problem)
        scores = score_each(problem, n_threads)
        warn(
            Model(error.diagnostic.model),
            " gives logits or other scores; each such model is scored after a map to probabilities "
            "that is fitted to these rows, so convert them first to score them as they stand",
            code="scores_mapped",
        )
    if is_alphabetical(problem):
        check_class_order(problem)
    elif parts := misplaced_classes(problem):  # These are the true scores of what was given.
        warn(*parts, code=CLASS_ORDER)
    warn_about_outputs(problem)
    return scores
