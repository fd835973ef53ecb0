"""The states that earlier releases pickled, turned into today's.

Each function is given every state of its class, and so leaves a current one as it is. The pickles
of ensel 0.1 carry no version, so a state is known by its keys.
"""

import json
import math
from collections.abc import Callable
from typing import Any

from ensel._core import ensemble as native

State = dict[str, Any]


def _ensemble(state: State) -> State:
    if "json" in state:
        return state
    layout, classes = state["_layout"], state["classes"]
    parts = [
        native.Part(
            part.counts, part.models and part.models.maps, part.output and part.output._maps
        )
        for part in state["_parts"]
    ]
    fitted = native.Ensemble(
        native.Formula(
            layout.n_models,
            max((*layout.row_shape, 1)),
            0 if classes is None else len(classes),
            parts,
            state["_output"] and state["_output"]._maps,
        )
    )
    fitted.score, fitted.threshold = state["score"], state["threshold"]
    fitted.stopped_early = state["stopped_early"]
    if state["order"] is not None:
        fitted.order, fitted.trajectory = state["order"].tolist(), state["trajectory"].tolist()
    description = native.Description()
    description.metric = json.dumps({"name": state["_metric_name"], "options": None})
    private = ("layout", "metric_name", "metric_options", "settings")
    fields = {name: state[f"_{name}"] for name in private}
    return {"json": fitted.to_json(description), "classes": classes, **fields}


def _calibrated_models(state: State) -> State:
    if isinstance(models := state["_models"], tuple):
        return state
    return state | {"_models": (models.maps.n_classes, models.maps.to_dicts())}


def _cross_validation(state: State) -> State:
    added = {"pooled": math.nan, "_method_name": "a method", "_judged": None}
    return added | {"_scorer": state.pop("_judge", None)} | state


def _adding(**fields: Any) -> Callable[[State], State]:
    return lambda state: fields | state


_estimator = _adding(preset=None, time_limit=None, refit=False, progress=False)

# By the class's stored name.
MIGRATIONS: dict[str, Callable[[State], State]] = {
    "ensel.CrossValidation": _cross_validation,
    "ensel.Ensemble": _ensemble,
    "ensel.Judge": _adding(fits=None),
    "ensel.calibration.CalibratedModels": _calibrated_models,
    "ensel.combine.Combination": _adding(_of_probabilities=False, _rising=None, _scales=None),
    "ensel.compress.Student": _adding(_class_weights=None),
    "ensel.integrations.autogluon.EnsembleSelection": _adding(
        blend=False, ensemble_=None, _recipe_weights=None
    ),
    "ensel.sklearn.EnsembleSelectionClassifier": _estimator,
    "ensel.sklearn.EnsembleSelectionRegressor": _estimator,
}
