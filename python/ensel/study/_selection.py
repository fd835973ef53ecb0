"""Families, selection, its guards and the baselines, on one draw of the selection rows."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import ensel
from ensel import combine
from ensel._ensemble.inspection import toward_decisions
from ensel._inputs.arguments import Floats
from ensel._output.warnings import expecting
from ensel.analysis import METRICS, Table, family_scores, family_weights, normalized_scores
from ensel.calibration import Platt, calibrate_models
from ensel.study._pool import Pool, Probabilities
from ensel.study._tasks import Labels

PLATT = Platt(logit="auto")  # One form for every model, so that the families compare.
CALIBRATIONS = ("raw", "platt", "isotonic")
GUARDS: dict[str, dict[str, Any]] = {
    "replacement": {"replace": True},
    "initialisation": {"init": "auto"},
    "pruning": {"keep": 0.2},
    "calibration": {"calibrate": PLATT},
    "bagging": {"bags": 20},
}
RECIPES = {
    "none": (),
    **{f"only {guard}": (guard,) for guard in GUARDS},
    **{f"all but {guard}": tuple(g for g in GUARDS if g != guard) for guard in GUARDS},
    "all": tuple(GUARDS),
}
# The guards are not judged by calibration_error, which a constant satisfies and which is by far the
# slowest to select on.
GUARDED_METRICS = tuple(metric for metric in METRICS if metric != "calibration_error")
# The published stacking is plain logistic regression.
_NO_PENALTY = 1e-8

# One method's test predictions, by the metric that it was fitted for.
Blends = dict[str, Floats]


def run_draw(pool: Pool, rows: slice, steps: int, seed: int) -> dict[str, Table]:
    """Calibrate and select on ``rows`` of the pool, and score on the others, all on one scale."""
    y, y_test = pool.y[rows], np.delete(pool.y, rows)
    held_out = {"raw": np.ascontiguousarray(pool.predictions[:, rows])}
    test = {"raw": np.delete(pool.predictions, rows, axis=1)}
    for method in CALIBRATIONS[1:]:
        fitted = calibrate_models(
            held_out["raw"], y, PLATT if method == "platt" else method, model_axis=0
        )
        held_out[method] = fitted.predict(held_out["raw"])
        test[method] = fitted.predict(test["raw"])

    @functools.cache
    def select(recipe: str, metric: str) -> ensel.Ensemble:
        options: dict[str, Any] = {"replace": False, "steps": steps, "random_state": seed}
        for guard in RECIPES[recipe]:
            options |= GUARDS[guard]
        return ensel.select(held_out["raw"], y, metric, model_axis=0, **options)

    def selected(recipe: str, metrics: Sequence[str] = METRICS) -> Blends:
        return {metric: select(recipe, metric).predict(test["raw"]) for metric in metrics}

    # The study selects on calibration_error alone, and judges weak libraries, on purpose.
    with expecting("base_rate_is_perfect", "no_skill"):
        auto_select = functools.partial(ensel.auto_select, random_state=seed)
        experiments = {
            "guards": {recipe: selected(recipe, GUARDED_METRICS) for recipe in RECIPES},
            "methods_platt": {
                "auto_select": _fit_each(auto_select, held_out["raw"], y, test["raw"]),
                "selection": selected("all"),
                **_baselines(held_out["platt"], y, test["platt"]),
            },
            "methods_raw": {
                "selection": selected("all but calibration"),
                **_baselines(held_out["raw"], y, test["raw"]),
            },
        }
        blends = {
            (experiment, method, metric): blend
            for experiment, methods in experiments.items()
            for method, by_metric in methods.items()
            for metric, blend in by_metric.items()
        }
        judge = normalized_scores(_models(held_out), y)
        scores = normalized_scores(_models(test) | blends, y_test)

    models = Table(scores.values[: len(judge.rows)], judge.rows, METRICS)
    labels = [f"{family}, {method}" for method in CALIBRATIONS for family in pool.families]
    families = family_scores(models, labels, chosen_by=judge)
    return {
        "models": models,
        "families": Table(families.values[:, :-1], families.rows, METRICS),
        "weights": family_weights({m: select("all", m) for m in METRICS}, pool.families),
        **{name: _own_scores(scores, name, methods) for name, methods in experiments.items()},
    }


def _fit_each(
    method: Callable[..., Any], library: Probabilities, y: Labels, test: Probabilities
) -> Blends:
    """The scores cut at 0.5, so an ensemble's own threshold is moved there."""
    fits = {metric: method(library, y, metric, model_axis=0) for metric in METRICS}
    return {
        metric: toward_decisions(fit, fit.predict(test))
        if isinstance(fit, ensel.Ensemble)
        else fit.predict(test)
        for metric, fit in fits.items()
    }


def _baselines(library: Probabilities, y: Labels, test: Probabilities) -> dict[str, Blends]:
    # Only the best model depends on the metric.
    problem = (library, y, "log_loss")
    others = {
        "average": combine.average(*problem, model_axis=0),
        "bayesian_average": combine.bayesian_average(*problem, model_axis=0),
        "stack": combine.stack(*problem, model_axis=0),
        "stack, no penalty": combine.stack(*problem, penalty=_NO_PENALTY, model_axis=0),
    }
    return {
        "best": _fit_each(combine.best, library, y, test),
        **{name: dict.fromkeys(METRICS, fitted.predict(test)) for name, fitted in others.items()},
    }


def _models(libraries: dict[str, Probabilities]) -> dict[Any, Any]:
    return dict(enumerate(model for method in CALIBRATIONS for model in libraries[method]))


def _own_scores(scores: Table, experiment: str, methods: dict[str, Blends]) -> Table:
    """Score each blend by the metric that it was fitted for."""
    metrics = next(iter(methods.values()))
    values = [[scores[(experiment, method, m), m] for m in metrics] for method in methods]
    return Table(values, methods, metrics)
