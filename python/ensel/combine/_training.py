"""What every baseline starts from, and how it ends."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

import ensel
from ensel._ensemble.inspection import scorable
from ensel._inputs.arguments import Floats, Seed, as_seed, check_choice
from ensel._inputs.audit import audited, vouching
from ensel._inputs.problem import read_problem
from ensel._inputs.scoring import holds_logits
from ensel.combine._combination import Combination, Rule, as_one_model, as_values


class Inputs(TypedDict, total=False):
    """The keywords that every baseline shares with `ensel.select`."""

    sample_weight: ArrayLike | None
    groups: ArrayLike | None
    classes: ArrayLike | None
    names: Iterable[Hashable] | None
    model_axis: int
    on_invalid: Literal["raise", "drop"]
    n_jobs: int | None
    random_state: Seed


class NotApplicableError(ValueError):
    """The baseline has no meaning for this task or metric."""


def check_keywords(function: str, inputs: Inputs) -> None:
    """Refuse a keyword that is not one of the shared ones."""
    for keyword in inputs:
        if keyword not in Inputs.__annotations__:
            raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}")


class Training:
    """Checked input. Its arrays hold only the usable models, and the rows that have weight."""

    def __init__(
        self, method: str, predictions: Any, y: ArrayLike, metric: Any, inputs: Inputs
    ) -> None:
        check_keywords(method, inputs)
        self.method, self.n_jobs = method, inputs.get("n_jobs")
        self.seed = as_seed(inputs.get("random_state", 0))
        weights, classes = inputs.get("sample_weight"), inputs.get("classes")
        axis = inputs.get("model_axis", 1)
        names, groups = inputs.get("names"), inputs.get("groups")
        problem = read_problem(predictions, y, metric, weights, classes, names, axis, groups)
        if problem.y.ndim > 1 or problem.events is not None or problem.levels is not None:
            raise self.refuse("takes one class or value a row; use ensel.select or ensel.blend")
        self.metric, self.layout = problem.metric, problem.predictions.layout
        on_invalid = inputs.get("on_invalid", "raise")
        check_choice("on_invalid", on_invalid, ("raise", "drop"))
        self.scales = None
        if holds_logits(problem):
            named: Inputs = {**inputs, "names": self.layout.names}
            self.scales = ensel.blend(predictions, y, metric, max_models=1, **named)
            problem = scorable(self.scales, problem)
            predictions = list(problem.predictions.models)
        self.problem = problem = audited(problem, rescales=False)
        # The selector checks the values, drops models and gives advice exactly as select does.
        selector = ensel.Selector(
            predictions,
            y,
            metric,
            sample_weight=weights,
            groups=groups,
            classes=classes,
            names=self.layout.names,
            model_axis=axis,
            on_invalid=on_invalid,
            n_jobs=self.n_jobs,
        )
        self.models = np.flatnonzero(np.isfinite(selector.scores()))
        self.best = int(np.searchsorted(self.models, selector.best()[0]))
        counts = np.ones(len(problem.y)) if problem.sample_weight is None else problem.sample_weight
        self.rows = np.flatnonzero(counts)
        self.counts, self.y = counts[self.rows], problem.y[self.rows]

    @cached_property
    def values(self) -> Floats:
        """The predictions, as (rows, models) or (rows, models, columns)."""
        return self._values_of(self.models)

    @cached_property
    def holds_probabilities(self) -> bool:
        return bool(self.values.min() >= 0 and self.values.max() <= 1)

    @cached_property
    def labels(self) -> NDArray[np.intp] | None:
        """Class indices. Under squared error, probabilities for 0/1 targets count as classes."""
        is_binary = (
            self.metric.name in ("rmse", "mse")
            and np.isin(self.y, (0, 1)).all()
            and self.holds_probabilities
        )
        return self.y.astype(np.intp) if self.problem.classes is not None or is_binary else None

    def refuse(self, reason: str) -> NotApplicableError:
        """Return the error that says why the method does not apply."""
        return NotApplicableError(f"{self.method} {reason}")

    def require_probabilities(self) -> None:
        if not self.holds_probabilities:
            raise self.refuse(
                "needs probabilities, but predictions lie outside 0 to 1; calibrate them first"
            )

    def require_means(self) -> None:
        if self.labels is None and (self.values.ndim == 3 or self.metric.name == "pinball"):
            raise self.refuse("fits means, not quantiles; use average or ensel.select")

    @vouching()
    def select(
        self, values: Floats, among: Any, metric: ensel.Metric, steps: int
    ) -> ensel.Ensemble:
        """Select from ``values``, which hold the rows that ``among`` picks out."""
        problem, rows = self.problem, self.rows[among]
        return ensel.select(
            values,
            problem.y[rows] if problem.classes is None else problem.classes[problem.y[rows]],
            metric,
            steps=steps,
            sample_weight=None if problem.sample_weight is None else problem.sample_weight[rows],
            groups=None if problem.groups is None else problem.groups[rows],
            classes=problem.classes,
            n_jobs=self.n_jobs,
        )

    def finish(
        self, rule: Rule, *, used: Any = slice(None), weights: Floats | None = None, X: Any = None
    ) -> Combination:
        """Return the combination that applies ``rule`` to the ``used`` ones of the models."""
        members = self.models[used]
        values = self.values if len(members) == len(self.models) else self._values_of(members)
        levels = self.metric._options.get("quantiles", [])
        rising = None if np.size(levels) < 2 else np.argsort(levels, kind="stable").tolist()
        combined = as_one_model(rule(values) if X is None else rule(values, X), self.layout, rising)
        alone = self.select(combined[:, None], slice(None), self.metric, steps=1)
        all_weights = None
        if weights is not None:
            all_weights = np.zeros(self.layout.n_models)
            all_weights[members] = weights
        return Combination(
            score=alone.score,
            weights=all_weights,
            classes=self.problem.classes,
            threshold=alone.threshold,
            _method=self.method,
            _metric_name=self.metric.name,
            _layout=self.layout,
            _models=members.tolist(),
            _rule=rule,
            _uses_features=X is not None,
            _of_probabilities=self.metric._needs_probabilities,
            _rising=rising,
            _scales=self.scales,
        )

    def _values_of(self, members: NDArray[np.intp]) -> Floats:
        models, keys = self.problem.predictions.models, self.layout.keys
        chosen = [models[m] for m in members] if isinstance(models, tuple) else models[members]
        names, has_classes = [keys[m] for m in members], self.problem.classes is not None
        values = as_values(chosen, names, has_classes, self.metric._needs_probabilities)
        return values if len(self.rows) == len(values) else values[self.rows]
