import enum
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._core.metric import Metric, Targets
from ensel._core.predictions import Predictions

MAX_STEPS: int
MAX_BAGS: int

class OnInvalid(enum.Enum):
    RAISE = 0
    DROP = 1
    FILL = 2

class Bag:
    def __init__(self, picks: list[int], stopped_early: bool) -> None: ...
    @property
    def picks(self) -> list[int]: ...
    @property
    def stopped_early(self) -> bool: ...

class SelectOptions:
    steps: int
    replace: bool
    patience: int | None
    time_limit: float | None
    keep_count: int | None
    keep_share: float | None
    init: int
    init_auto: bool
    start: list[int]
    bags: int
    bag_fraction: float
    bootstrap: bool
    seed: int
    max_models: int | None
    costs: list[float]
    budget: float | None
    on_invalid: OnInvalid
    progress: Callable[[int, int], None] | None

class Selection:
    @property
    def score(self) -> float: ...
    @property
    def cuts(self) -> NDArray[np.float64]: ...
    @property
    def threshold(self) -> float | None: ...

def select(
    predictions: Predictions,
    targets: Targets,
    metric: Metric,
    options: SelectOptions,
    n_threads: int,
) -> Selection: ...
def select_bags(
    predictions: Predictions,
    targets: Targets,
    metric: Metric,
    options: SelectOptions,
    first: int,
    last: int,
    n_threads: int,
) -> list[Bag]: ...

class Selector:
    def __init__(
        self,
        predictions: Predictions,
        targets: Targets,
        metric: Metric,
        on_invalid: OnInvalid,
        n_threads: int,
    ) -> None: ...
    def extend(self, more: Predictions) -> None: ...
    def best(self, within: float, among: NDArray[Any] | None) -> NDArray[np.intp]: ...
    def scores(self) -> NDArray[np.float64]: ...
    def add(self, model: int) -> None: ...
    def remove(self, model: int) -> None: ...
    def score(self) -> float | None: ...
    def counts(self) -> NDArray[np.intp]: ...
    def dropped(self) -> list[int]: ...
    def selection(self) -> Selection: ...
