"""Calibration of a checked problem's models, or of their blend, by a method that the user named."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._core import calibration as native
from ensel._inputs.arguments import Floats, check_choice
from ensel._inputs.predictions import Predictions
from ensel._inputs.problem import Problem
from ensel.calibration._beta import Beta
from ensel.calibration._calibrator import Calibrator
from ensel.calibration._isotonic import Isotonic
from ensel.calibration._platt import Platt
from ensel.calibration._temperature import Temperature
from ensel.calibration._venn_abers import VennAbers

_NAMED: dict[str, Callable[[], Calibrator]] = {
    "platt": lambda: Platt(logit="auto"),
    "isotonic": Isotonic,
    "beta": Beta,
    "temperature": Temperature,
    "venn_abers": VennAbers,
}


@dataclass(frozen=True, eq=False)
class FittedModels:
    """One fitted calibrator a model, held natively."""

    maps: native.ModelMaps

    def apply(self, predictions: Predictions, n_threads: int) -> NDArray[np.float32]:
        """Return the calibrated models, models first and C-contiguous."""
        calibrated = self.maps.predict_float32(predictions.native(), n_threads)
        return calibrated.reshape(-1, predictions.n_rows, *predictions.row_shape)

    def subset(self, model_indices: Iterable[int]) -> "FittedModels":
        """Keep these models, in this order."""
        return FittedModels(self.maps.subset(list(model_indices)))


def as_calibrator(argument_name: str, method: Any) -> Calibrator:
    """Return a new, unfitted calibrator for a name or an unfitted calibrator."""
    if isinstance(method, str):
        return _NAMED[check_choice(argument_name, method.lower(), _NAMED)]()
    if not isinstance(method, Calibrator):
        raise TypeError(
            f"{argument_name} must be one of {', '.join(map(repr, _NAMED))}, or a calibrator from "
            f"ensel.calibration such as Platt(); got {method!r}"
        )
    if hasattr(method, "classes_"):
        raise ValueError(
            f"{argument_name} is already fitted, and its fit would not be used; give a new {method}"
        )
    return copy.copy(method)


def fit_models(
    problem: Problem, method: str | Calibrator, n_threads: int, skip: Iterable[int] = ()
) -> FittedModels:
    """Fit every model but those in ``skip``, which are not read and come out as NaN."""
    calibrator = as_calibrator("calibrate", method)
    targets = targets_for(calibrator, problem)
    weights = problem.sample_weight
    return FittedModels(
        calibrator._fit_maps(problem.predictions, targets, weights, list(skip), n_threads)
    )


def fit_output(
    blend: Floats, problem: Problem, method: str | Calibrator, n_threads: int = 0
) -> Calibrator:
    """Return a new calibrator fitted to a blend of the problem's models."""
    calibrator = as_calibrator("calibrate_output", method)
    targets = targets_for(calibrator, problem)
    view = Predictions((blend,), ("blend",))
    maps = calibrator._fit_maps(view, targets, problem.sample_weight, (), n_threads)
    return calibrator._adopt(maps, problem.classes)


def targets_for(calibrator: Calibrator, problem: Problem) -> NDArray[Any]:
    """Return the problem's targets as the calibrator takes them, if it can."""
    y = problem.y
    if problem.classes is not None:
        return y
    if problem.predictions.row_shape not in ((), (1,)):
        raise ValueError("quantiles, or other columns of values, cannot be calibrated; turn it off")
    if calibrator._takes_as_values(y):
        return y
    # Squared error takes 0 and 1 as numbers, and they are labels just as well.
    if not ((y == 0) | (y == 1)).all():
        raise ValueError(
            f"{type(calibrator).__name__} calibrates class probabilities, but y is taken as "
            'numbers other than 0 and 1; use "isotonic", or give classes= if they are labels'
        )
    return y.astype(np.int32)
