from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._core.metric import Metric
from ensel._core.predictions import Predictions

_Floats = NDArray[np.float64]
_Progress = Callable[[int, int], object] | None
# The ensemble; the backtest's predictions, dates, weights and repeats; the outcomes too late.
_Fit = tuple[ForecastEnsemble, _Floats, _Floats, _Floats, NDArray[np.uintp], int]

class Rows:
    def __init__(
        self,
        issued: _Floats | None,
        due: _Floats | None,
        y: _Floats | None,
        series: NDArray[np.int32] | None,
        weights: _Floats | None,
        scales: _Floats | None,
        series_names: list[str],
        model_names: list[str],
    ) -> None: ...

class ForecastEnsemble:
    def predict(self, predictions: Predictions, rows: Rows, n_threads: int) -> _Floats: ...
    def update(
        self, predictions: Predictions, rows: Rows, progress: _Progress, n_threads: int
    ) -> _Fit: ...
    def open_rows(self) -> tuple[list[str], dict[str, NDArray[Any]]]: ...
    @property
    def metric(self) -> tuple[str, dict[str, Any]]: ...
    @property
    def n_columns(self) -> int: ...
    @property
    def n_classes(self) -> int: ...
    @property
    def model_names(self) -> list[str]: ...
    @property
    def weights(self) -> _Floats: ...
    @property
    def first_open_date(self) -> float: ...
    @property
    def description(self) -> str: ...
    def to_json(self, description: str) -> bytes: ...
    @staticmethod
    def from_json(text: bytes) -> ForecastEnsemble: ...

def blend_forecasts(
    predictions: Predictions,
    rows: Rows,
    metric: Metric,
    progress: _Progress,
    n_threads: int,
    backtest: bool = True,
) -> _Fit: ...
def count_classes(metric: Metric, n_columns: int) -> int: ...
def number_items(items: NDArray[np.uint8]) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
