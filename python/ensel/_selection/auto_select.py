"""Selection with nothing to tune."""

import dataclasses
import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._core import metric as native
from ensel._core.selection import SelectOptions
from ensel._ensemble.ensemble import Ensemble, Part, ensemble_from
from ensel._inputs.advice import advise_on_class_order, advise_on_dropped
from ensel._inputs.arguments import Floats, Seed, as_seed, check_flag, count_threads
from ensel._inputs.metric import Metric
from ensel._inputs.problem import Problem, read_problem
from ensel._selection.options import as_options
from ensel._selection.output_scaling import cut_mover, for_stretching, shrunk_calibrator
from ensel._selection.recipes import Plan, Recipe, direct_recipes, make_plan, options_for, pool_size
from ensel._selection.run import Run, for_the_record, part_of

Indices = NDArray[np.intp]

_STRETCH_ROUNDS = 2

# Rough costs, for each value in the library, of the work that a time limit cannot cut short.
_SECONDS_TO_START = 2e-9
_SECONDS_TO_CALIBRATE = 25e-9


def auto_select(
    predictions: Any,
    y: ArrayLike,
    metric: str | Metric,
    *,
    calibrate: bool = True,
    time_limit: float | None = None,
    max_models: int | None = None,
    costs: ArrayLike | Mapping[Any, float] | None = None,
    budget: float | None = None,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    names: Iterable[Hashable] | None = None,
    model_axis: int = 1,
    on_invalid: Literal["raise", "drop"] = "raise",
    n_jobs: int | None = None,
    random_state: Seed = 0,
    progress: bool = False,
) -> Ensemble:
    """Build the ensemble that should score best on new rows. This is the call to start with.

    It averages several pruned, bagged selections, whose settings follow from the task, the metric
    and the numbers of rows and models, and may improve between versions.

    Parameters
    ----------
    calibrate : bool, default True
        Whether a classifier's models and blend may be calibrated. If not, `Ensemble.predict` is
        exactly the mean under `Ensemble.weights`.
    predictions, y, metric, time_limit, max_models, costs, budget, sample_weight, classes, names, \
model_axis, on_invalid, n_jobs, random_state, progress
        As for `select`. Without ``max_models`` a large library gives hundreds of members.

    Returns
    -------
    Ensemble

    Examples
    --------
    >>> models = {"low": [0.0, 1.0, 2.0], "high": [2.0, 3.0, 4.0], "far": [9.0, 9.0, 9.0]}
    >>> auto_select(models, [1, 2, 3], "rmse").members
    {'low': 0.5, 'high': 0.5}
    """
    n_threads = count_threads(n_jobs)
    calibrate = check_flag("calibrate", calibrate)
    problem = read_problem(predictions, y, metric, sample_weight, classes, names, model_axis)
    settings: dict[str, Any] = {
        "time_limit": time_limit,
        "max_models": max_models,
        "budget": budget,
        "on_invalid": on_invalid,
        "random_state": as_seed(random_state),
    }
    caps = as_options(problem.predictions.layout, steps=1, costs=costs, **settings)

    with Run(problem, n_threads, time_limit, progress) as run:
        # Finding the best model checks the input, and gives an answer however short the time.
        first = run.select(problem, caps)
        advise_on_dropped(problem, first.dropped)
        advise_on_class_order(problem, first.dropped)
        cook = _Cook(run, calibrate, caps.seed)
        models = np.setdiff1d(np.arange(len(first.counts)), first.dropped)
        if budget is not None:
            models = models[np.array(caps.costs)[models] <= budget]
        ensemble = cook.improve(ensemble_from(first, problem), models)

        if len(caps.admit_each(np.flatnonzero(ensemble.weights).tolist())) < len(ensemble.members):
            ensemble = _cut_down(ensemble, int(first.order[0]), caps)
            ensemble = cook.improve(ensemble, np.flatnonzero(ensemble.weights))
    return dataclasses.replace(
        run.assessed(ensemble),
        order=None,
        trajectory=None,
        stopped_early=cook.stopped_early,
        _settings=for_the_record({"method": "auto_select", "calibrate": calibrate, **settings}),
    )


class _Cook:
    """Follows a plan's recipes, for as long as there is time."""

    def __init__(self, run: Run, calibrate: bool, seed: int) -> None:
        self._run = run
        self._calibrate = calibrate
        self._stages = itertools.count(1)
        self._seed = seed << 32
        self.stopped_early = False

    def improve(self, fallback: Ensemble, models: Indices) -> Ensemble:
        """Return an ensemble of these models, or the fallback if there is no time."""
        run = self._run
        whole = run.problem.predictions
        n_values = len(models) * whole.models[0].size
        if not self._has_time(n_values):
            return fallback
        given = whole if len(models) == len(whole.models) else whole.only(models.tolist())
        problem = dataclasses.replace(run.problem, predictions=given)
        plan = make_plan(problem, self._calibrate, run.n_threads)

        parts = []
        if plan.raw and self._has_time(n_values):
            parts += self._part(plan, plan.raw, None)
        if plan.calibrated and self._has_time(n_values, _SECONDS_TO_CALIBRATE):
            parts += self._part(plan, plan.calibrated, plan.calibrator)
        if not parts:
            return fallback
        for i, part in enumerate(parts):
            counts = np.zeros(len(whole.models))
            counts[models] = part.counts
            parts[i] = dataclasses.replace(part, counts=counts)
        ensemble = dataclasses.replace(fallback, _parts=tuple(parts), _output=None)
        if not plan.moves_cut:
            return ensemble
        blend = ensemble._predict_from(whole, run.n_threads)
        return dataclasses.replace(ensemble, _output=cut_mover(blend, problem, run.n_threads))

    def _part(self, plan: Plan, recipes: tuple[Recipe, ...], calibrator: str | None) -> list[Part]:
        """Return the mean of the recipes as one part, or none if there is no time."""
        run, calibrators, problem = self._run, None, plan.problem
        if calibrator is not None:
            calibrators, problem = run.calibrate(_counting_rows(problem), calibrator)
        pool = self._best_models(problem, plan.pruned_by)
        counts = self._follow(recipes, problem, pool)
        if not counts.any():
            return []
        for _ in range(_STRETCH_ROUNDS if plan.scale_is_free else 0):
            stretched = for_stretching(self._blend(counts, problem), problem)
            if stretched is None:
                break
            again = self._follow(direct_recipes(stretched.metric), stretched, pool)
            counts = counts if self.stopped_early else again
        part = part_of(counts, calibrators)
        if plan.calibrator is None:
            return [part]
        output = shrunk_calibrator(self._blend(counts, problem), problem, run.n_threads)
        return [dataclasses.replace(part, output=output)]

    def _follow(self, recipes: tuple[Recipe, ...], problem: Problem, pool: list[int]) -> Floats:
        """Return the sum of the weights of those recipes that there is time for."""
        models = problem.predictions.models
        counts = np.zeros(len(models))
        for recipe in recipes:
            if self._has_time(len(models) * models[0].size):
                stage = next(self._stages)
                options = options_for(recipe, problem, pool, self._seed + stage)
                guided = dataclasses.replace(problem, metric=recipe.metric)
                selection = self._run.select(guided, options, f"recipe {stage}, ")
                counts += selection.counts / selection.counts.sum()
                self.stopped_early |= selection.stopped_early
        return counts

    def _blend(self, counts: Floats, problem: Problem) -> Floats:
        return Part(counts).predict(
            np.arange(len(counts)), problem.predictions, self._run.n_threads
        )

    def _best_models(self, problem: Problem, metric: Metric) -> list[int]:
        n_models = len(problem.predictions.models)
        size = pool_size(problem, n_models)
        if size == n_models:
            return list(range(n_models))
        judged = dataclasses.replace(problem, metric=metric)
        scores = native.score_models(*judged.native(), self._run.n_threads)
        ranked = np.argsort(-scores if metric.greater_is_better else scores, kind="stable")
        return sorted(ranked[:size].tolist())

    def _has_time(self, n_values: int, value_seconds: float = _SECONDS_TO_START) -> bool:
        self.stopped_early |= not self._run.has_time_for(n_values * value_seconds)
        return not self.stopped_early


def _counting_rows(problem: Problem) -> Problem:
    """Platt takes weights as counts, so light ones are scaled up to average 1."""
    weights = problem.sample_weight
    if weights is None:
        return problem
    mean = weights.sum() / np.count_nonzero(weights)
    return dataclasses.replace(problem, sample_weight=weights / min(mean, 1))


def _cut_down(ensemble: Ensemble, best: int, caps: SelectOptions) -> Ensemble:
    """Keep the best single model and the heaviest members that fit beside it.

    A heavy member may be good only in company, such as one of two with opposite errors.
    """
    weights = ensemble.weights
    weights[best] += 1
    kept = caps.admit_each(
        np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
    )
    counts = np.zeros(len(weights))
    counts[kept] = weights[kept]
    return dataclasses.replace(ensemble, _parts=(Part(counts),), _output=None)
