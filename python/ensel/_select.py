"""Greedy ensemble selection in one native call."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from ensel._advice import advise_on_selection
from ensel._arguments import check_flag, count_threads
from ensel._core import selection as native
from ensel._ensemble import Ensemble, ensemble_from
from ensel._metric import Metric
from ensel._options import as_options
from ensel._problem import read_problem


def select(
    predictions: Any,
    y: ArrayLike,
    metric: str | Metric,
    *,
    steps: int = 100,
    replace: bool = True,
    patience: int | None = None,
    time_limit: float | None = None,
    keep: int | float | None = None,
    init: int | Literal["auto"] = 0,
    bags: int = 1,
    bag_fraction: float = 0.5,
    bootstrap: bool = False,
    max_models: int | None = None,
    costs: ArrayLike | Mapping[Any, float] | None = None,
    budget: float | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    names: Iterable[Hashable] | None = None,
    model_axis: int = 1,
    on_invalid: Literal["raise", "drop"] = "raise",
    n_jobs: int | None = None,
    random_state: int = 0,
    progress: bool = False,
) -> Ensemble:
    """Build an ensemble by adding, step by step, the model that helps the metric most.

    Parameters
    ----------
    predictions : array, list, dict or frame
        Predictions for rows that the models were not trained on: an array of shape
        (samples, models) or (samples, models, classes or quantiles), a list or dict with one array
        a model, or a pandas or Polars frame with one column a model. It is read in place, and must
        not change during the call.
    y : array of shape (samples,)
        Class labels, or numbers.
    metric : str or Metric
        What to optimise, such as "log_loss", "roc_auc" or "rmse".
    steps : int, default 100
        The most picks to make after ``init``. The weights come from the step with the best score.
    replace : bool, default True
        Whether a model may be picked again.
    patience : int, optional
        Stop after this many steps in a row that do not improve on the best score.
    time_limit : float, optional
        Stop after this many seconds. The first pick is always made.
    keep : int or float, optional
        Consider only the best models: this many, or this share of them.
    init : int or "auto", default 0
        Start from this many of the best models, or from as many as score best together.
    bags : int, default 1
        If above 1, select this many times, each from a random share of the models, and average
        the weights.
    bag_fraction : float, default 0.5
        That share.
    bootstrap : bool, default False
        Whether each bag also resamples the rows.
    max_models : int, optional
        The most members that the ensemble may have.
    costs : array of shape (models,) or dict, optional
        What each model costs to keep or to run, for ``budget``.
    budget : float, optional
        The most that the members may cost together.
    sample_weight : array of shape (samples,), optional
        Counts: 2 repeats a row, and 0 leaves it out.
    classes : sequence, optional
        The labels in the order of the class columns; of two, the positive one last. By default
        they are sorted.
    names : sequence, optional
        One name for each model of an array or list.
    model_axis : {1, 0}, default 1
        The axis of an array that runs over the models, here and in `Ensemble.predict`.
    on_invalid : {"raise", "drop"}, default "raise"
        Whether a model that holds NaN or infinity is an error, or is left out with a warning.
    n_jobs : int, optional
        The most threads to use. By default, every usable CPU. No result depends on it.
    random_state : int, default 0
        The seed for the bags.
    progress : bool, default False
        Whether to count the steps on standard error.

    Returns
    -------
    Ensemble

    Examples
    --------
    >>> models = {"tree": [0.4, 0.9, 0.1], "net": [0.0, 0.5, 0.3], "coin": [0.5, 0.5, 0.5]}
    >>> select(models, [0, 1, 0], "brier", steps=4).members
    {'tree': 0.75, 'net': 0.25}
    """
    n_threads = count_threads(n_jobs)
    problem = read_problem(predictions, y, metric, sample_weight, classes, names, model_axis)
    options = as_options(
        problem.predictions.layout,
        steps=steps,
        replace=replace,
        patience=patience,
        time_limit=time_limit,
        keep=keep,
        init=init,
        bags=bags,
        bag_fraction=bag_fraction,
        bootstrap=bootstrap,
        max_models=max_models,
        costs=costs,
        budget=budget,
        on_invalid=on_invalid,
        random_state=random_state,
    )

    line = _ProgressLine()
    if check_flag("progress", progress):
        options.progress = line.show
    try:
        selection = native.select(*problem.native(), options, n_threads)
    finally:
        line.end()
    advise_on_selection(problem, selection.dropped)
    return ensemble_from(selection, problem)


class _ProgressLine:
    """A count of steps that rewrites itself on standard error."""

    is_shown = False

    def show(self, done: int, planned: int) -> None:
        self.is_shown = True
        print(f"\rensel: step {done:,} of {planned:,}", end="", file=sys.stderr, flush=True)

    def end(self) -> None:
        if self.is_shown:
            print(file=sys.stderr)
