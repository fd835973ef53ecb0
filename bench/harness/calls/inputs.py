"""The same synthetic models in every form that the calls take, at one size."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ensel

from .. import panels, stackers, synthetic
from .call import Yardstick

LEVELS = (0.1, 0.5, 0.9)


def one_read(cells: NDArray[Any]) -> Yardstick:
    """A matrix-vector product over the values."""
    table = cells.reshape(len(cells), -1)
    return Yardstick("one read", partial(np.dot, table, np.ones(table.shape[1], table.dtype)))


@dataclass(frozen=True)
class Problem:
    """The first three arguments of a fit, its keywords, and the stacker that rivals it."""

    arguments: tuple[Any, Any, Any]
    stacker: Yardstick
    keywords: dict[str, Any]


class Inputs:
    def __init__(self, n_rows: int, n_models: int, folder: Path) -> None:
        self.folder = folder
        self.p, self.y = synthetic.binary(n_rows, n_models)
        self.values = np.log(self.p.clip(1e-6) / (1 - self.p).clip(1e-6))
        noise = np.random.default_rng(2).normal(size=n_rows)
        self.truth = self.values[:, ::2].mean(axis=1) + noise
        self.classes, self.labels = synthetic.multiclass(n_rows // 5, n_models, 5)
        self.read = one_read(self.p)
        self.logistic = Yardstick("the stacker", partial(stackers.logistic, self.p, self.y))
        self.ridge = Yardstick("the stacker", partial(stackers.ridge, self.values, self.truth))

    def by_metric(self, metric: str) -> Problem:
        if metric in ("rmse", "mae"):
            return Problem((self.values, self.truth, metric), self.ridge, {})
        return Problem((self.p, self.y, metric), self.logistic, {})

    def other_forms(self) -> dict[str, Problem]:
        """Each holds as many values as the plain array."""
        import pandas as pd
        import polars as pl

        n_rows, n_models = self.p.shape
        columns = {f"m{model}": self.p[:, model].copy() for model in range(n_models)}
        gappy = np.where(np.random.default_rng(1).random(self.p.shape) < 0.02, np.nan, self.p)
        third = n_rows // 3
        spread = self.values[:third, :, None] + np.float32([-1.3, 0, 1.3])
        outputs = self.values[: 3 * third].reshape(3, third, n_models).transpose(1, 2, 0).copy()
        truths = self.truth[: 3 * third].reshape(3, third).T.copy()
        of_classes = Yardstick("the stacker", partial(stackers.logistic, self.classes, self.labels))

        def binary(predictions: Any, **keywords: Any) -> Problem:
            return Problem((predictions, self.y, "log_loss"), self.logistic, keywords)

        pinball = ensel.Metric("pinball", quantiles=LEVELS)
        return {
            "pandas": binary(pd.DataFrame(columns)),
            "Polars": binary(pl.DataFrame(columns)),
            "weights": binary(self.p, sample_weight=synthetic.sample_weights(n_rows)),
            "groups": binary(self.p, groups=np.arange(n_rows) // 10),
            "gaps": binary(gappy, on_invalid="fill"),
            "5 classes": Problem((self.classes, self.labels, "log_loss"), of_classes, {}),
            "3 quantiles": Problem((spread, self.truth[:third], pinball), self.ridge, {}),
            "3 outputs": Problem((outputs, truths, "rmse"), self.ridge, {}),
        }

    @cached_property
    def blend(self) -> ensel.Ensemble:
        return ensel.blend(self.p, self.y, "log_loss")

    @cached_property
    def forecasts(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The rows of 25 issue dates and two horizons, and those of the next date."""
        n_rows, n_models = self.p.shape
        shape, errors = (26, n_rows // 50, 2), np.linspace(1, 3, n_models)
        made = panels.noisy_models(np.random.default_rng(0), shape, errors)
        rows = panels.panel(made[0].astype(np.float32), made[1], None)
        del rows["metric"]
        past, new = (slice(n_rows), slice(n_rows, None))
        return {k: v[past] for k, v in rows.items()}, {k: v[new] for k, v in rows.items()}

    @cached_property
    def table(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Eight features, classes and values, for the calls that train. It has fewer rows."""
        n_rows = max(len(self.y) // 10, 300)
        random = np.random.default_rng(3)
        X = random.normal(size=(n_rows, 8))
        values = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + random.normal(size=n_rows) / 2
        return X, (values > 0).astype(int), values
