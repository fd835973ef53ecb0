"""Greedy ensemble selection in one native call."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from ensel._core import recipes
from ensel._ensemble.ensemble import Ensemble, wrap_ensemble
from ensel._fit.distributed import bag_runner
from ensel._fit.options import as_options, showing_progress
from ensel._fit.start import Start
from ensel._inputs.advice import warn_about_selection
from ensel._inputs.arguments import Seed, as_seed, count_threads
from ensel._inputs.audit import audited
from ensel._inputs.metric import MetricLike
from ensel._inputs.problem import read_problem
from ensel._output.progress import ProgressOption
from ensel.calibration._calibrator import Calibrator
from ensel.calibration._fitting import as_calibrator


def select(
    predictions: Any,
    y: ArrayLike | None,
    metric: MetricLike,
    *,
    steps: int = 100,
    replace: bool = True,
    patience: int | None = None,
    time_limit: float | None = None,
    keep: int | float | None = None,
    init: int | Literal["auto"] = 0,
    start: Start | None = None,
    bags: int = 1,
    bag_fraction: float = 0.5,
    bootstrap: bool = False,
    calibrate: str | Calibrator | None = None,
    calibrate_output: str | Calibrator | None = None,
    max_models: int | None = None,
    costs: ArrayLike | Mapping[Any, float] | None = None,
    budget: float | None = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    names: Iterable[Hashable] | None = None,
    model_axis: int = 1,
    on_invalid: Literal["raise", "drop", "fill"] = "raise",
    n_jobs: int | None = None,
    random_state: Seed = 0,
    progress: ProgressOption = False,
) -> Ensemble:
    """Build an ensemble by adding, step by step, the model that helps the metric most.

    Parameters
    ----------
    predictions : array, list, dict or frame
        Predictions for rows that the models were not trained on: an array of shape
        (samples, models) or (samples, models, classes or quantiles), a list or dict with one array
        a model, or a pandas or Polars frame with one column a model. It is read in place, and must
        not change during the call.
    y : array of shape (samples,) or (samples, outputs), or None
        Class labels, or numbers; one column for each of many outputs or soft labels; a structured
        array of (event, time) for "concordance"; or None for "log_score".
    metric : str, Metric or scorer
        What to optimise, such as "log_loss", "roc_auc" or "rmse". See `Metric`.
    steps : int, default 100
        The most picks to make after the first ones, from ``init`` or ``start``. The weights come
        from the step with the best score.
    replace : bool, default True
        Whether a model may be picked again. If not, selection ends when the models run out.
    patience : int, optional
        Stop after this many steps in a row that do not beat the best score by more than a tie.
    time_limit : float, optional
        Stop after this many seconds. The first pick is always made.
    keep : int or float, optional
        Consider only the best models: this many, or this share of them.
    init : int or "auto", default 0
        Start from this many of the best models, or from as many as score best together.
    start : Ensemble or dict, optional
        Go on from the picks of an earlier selection, or from ``{name or index: count}``.
    bags : int, default 1
        If above 1, select this many times, each from a random share of the models, and average
        the weights.
    bag_fraction : float, default 0.5
        That share.
    bootstrap : bool, default False
        Whether each bag also resamples the rows.
    calibrate : str or calibrator, optional
        Calibrate each model first: "platt", "isotonic", "beta", "temperature", "venn_abers",
        "matrix" or an unfitted calibrator from `ensel.calibration`.
    calibrate_output : str or calibrator, optional
        Calibrate the blend last, likewise.
    max_models : int, optional
        The most members that the ensemble may have.
    costs : array of shape (models,) or dict, optional
        What each model costs to keep or to run, for ``budget``.
    budget : float, optional
        The most that the members may cost together.
    sample_weight : array of shape (samples,), optional
        Counts: 2 repeats a row, and 0 leaves it out.
    groups : array of shape (samples,), optional
        Rows of one group, such as a patient, are resampled together. "ndcg" ranks within them.
    classes : sequence, optional
        The labels in the order of the class columns; of two, the positive one last. By default
        they are sorted.
    names : sequence, optional
        One name for each model of an array or list.
    model_axis : {1, 0}, default 1
        The axis of an array that runs over the models, here and in `Ensemble.predict`.
    on_invalid : {"raise", "drop", "fill"}, default "raise"
        Whether a model that holds NaN or infinity is an error, or is left out with a warning. With
        "fill", a NaN takes the median of the models that have that row and column, and a row that
        none has is left out with a warning. A dropped model keeps its index, and a finite value
        out of range is always an error.
    n_jobs : int, optional
        The most threads to use. By default, every usable CPU. No result depends on it.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the bags, or a generator to draw it from; None is NumPy's global one.
    progress : bool or callable, default False
        Whether to count the steps on standard error; or ``function(done, planned)``, to be told
        of them about every 50 ms and at the end.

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
    problem = read_problem(
        predictions, y, metric, sample_weight, classes, names, model_axis, groups
    )
    settings: dict[str, Any] = {
        "steps": steps,
        "replace": replace,
        "patience": patience,
        "time_limit": time_limit,
        "keep": keep,
        "init": init,
        "bags": bags,
        "bag_fraction": bag_fraction,
        "bootstrap": bootstrap,
        "max_models": max_models,
        "budget": budget,
        "on_invalid": on_invalid,
        "random_state": as_seed(random_state),
    }
    options = as_options(problem.predictions.layout, costs=costs, start=start, **settings)
    calibrations = {}
    for name, method in [("calibrate", calibrate), ("calibrate_output", calibrate_output)]:
        if method is not None:
            settings[name] = as_calibrator(name, method)
            calibrations[name] = settings[name]._options()
    rescales = "calibrate" in calibrations and calibrations["calibrate"].can_reverse
    problem = audited(problem, rescales=rescales)

    with showing_progress(options, progress):
        fitted = recipes.select(
            *problem.native(),
            options,
            calibrations.get("calibrate"),
            calibrations.get("calibrate_output"),
            bag_runner(problem, n_threads) if bags > 1 else None,
            n_threads,
        )
    warn_about_selection(problem, on_invalid, fitted.dropped)
    return wrap_ensemble(fitted, problem, **settings)
