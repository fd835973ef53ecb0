"""What the tools may ask of an ensemble beyond its public names. Only this knows how it is held."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ensel._core.calibration import ModelMaps
from ensel._ensemble import fitted_rows
from ensel._ensemble.ensemble import Ensemble
from ensel._ensemble.saving import FitMetadata
from ensel._inputs.arguments import Floats
from ensel._inputs.metric import Metric
from ensel._inputs.problem import Problem


def metadata_of(ensemble: Ensemble) -> FitMetadata:
    """Return the layout of its models, its metric and its settings."""
    return ensemble._origin


def with_settings(ensemble: Ensemble, **settings: Any) -> Ensemble:
    """Return a copy that also records these, and saves them."""
    metadata = ensemble._origin
    return replace(ensemble, _origin=replace(metadata, settings=metadata.settings | settings))


def was_fitted_to(ensemble: Ensemble, predictions: Mapping[Any, Floats]) -> bool:
    """Whether the members' predictions evidently include rows that fitted or calibrated it."""
    return fitted_rows.are_among(ensemble._origin, [predictions[key] for key in ensemble.members])


def as_probabilities(
    ensemble: Ensemble, predictions: Mapping[Any, Floats], metric: Metric | None = None
) -> dict[Any, Floats]:
    """Make logits and scores probabilities as the ensemble does, unless the metric needs none."""
    native, result = ensemble._native, dict(predictions)
    if metric is not None and not metric._needs_probabilities:
        return result
    keys = ensemble._origin.layout.keys
    for model, (key, reading) in enumerate(zip(keys, native.readings, strict=True)):
        if reading.endswith(("logits", "scores")) and key in result:
            result[key] = native.scaled(model, result[key]).reshape(result[key].shape)
    return result


def scorable(ensemble: Ensemble, problem: Problem) -> Problem:
    """Return the problem with its models `as_probabilities`, so that each can be scored alone."""
    given = problem.predictions
    if set(ensemble._native.readings) == {"as given"}:
        return problem
    models = dict(zip(given.layout.keys, given.models, strict=True))
    scaled = as_probabilities(ensemble, models, problem.metric)
    return replace(problem, predictions=replace(given, models=tuple(scaled.values())))


def toward_decisions(ensemble: Ensemble, blend: Floats) -> Floats:
    """Tilt a prediction, so that its likeliest class is the one that `decide` gives."""
    weights, cut = ensemble.class_weights, ensemble.threshold
    if weights is None and cut is not None and cut != 0.5:
        cut = float(np.clip(cut, 1e-15, 1 - 1e-15))
        weights = np.array([cut, 1 - cut])
    if weights is None:
        return blend
    is_one_column = blend.size == len(blend)
    tilted: Floats = (np.column_stack([1 - blend, blend]) if is_one_column else blend) * weights
    tilted /= tilted.sum(axis=1, keepdims=True)
    return tilted[:, 1].reshape(blend.shape) if is_one_column else tilted


def is_mean(ensemble: Ensemble) -> bool:
    """Whether it only averages and calibrates."""
    return ensemble._native.formula.is_mean


def calibrates_models(ensemble: Ensemble) -> bool:
    """Whether any model is calibrated before it is averaged."""
    return any(part.models is not None for part in ensemble._native.formula.parts)


def calibrates_output(ensemble: Ensemble) -> bool:
    """Whether any mean is calibrated."""
    formula = ensemble._native.formula
    return formula.output is not None or any(part.output is not None for part in formula.parts)


def kept_picks(ensemble: Ensemble) -> tuple[Floats, ModelMaps | None]:
    """Return each model's count in a single selection, and its members' calibrators."""
    (part,) = ensemble._native.formula.parts
    return part.counts, part.models
