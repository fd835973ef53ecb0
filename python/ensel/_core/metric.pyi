from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ensel._core.predictions import Predictions

_Floats = NDArray[np.float64]

class Targets:
    def __init__(
        self, labels: NDArray[np.int32] | None, values: _Floats | None, weights: _Floats | None
    ) -> None: ...

class Metric:
    def __init__(
        self,
        name: str,
        threshold: float | None,
        best_threshold: bool,
        fraction: float | None,
        window: int | None,
        expected_ties: bool | None,
        eps: float | None,
        quantiles: list[float],
    ) -> None: ...
    @staticmethod
    def from_function(
        function: Callable[[_Floats, _Floats], float], greater_is_better: bool
    ) -> Metric: ...
    @staticmethod
    def names() -> list[str]: ...
    @property
    def name(self) -> str: ...
    @property
    def greater_is_better(self) -> bool: ...
    @property
    def takes_labels(self) -> bool: ...
    @property
    def takes_values(self) -> bool: ...
    @property
    def reads_order(self) -> bool: ...

def score_models(
    predictions: Predictions, targets: Targets, metric: Metric, n_threads: int
) -> _Floats: ...
