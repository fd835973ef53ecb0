"""AutoGluon's ensemble selection, with the host's own picks, on ensel's engine."""

from ensel._output.extras import require

require("autogluon.core", "autogluon")

import functools
import logging
import time
from typing import Any

import numpy as np
from autogluon.core.metrics import log_loss
from autogluon.core.models import GreedyWeightedEnsembleModel
from autogluon.core.models.greedy_ensemble import ensemble_selection as host
from numpy.typing import NDArray

from ensel import Metric, auto_select
from ensel._inputs.arguments import Floats, check_flag, count_threads
from ensel._pickles import publish
from ensel.integrations._contenders import (
    DECIMALS,
    TIE,
    Counted,
    Indices,
    RunningMean,
    Screened,
)
from ensel.integrations._scorers import Equivalent, Models, find_equivalent

__all__ = ["EnsembleSelection", "WeightedEnsembleModel"]

# The host's logger, so that its verbosity applies.
_logger = logging.getLogger(host.__name__)
_DETAIL = 15

# The host rounds its errors only if the first is above this.
_ROUNDS_ABOVE = 1e-4


class EnsembleSelection(host.EnsembleSelection):
    """AutoGluon's ``EnsembleSelection``: the same arguments, attributes and predictions.

    A scorer without a native equivalent is called for every candidate, as in the host.

    Parameters
    ----------
    *arguments, **keywords
        The host's: ``ensemble_size, problem_type, metric``, and its options.
    guards : bool, default False
        Guard against overfitting with `ensel.auto_select`, uncalibrated, in place of the host's
        picks. ``ensemble_size`` is then the most members, and ``indices_`` lists each once.
    n_jobs : int, optional
        As for `ensel.select`.

    Examples
    --------
    >>> from autogluon.core.metrics import get_metric
    >>> models = [np.array([0.0, 1.0]), np.array([2.0, 3.0]), np.array([9.0, 9.0])]
    >>> selection = EnsembleSelection(25, "regression", get_metric("rmse"))
    >>> selection.fit(models, np.array([1.0, 2.0])).weights_
    array([0.5, 0.5, 0. ])
    """

    ensemble_size: int

    def __init__(
        self, *arguments: Any, guards: bool = False, n_jobs: int | None = None, **keywords: Any
    ) -> None:
        super().__init__(*arguments, **keywords)
        self.guards = check_flag("guards", guards)
        count_threads(n_jobs)
        self.n_jobs = n_jobs
        if guards and self.tie_breaker != "random":
            raise ValueError("tie_breaker does not apply with guards=True; leave it out")
        if guards and self.problem_type == "softclass":
            raise ValueError("guards=True needs one label a row, which softclass lacks")

    def _fit(
        self,
        predictions: Any,
        labels: Any,
        time_limit: float | None = None,
        sample_weight: Any = None,
    ) -> None:
        deadline = None if time_limit is None else time.monotonic() + time_limit
        models, y = [np.asarray(model) for model in predictions], np.asarray(labels)
        if not models:
            raise ValueError("predictions holds no model; give one array a model")
        self.num_input_models_ = len(models)
        if self.subsample_size is not None and self.subsample_size < len(y):
            rows = self.random_state.choice(len(y), self.subsample_size, replace=False)
            models, y = [model[rows] for model in models], y[rows]
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if weights is not None and weights.shape != (len(y),):
            # The host does not subsample the weights, and then scores without them.
            self._warn_of_ignored_weights(f"their shape is {weights.shape}, for {len(y)} rows")
            weights = None
        equivalent = find_equivalent(
            self.metric, self.problem_type, models, y, weights, self.quantile_levels
        )
        if equivalent is not None and weights is not None:
            weights = self._weights_in_use(models[0], y, weights)
        if self.guards:
            self._fit_with_guards(models, y, weights, equivalent, time_limit)
            return

        running = RunningMean(models[0].shape, self.problem_type == "multiclass")
        contenders = self._make_contenders(models, y, weights, equivalent, running)
        if contenders is None:
            _logger.log(_DETAIL, f"ensel has no native form of {self.metric} for this input.")
            super()._fit(models, y, time_limit, weights)
        else:
            self._keep(*self._pick_all(models, y, contenders, running, deadline))

    def _weights_in_use(
        self, model: NDArray[Any], y: NDArray[Any], weights: NDArray[Any]
    ) -> NDArray[Any] | None:
        """Return None for weights that the scorer refuses: the host then scores without them."""
        # A constant stands in for the predictions, whose own faults must not count as a refusal.
        given = np.full(model.shape, 1 / model.shape[1] if model.ndim == 2 else 0.5)
        if self.metric.needs_pred:
            given = host.get_pred_from_proba(given, self.problem_type)
        levels = {"quantile_levels": self.quantile_levels} if self.metric.needs_quantile else {}
        try:
            self.metric(y, given, sample_weight=weights, **levels)
        except (ValueError, TypeError, KeyError) as error:
            self._warn_of_ignored_weights(str(error))
            return None
        return weights

    def _warn_of_ignored_weights(self, reason: str) -> None:
        _logger.warning(f"Warning: {self.metric} ignores the sample weights: {reason}")

    def _make_contenders(
        self,
        models: Models,
        y: NDArray[Any],
        weights: NDArray[Any] | None,
        equivalent: Equivalent | None,
        running: RunningMean,
    ) -> Screened | Counted | None:
        if equivalent is None:
            return None
        options = {"sample_weight": weights, "n_jobs": self.n_jobs}
        optimum, sign = self.metric.optimum, self.metric._sign

        def to_error(value: Any) -> Any:
            return optimum - sign * value

        try:
            if self.metric.needs_class:
                return Counted(models, running, equivalent, to_error, **options)
            error_of = functools.partial(
                self._calculate_regret, y, metric=self.metric, sample_weight=weights
            )
            return Screened(models, running, equivalent, to_error, error_of, **options)
        except ValueError as error:
            # The host has its own ways with NaN, or with a probability above 1.
            _logger.log(_DETAIL, f"ensel refuses this input: {error}")
            return None

    def _pick_all(
        self,
        models: Models,
        y: NDArray[Any],
        contenders: Screened | Counted,
        running: RunningMean,
        deadline: float | None,
    ) -> tuple[list[int], list[float]]:
        """Return the host's picks, and the error after each."""
        order: list[int] = []
        trajectory: list[float] = []
        is_picked = np.zeros(len(models), np.bool_)
        rounds = False
        for step in range(self.ensemble_size if len(models) > 1 else 1):
            found, errors = contenders.find(rounds)
            if rounds:
                errors = errors.round(DECIMALS)
            place = 0
            if len(found) > 1:
                tied = self._break_tie(found[_is_lowest(errors)], is_picked, models, y, running)
                place = int(np.searchsorted(found, tied))
            best, error = int(found[place]), errors[place]
            if step == 0:
                rounds = bool(abs(error) > _ROUNDS_ABOVE)
                error = error.round(DECIMALS) if rounds else error

            contenders.add(best)
            is_picked[best] = True
            order.append(best)
            trajectory.append(error)
            if deadline is not None and time.monotonic() >= deadline:
                _logger.warning(f"Warning: ensemble selection ran out of time at step {step + 1}.")
                break
        return order, trajectory

    def _break_tie(
        self,
        tied: Indices,
        is_picked: NDArray[np.bool_],
        models: Models,
        y: NDArray[Any],
        running: RunningMean,
    ) -> int:
        if is_picked[tied].any():
            tied = tied[is_picked[tied]]
        is_classifier = self.problem_type in ("binary", "multiclass")
        if len(tied) > 1 and self.tie_breaker == "second_metric" and is_classifier:
            blends = (running.plain_blend(models[model]) for model in tied)
            losses = [self._calculate_regret(y, blend, log_loss) for blend in blends]
            tied = tied[_is_lowest(np.array(losses))]
        return int(self.random_state.choice(tied))

    def _keep(self, order: list[int], trajectory: list[float]) -> None:
        if self.use_best:
            self.ensemble_size = int(np.argmin(trajectory)) + 1
        self.indices_ = order[: self.ensemble_size]
        self.trajectory_ = trajectory[: self.ensemble_size]
        self.train_score_ = self.trajectory_[-1]

    def _fit_with_guards(
        self,
        models: Models,
        y: NDArray[Any],
        weights: NDArray[Any] | None,
        equivalent: Equivalent | None,
        time_limit: float | None,
    ) -> None:
        def error(y: NDArray[Any], blend: Floats, sample_weight: Any = None) -> float:
            if self.problem_type == "multiclass":
                if blend.ndim == 1:  # Of two columns, ensel gives the positive one alone.
                    blend = np.column_stack([1 - blend, blend])
                blend = blend / blend.sum(axis=1, keepdims=True)
            return float(self._calculate_regret(y, blend, self.metric, sample_weight))

        if equivalent is None:
            takes_values = self.problem_type in ("regression", "quantile")
            metric = Metric(
                error, greater_is_better=False, task="regression" if takes_values else None
            )
            equivalent = Equivalent(metric, y)
        ensemble = auto_select(
            models,
            equivalent.y,
            equivalent.metric,
            calibrate=False,
            # The host may be out of time already, and still expects one pick.
            time_limit=None if time_limit is None else max(time_limit, 1e-9),
            max_models=self.ensemble_size,
            sample_weight=weights,
            n_jobs=self.n_jobs,
            random_state=int(self.random_state.choice(2**31 - 1)),
        )
        self.weights_ = np.array(ensemble.weights)
        self.indices_ = np.flatnonzero(self.weights_).tolist()
        self.ensemble_size = len(self.indices_)
        self.train_score_ = error(y, self.predict_proba(models), weights)
        self.trajectory_ = [self.train_score_]

    def _calculate_weights(self) -> None:
        if not self.guards:
            super()._calculate_weights()


def _is_lowest(errors: Floats) -> NDArray[np.bool_]:
    lowest = np.nanmin(errors)
    return np.asarray((errors == lowest) | (errors - lowest <= TIE * abs(lowest)))


class WeightedEnsembleModel(GreedyWeightedEnsembleModel):
    """The model that makes a ``TabularPredictor`` select with `EnsembleSelection`.

    Its hyperparameters are that class's options. ``n_jobs`` defaults to the CPUs that the host
    gives the model.

    Examples
    --------
    >>> aux_kwargs = {"child_cls": WeightedEnsembleModel, "child_hyperparameters": {"guards": True}}
    >>> TabularPredictor(label="target").fit(train, aux_kwargs=aux_kwargs)  # doctest: +SKIP
    """

    def __init__(
        self, base_model_names: Any = None, model_base: Any = EnsembleSelection, **keywords: Any
    ) -> None:
        super().__init__(base_model_names=base_model_names, model_base=model_base, **keywords)
        self._n_cpus: int | None = None

    def _fit(self, X: Any, y: Any, num_cpus: float | None = None, **keywords: Any) -> None:
        self._n_cpus = None if num_cpus is None else max(1, int(num_cpus))
        super()._fit(X, y, **keywords)

    def _get_model_params(self, *arguments: Any, **keywords: Any) -> dict[str, Any]:
        return {"n_jobs": self._n_cpus, **super()._get_model_params(*arguments, **keywords)}


publish(__name__)
