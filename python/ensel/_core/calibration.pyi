import enum

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

class Interpolation(enum.Enum):
    linear = 0
    step = 1
    centered = 2

def pav(y: _Floats, weights: _Floats | None, increasing: bool, n_threads: int) -> _Floats: ...
def fit_isotonic(
    scores: _Floats,
    y: _Floats,
    weights: _Floats | None,
    increasing: bool,
    interpolation: Interpolation,
    n_threads: int,
) -> tuple[_Floats, _Floats, bool]: ...
def predict_curve(
    knots: _Floats, values: _Floats, step: bool, scores: _Floats, n_threads: int
) -> _Floats: ...
def fit_platt(
    scores: _Floats, labels: NDArray[np.int32], weights: _Floats | None, logit: bool, n_threads: int
) -> tuple[bool, float, float, float, float]: ...
def predict_sigmoid(
    logit: bool,
    scale: float,
    center: float,
    slope: float,
    intercept: float,
    scores: _Floats,
    n_threads: int,
) -> _Floats: ...
