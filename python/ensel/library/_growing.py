"""Recipes whose size is settled in the fold: by its held-out rows, by the clock or by a cap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import clone
from sklearn.base import is_classifier

from ensel._inputs.arguments import Floats
from ensel._pickles import stored
from ensel.library._recipes import Boosting, Limits, Recipe


@stored("ensel.library.StoppedBoosting")
class StoppedBoosting(Boosting):
    """Histogram boosting that stops once the fold's held-out rows no longer gain.

    Its stages are percentages of the rounds that it ran. The best round is not singled out, since
    that would flatter it on those same rows.
    """

    stage_name = "percent"

    def fit_within(self, X: Floats, y: NDArray[Any], weights: Floats | None, limits: Limits) -> Any:
        watched = limits.held_out()
        model = clone(self.estimator).set_params(warm_start=True, early_stopping=bool(watched))
        keywords = dict(zip(("X_val", "y_val", "sample_weight_val"), watched, strict=False))

        def extend(rounds: int) -> bool:
            model.set_params(max_iter=rounds).fit(X, y, weights, **keywords)
            scores, patience = model.validation_score_, model.n_iter_no_change
            if len(scores) <= patience:
                return True
            return bool(scores[-patience:].max() > scores[-patience - 1] + model.tol)

        limits.deadline.grow(extend, self.estimator.max_iter)
        return model

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        rounds = [math.ceil(model.n_iter_ * percent / 100) for percent in stages]
        return super().outputs(model, X, rounds)

    def for_all_rows(self, models: Sequence[Any], growths: Sequence[float]) -> Self:
        rounds = np.mean([model.n_iter_ for model in models] * np.sqrt(growths))
        return replace(self, estimator=clone(self.estimator).set_params(max_iter=math.ceil(rounds)))


@stored("ensel.library.OnSample")
@dataclass(frozen=True, eq=False)
class OnSample(Recipe):
    """Another recipe, its ``estimator``, fitted to a sample of the rows that has every class."""

    max_rows: int = 0

    @classmethod
    def of(cls, recipe: Recipe, max_rows: int) -> Self:
        return cls(recipe.name, recipe, recipe.stages, max_rows)

    @property
    def names(self) -> list[str]:
        return list(self.estimator.names)

    def fit_within(self, X: Floats, y: NDArray[Any], weights: Floats | None, limits: Limits) -> Any:
        rows = np.sort(np.random.default_rng(0).permutation(len(y))[: self.max_rows])
        if is_classifier(self.estimator.estimator) and y.dtype.kind == "i":
            rows = np.union1d(rows, np.unique(y, return_index=True)[1])
        return self.estimator.fit_within(
            X[rows], y[rows], None if weights is None else weights[rows], limits
        )

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        yield from self.estimator.outputs(model, X, stages)

    def trimmed(self, model: Any, stages: Sequence[int]) -> Any:
        return self.estimator.trimmed(model, stages)
